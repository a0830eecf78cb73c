// Mistakes that the real driver and compiler must turn into typed errors.
#include "trials.hpp"

namespace quern::trials {
namespace {

template <class Expected> void require_error(const char* what, const std::function<void()>& body) {
    try {
        body();
    } catch (const Expected& refusal) {
        const std::string text = refusal.what();
        std::cout << "- " << what << ": " << text.substr(0, text.find('\n')) << '\n';
        return;
    }
    throw CheckFailed("{} was accepted", what);
}

} // namespace

void provoke_errors(const Device& device) {
    auto context = device.lend().context;
    const auto queue = device.lend().queue;
    const auto all_memory = static_cast<Index>(device.info().memory_bytes);
    require_error<OutOfMemory>("All of the memory", [&] {
        const auto first = Tensor::empty({all_memory / 64}, u8, device);
        Tensor::empty({all_memory - all_memory / 128}, u8, device);
    });
    require_error<DeviceFailure>("A syntax error", [&] { context.compile("no C++", "f"); });
    const auto kernel = context.compile("extern \"C\" __global__ void f(int) {}", "f");
    const int value = 0;
    require_error<InvalidArgument>("Too many groups", [&] {
        context.launch(queue, kernel, linear_grid(1ULL << 32, 1), std::array{bind_value(value)});
    });
    int version = 0;
    require_success(
        loaded<decltype(cuDriverGetVersion)>("libcuda", "cuDriverGetVersion")(&version));
    if (version >= 12040)
        require_error<InvalidArgument>(
            "A missing argument", [&] { context.launch(queue, kernel, linear_grid(1, 1), {}); });
    device.synchronize();
}

} // namespace quern::trials
