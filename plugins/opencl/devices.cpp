#include "opencl/devices.hpp"

#include "opencl/drivers.hpp"
#include "opencl/query.hpp"

#include <map>

namespace quern::opencl {
namespace {

template <class T> T property(cl_device_id device, cl_device_info name) {
    return query<T>(clGetDeviceInfo, device, name);
}

bool has_extension(cl_device_id device, std::string_view name) {
    const auto all = message(" {} ", query_text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS));
    return all.find(message(" {} ", name)) != std::string::npos;
}

std::string uuid_of(cl_device_id device) {
    if (!has_extension(device, "cl_khr_device_uuid")) return {};
    constexpr std::string_view digits = "0123456789abcdef";
    const auto bytes = property<std::array<cl_uchar, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
        text += {digits[bytes[i] / 16], digits[bytes[i] % 16]};
    }
    return text;
}

std::vector<DType> dtypes_of(cl_device_id device) {
    // Kernels only store f16 and bf16, which takes no extension.
    std::vector<DType> dtypes{boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, c64};
    if (has_extension(device, "cl_khr_fp64")) dtypes.insert(dtypes.end(), {f64, c128});
    return dtypes;
}

DeviceLimits limits_of(cl_device_id device) {
    std::vector<std::size_t> extents(property<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
    check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES,
                          extents.size() * sizeof(std::size_t), extents.data(), nullptr),
          "clGetDeviceInfo");
    const auto group_size = static_cast<std::uint32_t>(std::max<std::size_t>(
        std::min(property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), extents.at(0)), 1));
    // OpenCL states no limit on groups, but GPUs count threads in 32 bits and outer groups in 16.
    return {.max_allocation_bytes = property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            .shared_memory_bytes = property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
            .max_groups = {UINT32_MAX / group_size, UINT16_MAX, UINT16_MAX},
            .max_group_size = group_size};
}

DeviceInfo describe(cl_device_id device, const std::string& platform_name) {
    const auto text = [&](cl_device_info name) {
        return query_text(clGetDeviceInfo, device, name);
    };
    const auto name = text(CL_DEVICE_NAME);
    // The standard fixes the form: "OpenCL <major>.<minor> <anything>".
    const auto version = text(CL_DEVICE_VERSION);
    if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
        throw Unavailable("{} has {}, but 1.2 is needed", name, version);
    if (!property<cl_bool>(device, CL_DEVICE_AVAILABLE))
        throw Unavailable("{} is not available", name);
    if (!property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE))
        throw Unavailable("{} has no kernel compiler", name);

    const bool is_processor = property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    return {.name = name,
            .vendor = text(CL_DEVICE_VENDOR),
            .uuid = uuid_of(device),
            .architecture = version.substr(0, version.find(' ', std::size("OpenCL"))),
            .driver = message("{} {}", platform_name, text(CL_DRIVER_VERSION)),
            .kind = is_processor ? DeviceKind::software : DeviceKind::gpu,
            .unified_memory = property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
            .memory_bytes = property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
            .compute_units = std::max(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1U),
            .dtypes = dtypes_of(device),
            .limits = limits_of(device)};
}

/// Calls clGetPlatformIDs or clGetDeviceIDs for the count, and again for the handles.
template <class Handle, class Lister, class... Subject>
std::vector<Handle> handles(std::string_view call, Lister list, Subject... subject) {
    cl_uint count = 0;
    const auto status = list(subject..., 0, nullptr, &count);
    if (status == CL_PLATFORM_NOT_FOUND_KHR || status == CL_DEVICE_NOT_FOUND) return {};
    check(status, call);
    std::vector<Handle> found(count);
    if (count > 0) check(list(subject..., count, found.data(), nullptr), call);
    return found;
}

template <class Step> void attempt(Survey& survey, std::string_view subject, const Step& step) {
    try {
        step();
    } catch (const std::exception& error) {
        survey.problems.push_back(message("{}: {}", subject, error.what()));
    }
}

void add_platform(Survey& survey, cl_platform_id platform, const std::string& name) {
    const auto devices =
        handles<cl_device_id>("clGetDeviceIDs", clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    if (devices.empty()) throw Unavailable("it has no device");
    for (auto* device : devices)
        attempt(survey, name,
                [&] { survey.devices.push_back({platform, device, describe(device, name)}); });
}

} // namespace

Survey survey_devices() {
    Survey survey;
    // By name: the loader's own order follows that of a folder's entries, which may change.
    std::multimap<std::string, cl_platform_id> platforms;
    attempt(survey, "the OpenCL loader", [&] {
        for (auto* platform : handles<cl_platform_id>("clGetPlatformIDs", clGetPlatformIDs))
            attempt(survey, "a platform without a name", [&] {
                platforms.emplace(query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                                  platform);
            });
    });
    for (const auto& platform : platforms)
        attempt(survey, platform.first,
                [&] { add_platform(survey, platform.second, platform.first); });
    for (auto& problem : driver_problems(!platforms.empty()))
        survey.problems.push_back(std::move(problem));
    return survey;
}

} // namespace quern::opencl
