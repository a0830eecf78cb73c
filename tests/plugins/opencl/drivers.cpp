#include "plugins/opencl/setting.hpp"

using namespace quern;
using namespace quern::testing;
using Catch::Contains;

namespace {

std::string status_with_drivers(const std::filesystem::path& registry) {
    return run_apart("print the back end's status", {"OCL_ICD_VENDORS=" + registry.string()});
}

} // namespace

TEST_CASE("print the back end's status", "[.]") {
    const auto runtime = opencl_runtime({"tiled"});
    std::cout << runtime.backend("opencl")->status_message() << '\n';
    CHECK_FALSE(runtime.backend("opencl")->is_available());
    CHECK_THROWS_WITH(runtime.device("opencl"), Contains("no OpenCL device"));
    CHECK(runtime.device("auto").is_host());
}

TEST_CASE("without a driver there are no devices, and the reason says what to install") {
    const TemporaryFolder folder;
    CHECK_THAT(status_with_drivers(folder.path()),
               Contains("no driver is registered in " + folder.path().string()) &&
                   Contains("pocl-opencl-icd"));

    // The same folder again: the finding above is cached, and must not be used.
    const auto missing = folder.write("gone.icd", "libgone-for-good.so\n");
    const auto empty = folder.write("empty.icd", "");
    const auto other = folder.write("other.icd", "libm.so.6\n");
    CHECK_THAT(status_with_drivers(folder.path()),
               Contains(missing.string() + " names a driver that cannot be loaded") &&
                   Contains("libgone-for-good.so: cannot open shared object file") &&
                   Contains(empty.string() + " names no library") &&
                   Contains(other.string() + " offers no platform"));
    CHECK_THAT(status_with_drivers(missing), Contains("libgone-for-good.so"));
    CHECK_THAT(status_with_drivers("libgone-for-good.so"), Contains("OCL_ICD_VENDORS"));
}

TEST_CASE("list the mock driver's devices", "[.]") {
    const auto backend = opencl_runtime({}, {.probe = false}).backend("opencl");
    const auto devices = backend->devices();
    REQUIRE(devices.size() == 1);
    CHECK(devices[0].name == "Paper GPU");
    CHECK(devices[0].kind == DeviceKind::gpu);
    CHECK(devices[0].uuid == "30313233-3435-3637-3839-6162636465ff");
    CHECK(devices[0].supports(c64));
    CHECK_FALSE(devices[0].supports(f64));
    CHECK_FALSE(devices[0].supports(c128));
    CHECK_THAT(backend->status_message(),
               Contains("Broken: clGetDeviceIDs failed with CL_OUT_OF_RESOURCES") &&
                   Contains("gone.icd"));
}

TEST_CASE("a broken platform and a missing driver do not hide a working one") {
    const TemporaryFolder folder;
    folder.write("gone.icd", "libgone-for-good.so\n");
    folder.write("mock.icd", QUERN_MOCK_DRIVER "\n");
    run_apart("list the mock driver's devices", {"OCL_ICD_VENDORS=" + folder.path().string()});
}

TEST_CASE("compute on two devices", "[.]") {
    const auto runtime = opencl_runtime({"tiled"});
    auto devices = runtime.devices();
    std::erase_if(devices, [](const Device& device) {
        return !device.info().driver.starts_with("Portable Computing Language");
    });
    REQUIRE(devices.size() == 2);
    CHECK(devices[0].info().kind == DeviceKind::software);

    const auto first = Tensor::from<float>({1, 2, 3}, {3}, devices[0]);
    const auto second = first.to_device(devices[1]);
    dense::axpy(1.0, ones({3}, f32, devices[0]), first);
    dense::axpy(10.0, ones({3}, f32, devices[1]), second);
    CHECK(first.to_vector<float>() == std::vector<float>{2, 3, 4});
    CHECK(second.to_vector<float>() == std::vector<float>{11, 12, 13});
    CHECK_THROWS_WITH(dense::axpy(1.0, first, second),
                      Contains(devices[0].id()) && Contains(devices[1].id()));
}

TEST_CASE("two devices of one platform work side by side") {
    SKIP_UNLESS(has_pocl(), "PoCL is not installed");
    run_apart("compute on two devices", {"POCL_DEVICES=pthread pthread"});
}
