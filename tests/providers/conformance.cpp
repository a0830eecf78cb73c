#include "support/skip.hpp"

#include <quern/conformance.hpp>

#include <catch2/catch.hpp>

namespace quern::testing {
namespace {

/// Each of `parts` picks operations and cases.
void check_devices(const Runtime& runtime, const std::vector<Device>& devices,
                   const std::vector<DType>& dtypes,
                   const std::vector<conformance::Selection>& parts = {{}}) {
    for (const auto& device : devices) {
        CAPTURE(device.id());
        std::size_t passed = 0;
        std::size_t skipped = 0;
        std::map<std::string, std::size_t> passed_by_domain;
        for (auto part : parts) {
            part.devices = {device};
            part.dtypes = dtypes;
            const auto summary = conformance::check(runtime, part);
            for (const auto& failure : summary.failures)
                FAIL_CHECK(message("{} in {}: {}", failure.name, failure.dtype, failure.message));
            const auto& prefix = part.operation_prefix;
            passed_by_domain[prefix.substr(0, prefix.find('.'))] += summary.passed;
            passed += summary.passed;
            skipped += summary.skipped.size();
        }
        for (const auto& each : passed_by_domain) {
            CAPTURE(each.first);
            CHECK(each.second > 0);
        }
        CHECK(passed > 4 * skipped);
    }
}

/// Every case of the tensors' operations, which all else is built on. Of the others the first, and
/// but for vision, with its hundred kernels, the last. Each domain has tests of its own for
/// devices.
std::vector<conformance::Selection> representative_parts(const Runtime& runtime) {
    std::vector<conformance::Selection> parts{
        {.operation_prefix = "tensor."},
        {.operation_prefix = "vision.chain", .case_name = "edges"}};
    for (const auto& name : runtime.operations()) {
        const auto& operation = runtime.operation(name);
        if (name.starts_with("tensor.") || std::ranges::count(operation.dtypes, f32) == 0) continue;
        const auto cases = operation.cases(f32);
        parts.push_back({.operation_prefix = name, .case_name = cases.front().name});
        if (!name.starts_with("vision."))
            parts.push_back({.operation_prefix = name, .case_name = cases.back().name});
    }
    return parts;
}

std::vector<Device> devices_of_kind(const Runtime& runtime, DeviceKind kind) {
    auto devices = runtime.devices();
    std::erase_if(devices, [&](const Device& device) { return device.info().kind != kind; });
    return devices;
}

bool is_full_run() { return std::getenv("QUERN_TEST_FULL") != nullptr; }

} // namespace

TEST_CASE("every provider on the CPU passes every case") {
    const Runtime runtime;
    check_devices(runtime, {runtime.host()}, {});
}

TEST_CASE("every provider on a real GPU passes every case") {
    const Runtime runtime;
    const auto devices = devices_of_kind(runtime, DeviceKind::gpu);
    SKIP_UNLESS(!devices.empty(), "this machine has no GPU");
    check_devices(runtime, devices, {});
}

TEST_CASE("every provider on a software device passes the f32 cases") {
    const Runtime runtime;
    const auto devices = devices_of_kind(runtime, DeviceKind::software);
    SKIP_UNLESS(!devices.empty(), "no software driver, such as PoCL, is installed");
    if (is_full_run()) return check_devices(runtime, devices, {f32});
    // PoCL takes 20 s or more to build the kernels of each, so only a full run checks them there.
    for (const auto* slow : {"clblast-linalg", "clfft", "vkfft"}) runtime.disable(slow);
    check_devices(runtime, devices, {f32}, representative_parts(runtime));
}

TEST_CASE("every provider on a software device passes the cases of the other types") {
    SKIP_UNLESS(is_full_run(), "their kernels are slow to compile; scripts/test --full runs this");
    const Runtime runtime;
    const auto devices = devices_of_kind(runtime, DeviceKind::software);
    SKIP_UNLESS(!devices.empty(), "no software driver, such as PoCL, is installed");
    check_devices(runtime, devices, {f64, c64, c128, f16, bf16, u8, u16});
}

} // namespace quern::testing
