// A kernel with a mistake, for checked mode to find: run it with QUERN_KERNELS=checked.
#include <quern/kernel.hpp>

#include <iostream>

using namespace quern::kernel;

void reverse(const InOut<float>& x) {
    const Shared<float> copy(group_size());
    copy[local_id()] = x[global_id()];
    // A barrier() is missing here.
    x[global_id()] = copy[group_size() - 1 - local_id()];
}

int main() try {
    Kernel("reverse", {.group = {64}}, reverse).in_groups(1)(quern::ones({64}, quern::f32));
} catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
