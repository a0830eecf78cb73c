// Ordering between queues, on a device whose queues really run at once.
#include "trials.hpp"

#include <future>

namespace quern::trials {
namespace {

void require_all(const Tensor& tensor, double expected) {
    for (const double value : tensor.to_vector<double>())
        if (value != expected) throw CheckFailed("an element is {}, not {}", value, expected);
}

} // namespace

void hand_over_between_queues(const Device& device, Index size) {
    constexpr int turns = 48;
    const std::array queues{device.create_queue(), device.create_queue(), device.create_queue()};
    // Each product doubles the last, in another queue and in memory that the pool has taken back.
    const auto doubling = full({size, size}, 2.0 / static_cast<double>(size), f64, device);
    auto value = ones({size, size}, f64, device);
    for (int turn = 0; turn < turns; ++turn)
        value =
            dense::matmul(doubling, value, {}, {.queue = queues[turn % 3], .provider = "cublas"});
    require_all(value, std::ldexp(1.0, turns));
    std::cout << turns << " products, each on the last one's result in another queue, are right.\n";
}

void multiply_from_many_threads(const Device& device, Index size) {
    // cuBLAS splits a long inner axis and adds the parts in a workspace, which queues must not mix.
    const Index inner = 16 * size;
    const auto work = [&](int thread) {
        const std::array queues{device.create_queue(), device.create_queue()};
        const auto a = full({16, inner}, thread + 1.0, f32, device);
        const std::array factors{ones({inner, 16}, f32, device),
                                 full({inner, 16}, 2.0, f32, device)};
        const std::array sums{zeros({16, 16}, f32, device), zeros({16, 16}, f32, device)};
        for (int turn = 0; turn < 100; ++turn)
            dense::matmul_into(sums[turn % 2], a, factors[turn % 2], {}, 1.0,
                               {.queue = queues[turn % 2], .provider = "cublas"});
        for (const int i : {0, 1})
            require_all(sums[i], 50.0 * static_cast<double>(inner) * (thread + 1) * (i + 1));
    };
    std::array<std::future<void>, 8> threads;
    for (int i = 0; i < 8; ++i) threads[i] = std::async(std::launch::async, work, i);
    for (auto& thread : threads) thread.get();
    std::cout << "800 products from 8 threads in 16 queues are right.\n";
}

} // namespace quern::trials
