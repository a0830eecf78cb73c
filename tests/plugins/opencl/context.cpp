#include "plugins/opencl/setting.hpp"

#include <CL/cl.h>
#include <numeric>
#include <random>
#include <thread>

using namespace quern;
using namespace quern::testing;
using Catch::Contains;

namespace {

/// Each turn is a step of a random number generator, so many turns take long and cannot be folded.
constexpr auto stepper_source = R"(
__kernel void advance(__global uint* states, uint increment, uint turns) {
    uint state = states[get_global_id(0)];
    for (uint turn = 0; turn < turns; ++turn) state = (state ^ state >> 7) * 69069 + increment;
    states[get_global_id(0)] = state;
})";

std::uint32_t advanced(std::uint32_t state, std::uint32_t increment, std::uint32_t turns) {
    for (std::uint32_t turn = 0; turn < turns; ++turn)
        state = (state ^ state >> 7) * 69069 + increment;
    return state;
}

/// One number on the device, and the kernel that advances it.
struct Stepper {
    explicit Stepper(const LentDevice& lent)
        : device(lent), kernel(device.context.compile(stepper_source, "advance")),
          state(device, sizeof(std::uint32_t)) {
        write(device.queue, 1);
    }
    void write(QueueHandle queue, std::uint32_t value) {
        device.context.upload(queue, state.memory(), 0, &value, sizeof value);
    }
    void advance(QueueHandle queue, std::uint32_t increment, std::uint32_t turns) {
        device.context.launch(
            queue, kernel, linear_grid(1, 1),
            std::array{bind_memory(state.memory()), bind_value(increment), bind_value(turns)});
    }
    std::uint32_t read(QueueHandle queue) {
        std::uint32_t value = 0;
        device.context.download(queue, &value, state.memory(), 0, sizeof value);
        return value;
    }

    LentDevice device;
    KernelHandle kernel;
    Scratch state;
};

constexpr std::uint32_t many_turns = 20'000'000;

} // namespace

TEST_CASE("random uploads and copies at any offset act as they do on the host") {
    SKIP_WITHOUT_OPENCL();
    const auto device = opencl_runtime().device("opencl");
    auto lent = device.lend();
    auto& [context, queue] = lent;
    constexpr std::size_t half = 200'000;
    const Scratch buffer(lent, 2 * half);
    std::vector<char> mirror(2 * half);
    context.upload(queue, buffer.memory(), 0, mirror.data(), mirror.size());

    std::mt19937 random(5);
    for (int round = 0; round < 40; ++round) {
        const std::size_t bytes = 1 + random() % (round % 4 == 0 ? half - 1 : 100);
        const std::size_t low = random() % (half - bytes);
        const std::size_t high = half + random() % (half - bytes);
        std::vector<char> data(bytes);
        std::iota(data.begin(), data.end(), static_cast<char>(round));
        std::ranges::copy(data, &mirror[low]);
        std::ranges::copy(data, &mirror[high]);
        context.upload(queue, buffer.memory(), low, data.data(), bytes);
        std::ranges::fill(data, 0);
        context.copy(queue, buffer.memory(), high, buffer.memory(), low, bytes);
    }
    std::vector<char> result(2 * half);
    context.download(queue, result.data(), buffer.memory(), 0, 77);
    context.download(queue, &result[77], buffer.memory(), 77, result.size() - 77);
    CHECK((result == mirror));
}

TEST_CASE("an upload behind running work arrives after it, with the data as it was") {
    SKIP_WITHOUT_OPENCL();
    const auto device = opencl_runtime().device("opencl");
    Stepper stepper(device.lend());
    auto* queue = stepper.device.queue;
    stepper.advance(queue, 3, many_turns);
    stepper.write(queue, 42);
    stepper.advance(queue, 5, 2);
    CHECK(stepper.read(queue) == advanced(42, 5, 2));
}

