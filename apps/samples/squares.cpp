// The shortest program with a kernel. An error ends it with the exception's message.
// NOLINTBEGIN(bugprone-exception-escape)
#include <iostream>
#include <quern/kernel.hpp>
using namespace quern::kernel;
int main() {
    const auto v = quern::Tensor::from<float>({1, 2, 3}, {3}, quern::auto_set_device({quern::f32}));
    Kernel("square", [](const InOut<float>& x) {
        when(global_id() < x.size(), [&] { x[global_id()] *= x[global_id()]; });
    }).over(v.size())(v);
    std::cout << v << '\n';
}
// NOLINTEND(bugprone-exception-escape)
