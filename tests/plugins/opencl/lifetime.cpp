#include "plugins/opencl/setting.hpp"

#include <CL/cl.h>

using namespace quern;
using namespace quern::testing;

namespace {

/// The plugins that compute on an OpenCL device, as far as they were built.
std::vector<std::string> providers() {
    if (exists(plugin_file("clblast"))) return {"tiled", "clblast"};
    return {"tiled"};
}

/// Queues work of each of `providers()`, and returns a tensor that will hold 6.
Tensor queue_work(const Device& device) {
    const auto twos = full({1, 2}, 2, f32, device);
    auto result = providers().size() > 1 ? dense::matmul(twos, ones({2, 1}, f32, device))
                                         : full({1, 1}, 4, f32, device);
    dense::axpy(2.0, ones({1, 1}, f32, device), result);
    return result;
}

Tensor outlives_main;

} // namespace

TEST_CASE("a closed runtime lets go of its context, and a new one works") {
    SKIP_WITHOUT_OPENCL();
    for (int round = 0; round < 2; ++round) {
        cl_context context = nullptr;
        {
            const auto device = opencl_runtime(providers()).device("opencl");
            context = static_cast<cl_context>(device.lend().context.native("cl_context"));
            REQUIRE(clRetainContext(context) == CL_SUCCESS);
            CHECK(queue_work(device).item<float>() == 6);
            queue_work(device);
        }
        // A driver's threads may hold it a little longer.
        cl_uint holders = 0;
        for (int look = 0; look < 200 && holders != 1; ++look) {
            usleep(5000);
            clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof holders, &holders,
                             nullptr);
        }
        CHECK(holders == 1);
        clReleaseContext(context);
    }
}

TEST_CASE("after a fork the child blames it and computes on the processor") {
    SKIP_WITHOUT_OPENCL();
    const auto runtime = opencl_runtime(providers());
    const auto device = runtime.device("opencl");
    CHECK(queue_work(device).item<float>() == 6);

    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        try {
            queue_work(device).item<float>();
        } catch (const Unavailable& error) {
            const bool is_blamed = std::strstr(error.what(), "fork") != nullptr;
            std::exit(is_blamed && queue_work(runtime.host()).item<float>() == 6 ? 0 : 2);
        }
        std::exit(1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(queue_work(device).item<float>() == 6);
}

TEST_CASE("leave a global tensor and queued work behind", "[.]") {
    const auto device = opencl_runtime(providers()).device("opencl");
    CHECK(queue_work(device).item<float>() == 6);
    const auto bodies = nbody::plummer(8000, 1, device).copy_to(device, f32);
    outlives_main = nbody::accelerations(bodies.positions, bodies.masses);
}

TEST_CASE("a program with a global tensor and queued work exits cleanly and in silence") {
    SKIP_WITHOUT_OPENCL();
    CHECK(stray_lines(run_apart("leave a global tensor and queued work behind")).empty());
}

TEST_CASE("leave while the driver is still compiling", "[.]") {
    const auto device = opencl_runtime({"tiled"}, {.probe = false}).device("opencl");
    outlives_main = ones({5}, f32, device);
    CHECK_NOTHROW(dense::axpy(2.0, ones({5}, f32, device), outlives_main));
}

TEST_CASE("a program may exit while PoCL still compiles a queued kernel") {
    SKIP_UNLESS(has_pocl(), "PoCL is not installed");
    const TemporaryFolder empty_cache;
    const auto output = run_apart("leave while the driver is still compiling",
                                  {"POCL_CACHE_DIR=" + empty_cache.path().string()});
    CHECK(stray_lines(output).empty());
}
