#include "core/workbench.hpp"

#include <random>
#include <thread>

namespace quern::testing {
namespace {

struct OneGpu : Workbench {
    OneGpu() { add_gpu({.devices = {LazyGpuSetup().devices[0], LazyGpuSetup().devices[0]}}); }
};

} // namespace

TEST_CASE_METHOD(OneGpu, "work spread at random over queues gives what it gives in order") {
    const auto gpu = start().device("lazy");
    const std::array<std::optional<Queue>, 3> queues{std::nullopt, gpu.create_queue(),
                                                     gpu.create_queue()};
    std::mt19937 engine(GENERATE(1, 2, 3));
    Numbers expected{1, 2, 3, 4, 5};
    std::vector<Tensor> tensors;
    for (const double value : expected) tensors.push_back(vector_on(gpu, {value}));
    for (int step = 0; step < 600; ++step) {
        const auto from = engine() % 5;
        const auto to = (from + 1 + engine() % 4) % 5;
        if (engine() % 4 == 0) {
            // The old block goes to the pool while queued work still reads or writes it.
            tensors[to] = {};
            tensors[to] = vector_on(gpu, {expected[to] = step});
        }
        dense::axpy(-0.5, tensors[from], tensors[to], {.queue = queues[engine() % 3]});
        expected[to] -= 0.5 * expected[from];
    }
    for (std::size_t i = 0; i < tensors.size(); ++i)
        CHECK(tensors[i].item<double>() == expected[i]);
    CHECK(gpu.pool_usage().driver_allocations == 5);
}

TEST_CASE_METHOD(OneGpu, "a block freed in one queue is reused in another only after its work") {
    const auto gpu = start().device("lazy");
    const auto queue = gpu.create_queue();
    auto x = vector_on(gpu, {1});
    const auto y = vector_on(gpu, {10});
    dense::axpy(1.0, x, y);
    x = {};
    auto context = gpu.lend().context;
    const Scratch reused({context, queue.handle()}, sizeof(double));
    const double poison = 1000;
    context.upload(queue.handle(), reused.memory(), 0, &poison, sizeof poison);
    queue.synchronize();
    CHECK(gpu.pool_usage().driver_allocations == 2);
    CHECK(y.item<double>() == 11);
}

TEST_CASE_METHOD(OneGpu, "when memory runs out the pool is emptied before an error") {
    const auto gpu = start().device("lazy");
    const auto megabytes = [&](Index count) { return Tensor::empty({count << 20}, u8, gpu); };
    megabytes(30);
    CHECK(gpu.pool_usage().cached_bytes == 30U << 20U);
    const auto held = megabytes(48);
    CHECK(gpu.pool_usage().cached_bytes == 0);
    CHECK_THROWS_AS(megabytes(30), OutOfMemory);
    CHECK_THROWS_WITH(megabytes(30), Contains("30 MiB more") && Contains("48 MiB of 64 MiB"));
}

TEST_CASE_METHOD(OneGpu,
                 "a GPU back end multiplies matrices on the device that the thread selected") {
    const auto runtime = start();
    const auto backend = runtime.gpu_backend("lazy");
    CHECK(backend->devices().size() == 2);
    CHECK(backend->algorithm_providers().size() == 2);
    CHECK_THROWS_AS(backend->select_device(2), Unavailable);
    backend->select_device(1);
    int elsewhere = -1;
    std::thread([&] { elsewhere = backend->selected_device(); }).join();
    CHECK(elsewhere == 0);

    const std::vector<float> values{1, 2, 3, 4, 5, 6};
    auto a = backend->allocate(24);
    auto c = backend->allocate(16);
    CHECK(runtime.device("lazy:1").pool_usage().used_bytes > 0);
    backend->copy_to_device(a, values.data(), 24);
    backend->matrix_multiply(a, a, c, 2, 2, 3);
    backend->synchronize();
    std::vector<float> product(4);
    backend->copy_from_device(product.data(), c, 16);
    CHECK(product == std::vector<float>{22, 28, 49, 64});
    CHECK_THROWS_AS(backend->matrix_multiply(a, a, c, 3, 3, 2), InvalidArgument);
    CHECK_THROWS_AS(backend->copy_to_device(c, values.data(), 24), InvalidArgument);
    backend->free(a);
    backend->free(c);

    const auto used = runtime.device("lazy:1");
    backend->shutdown();
    CHECK(used.pool_usage().cached_bytes == 0);
    CHECK(ids_of(runtime.devices()) == "cpu");
}

} // namespace quern::testing
