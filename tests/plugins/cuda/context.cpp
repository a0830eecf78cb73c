#include "plugins/cuda/opened_gpu.hpp"

#include "cuda/driver.hpp"

#include <quern/dense.hpp>

#include <future>
#include <random>

using namespace quern;
using namespace quern::testing;
using Catch::Contains;

namespace {

std::string noise(std::size_t bytes, std::uint64_t seed) {
    // A prime period, so that a piece in the wrong place differs from the right one.
    std::string text(4099, '\0');
    std::ranges::generate(text, [random = std::mt19937_64(seed)]() mutable { return random(); });
    while (text.size() < bytes) text += text;
    text.resize(bytes);
    return text;
}

bool survives_round_trip(Context& context, QueueHandle queue, std::size_t bytes,
                         std::size_t offset) {
    const auto sent = noise(bytes, bytes);
    void* memory = context.allocate(queue, 2 * bytes + offset);
    auto source = sent;
    context.upload(queue, memory, offset, source.data(), bytes);
    source.assign(bytes, '\0');
    context.copy(queue, memory, offset + bytes, memory, offset, bytes);
    context.download(queue, source.data(), memory, offset + bytes, bytes);
    context.free(queue, memory, 2 * bytes + offset);
    return source == sent;
}

} // namespace

TEST_CASE_METHOD(OpenedGpu, "transfers of any size and offset arrive whole") {
    for (const std::size_t bytes : {0, 1, 7, 4097, 65536, 65537, 8 << 20, (41 << 20) + 3}) {
        CAPTURE(bytes);
        CHECK(survives_round_trip(*context, queue, bytes, 5));
    }
}

TEST_CASE_METHOD(OpenedGpu, "more uploads than there are pinned buffers keep their own data") {
    std::vector<int> values(300);
    void* memory = buffer(values);
    for (int i = 0; i < 300; ++i) {
        values[i] = 7 * i + 1;
        context->upload(queue, memory, i * sizeof(int), &values[i], sizeof(int));
    }
    CHECK(read<int>(memory, 300) == values);
}

TEST_CASE_METHOD(OpenedGpu, "threads transfer at once in their own queues") {
    std::vector<std::future<bool>> results;
    results.reserve(6);
    for (std::uint64_t seed = 0; seed < 6; ++seed)
        results.push_back(std::async(std::launch::async, [&, seed] {
            std::mt19937_64 random(seed);
            const auto own = context->create_queue();
            bool is_right = true;
            for (int turn = 0; turn < 20; ++turn)
                is_right &= survives_round_trip(*context, own, random() % 200'000, 1 + turn);
            context->destroy_queue(own);
            return is_right;
        }));
    for (auto& result : results) CHECK(result.get());
}

TEST_CASE_METHOD(OpenedGpu, "another queue sees work only after waiting for its event") {
    const auto other = context->create_queue();
    void* memory = buffer<int>({1});
    context->finish(queue);
    launch("(int* x) { *x += 41; }", linear_grid(1, 1), {bind_memory(memory)});
    const auto event = context->record(queue);
    CHECK(read<int>(memory, 1, other)[0] == 1);

    SECTION("on the device") { context->enqueue_wait(other, event); }
    SECTION("on the host") { context->wait(event); }
    context->destroy_event(event);
    CHECK(read<int>(memory, 1, other)[0] == 42);
    context->destroy_queue(other);
}

TEST_CASE_METHOD(OpenedGpu, "queued work may use memory that is already freed") {
    void* target = buffer<int>({0});
    void* source = context->allocate(queue, sizeof(int));
    const int value = 5;
    context->upload(queue, source, 0, &value, sizeof value);
    context->copy(queue, target, 0, source, 0, sizeof value);
    context->free(queue, source, sizeof value);
    CHECK(read<int>(target, 1)[0] == 5);
}

TEST_CASE_METHOD(OpenedGpu, "a program's own current context stays current") {
    const auto second = cuda::open_context(runtime.services(), 1);
    auto* own = static_cast<CUcontext>(second->native("CUcontext"));
    REQUIRE(cuda::driver().cuCtxPushCurrent(own) == CUDA_SUCCESS);
    CHECK(survives_round_trip(*context, queue, 100, 1));
    CHECK_THROWS_WITH(context->allocate(queue, 1ULL << 50), Contains("4 GiB are free"));
    CUcontext current = nullptr;
    REQUIRE(cuda::driver().cuCtxPopCurrent(&current) == CUDA_SUCCESS);
    CHECK(current == own);
}

TEST_CASE("a full device gives OutOfMemory and works on") {
    const CudaStandIn stand_in;
    const ScopedVariable memory("CUDA_STAND_IN_MEMORY", std::to_string(64 << 20));
    const auto device = CudaStandIn::runtime().device("cuda:0");
    auto held = Tensor::empty({40 << 20}, u8, device);
    CHECK_THROWS_AS(Tensor::empty({32 << 20}, u8, device), OutOfMemory);
    held = {};
    CHECK(Tensor::empty({56 << 20}, u8, device).is_defined());
}

TEST_CASE("two devices compute apart and exchange tensors") {
    const CudaStandIn stand_in;
    const auto runtime = CudaStandIn::runtime();
    const auto x = Tensor::from<float>({1, 2, 3}, {3}, runtime.device("cuda:0"));
    const auto y = Tensor::from<float>({10, 20, 30}, {3}, runtime.device("cuda:1"));
    CHECK_THROWS_WITH(dense::axpy(1.0, x, y), Contains("cuda:0") && Contains("cuda:1"));
    dense::axpy(2.0, x.to_device("cuda:1"), y);
    dense::axpy(-1.0, y.to_device("cuda:0"), x);
    CHECK(x.to_vector<float>() == std::vector<float>{-11, -22, -33});
}

TEST_CASE("a tensor that passes between queues is waited for") {
    const CudaStandIn stand_in;
    const auto device = CudaStandIn::runtime().device("cuda:0");
    const std::array queues{device.create_queue(), device.create_queue()};
    const std::array terms{full({5}, 1.0, f32, device), full({5}, 1.0, f32, device)};
    for (int turn = 0; turn < 10; ++turn)
        dense::axpy(1.0, terms[turn % 2], terms[1 - turn % 2], {.queue = queues[turn % 2]});
    CHECK(terms[0].to_vector<float>() == std::vector<float>(5, 144));
}
