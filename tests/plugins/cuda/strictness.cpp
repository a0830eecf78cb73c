// The other tests mean something only if the stand-in notices mistakes.
#include "plugins/cuda/opened_gpu.hpp"

using namespace quern;
using namespace quern::testing;
using Catch::Contains;

TEST_CASE("a faulty kernel fails its queue and the process lives") {
    const auto [body, fault] = GENERATE(table<std::string, std::string>({
        {"x[64 + threadIdx.x] = 1;", "not given"},
        {"x[3] = 1;", "beside"},
        {"*(double*)(x + 1) = 1;", "misaligned"},
        {"if (threadIdx.x) __syncthreads(); else __syncwarp();", "for ever"},
    }));
    OpenedGpu gpu;
    gpu.launch("(int* x) {" + body + "}", linear_grid(1, 2),
               {bind_memory(gpu.buffer<int>({1, 2, 3}))});
    CHECK_THROWS_AS(gpu.context->finish(gpu.queue), DeviceFailure);
    CHECK_THROWS_WITH(gpu.context->create_queue(), Contains("a kernel failed"));
    gpu.stand_in.expect_fault(fault);
}

TEST_CASE_METHOD(OpenedGpu, "the stand-in refuses ranges and queues that are not the device's") {
    void* memory = buffer<int>({1, 2, 3});
    CHECK_THROWS_AS(read<int>(memory, 4), DeviceFailure);
    const auto second = cuda::open_context(runtime.services(), 1);
    const auto own = second->create_queue();
    int value = 0;
    CHECK_THROWS_AS(second->download(own, &value, memory, 0, sizeof value), DeviceFailure);
    CHECK_THROWS_AS(second->finish(queue), DeviceFailure);
    second->destroy_queue(own);
    stand_in.expect_fault("outside the memory");
}

TEST_CASE_METHOD(OpenedGpu, "the stand-in reports a leak") {
    context->record(queue);
    stand_in.expect_fault("leaked 1 events");
}
