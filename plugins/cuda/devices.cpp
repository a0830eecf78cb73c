#include "cuda/devices.hpp"

namespace quern::cuda {
namespace {

/// As nvidia-smi prints it and CUDA_VISIBLE_DEVICES takes it.
std::string uuid_text(const CUuuid& uuid) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text = "GPU";
    for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
        const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
        text += {digits[byte / 16], digits[byte % 16]};
    }
    return text;
}

} // namespace

Gpu::Gpu(int index) {
    const auto& api = driver();
    const auto check = [&](CUresult result) {
        api.check(result, message("query CUDA device {}", index));
    };
    check(api.cuDeviceGet(&handle, index));
    const auto attribute = [&](CUdevice_attribute which) {
        int value = 0;
        check(api.cuDeviceGetAttribute(&value, which, handle));
        return static_cast<std::uint32_t>(value);
    };
    std::array<char, 256> name{};
    check(api.cuDeviceGetName(name.data(), name.size() - 1, handle));
    CUuuid uuid{};
    check(api.cuDeviceGetUuid_v2(&uuid, handle));
    std::size_t memory = 0;
    check(api.cuDeviceTotalMem(&memory, handle));

    architecture = static_cast<int>(10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                    attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    info = {.name = name.data(),
            .vendor = "NVIDIA",
            .uuid = uuid_text(uuid),
            .architecture = message("sm_{}", architecture),
            .driver = message("CUDA {}", version_text(api.version)),
            .kind = DeviceKind::gpu,
            .unified_memory = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
            .memory_bytes = memory,
            .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            .dtypes = {all_dtypes.begin(), all_dtypes.end()},
            .limits = {.max_allocation_bytes = memory,
                       .shared_memory_bytes =
                           attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                       .max_groups = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                                      attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                                      attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
                       .max_group_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                       .subgroup_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)}};
}

std::vector<DeviceInfo> list_devices() {
    int count = 0;
    driver().check(driver().cuDeviceGetCount(&count), "count the CUDA devices");
    if (count == 0)
        throw Unavailable("the NVIDIA driver lists no device; see what nvidia-smi says");
    std::vector<DeviceInfo> devices;
    devices.reserve(static_cast<std::size_t>(count));
    for (int index = 0; index < count; ++index) devices.push_back(Gpu(index).info);
    return devices;
}

PrimaryContext::PrimaryContext(const Gpu& gpu) : device_(gpu.handle) {
    driver().check(driver().cuDevicePrimaryCtxRetain(&context_, device_), "open " + gpu.info.name);
}

PrimaryContext::~PrimaryContext() {
    bridge::guarded(nullptr, [&] { driver().cuDevicePrimaryCtxRelease(device_); });
}

} // namespace quern::cuda