TEST_CASE("an event holds back another queue or the host") {
    SKIP_WITHOUT_OPENCL();
    const auto device = opencl_runtime().device("opencl");
    const auto other = device.create_queue();
    Stepper stepper(device.lend());
    auto& [context, queue] = stepper.device;
    stepper.advance(queue, 3, many_turns);
    auto* event = context.record(queue);
    if (GENERATE(true, false))
        context.enqueue_wait(other.handle(), event);
    else
        context.wait(event);
    context.destroy_event(event);
    stepper.advance(other.handle(), 5, 1);
    CHECK(stepper.read(other.handle()) == advanced(advanced(1, 3, many_turns), 5, 1));
}

TEST_CASE("eight threads compile and launch one kernel at once") {
    SKIP_WITHOUT_OPENCL();
    const auto device = opencl_runtime().device("opencl");
    constexpr std::uint32_t launches = 300;
    std::array<std::uint32_t, 8> results{};
    {
        std::vector<std::jthread> threads(results.size());
        for (std::uint32_t index = 0; index < results.size(); ++index)
            threads[index] = std::jthread([&, index] {
                const auto queue = device.create_queue();
                Stepper stepper({device.lend().context, queue.handle()});
                for (std::uint32_t i = 0; i < launches; ++i)
                    stepper.advance(queue.handle(), index, 1);
                results[index] = stepper.read(queue.handle());
            });
    }
    for (std::uint32_t index = 0; index < results.size(); ++index)
        CHECK(results[index] == advanced(1, index, launches));
}

TEST_CASE("a mistake gives an error that names it, and the device works on") {
    SKIP_WITHOUT_OPENCL();
    const auto device = opencl_runtime().device("opencl");
    Stepper stepper(device.lend());
    auto& context = stepper.device.context;
    auto* queue = stepper.device.queue;
    const auto memory = bind_memory(stepper.state.memory());
    const std::uint32_t one = 1;
    const auto launch = [&](const Grid& grid, const std::vector<Binding>& bindings) {
        context.launch(queue, stepper.kernel, grid, bindings);
    };

    CHECK_THROWS_WITH(context.compile("__kernel void faulty() { misspelt = 1; }", "faulty"),
                      Contains("faulty") && Contains("misspelt"));
    CHECK_THROWS_WITH(context.compile(stepper_source, "absent"),
                      Contains("absent") && Contains("CL_INVALID_KERNEL_NAME"));
    CHECK_THROWS_WITH(launch(linear_grid(1, 1), {memory}), Contains("takes 3 arguments, not 1"));
    CHECK_THROWS_WITH(launch(linear_grid(1, 1), {memory, bind_value(1.0), bind_value(one)}),
                      Contains("argument 1") && Contains("CL_INVALID_ARG_SIZE"));
    CHECK_THROWS_AS(launch(linear_grid(1ULL << 40, 1), {memory, bind_value(one), bind_value(one)}),
                    InvalidArgument);
    CHECK_THROWS_WITH(launch(linear_grid(1, 1 << 20), {memory, bind_value(one), bind_value(one)}),
                      Contains("advance") && Contains("CL_INVALID_WORK_"));
    CHECK_THROWS_AS(context.allocate(queue, device.info().limits.max_allocation_bytes + 1),
                    OutOfMemory);

    stepper.advance(queue, 3, 2);
    CHECK(stepper.read(queue) == advanced(1, 3, 2));
}

TEST_CASE("the native handles are those of the queue") {
    SKIP_WITHOUT_OPENCL();
    const auto device = opencl_runtime().device("opencl");
    auto lent = device.lend();
    const auto of_queue = [&](cl_command_queue_info name) {
        void* handle = nullptr;
        REQUIRE(clGetCommandQueueInfo(reinterpret_cast<cl_command_queue>(lent.queue), name,
                                      sizeof handle, &handle, nullptr) == CL_SUCCESS);
        return handle;
    };
    CHECK(lent.context.native("cl_context") == of_queue(CL_QUEUE_CONTEXT));
    CHECK(lent.context.native("cl_device_id") == of_queue(CL_QUEUE_DEVICE));
    CHECK(lent.context.native("CUcontext") == nullptr);
}
