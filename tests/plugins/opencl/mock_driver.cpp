// An OpenCL driver that can only be listed. One platform fails when asked for its devices, and the
// other has a GPU without f64.
#include <CL/cl_icd.h>
#include <cstring>
#include <string_view>

struct _cl_platform_id {
    const cl_icd_dispatch* dispatch;
    const char* name;
};
struct _cl_device_id {
    const cl_icd_dispatch* dispatch;
};

namespace {

cl_icd_dispatch dispatch{};
_cl_platform_id working{&dispatch, "Mock"};
_cl_platform_id broken{&dispatch, "Broken"};
_cl_device_id gpu{&dispatch};

struct Answer {
    std::size_t room;
    void* target;
    std::size_t* size;

    cl_int bytes(const void* source, std::size_t count) const {
        if (size) *size = count;
        if (target && room < count) return CL_INVALID_VALUE;
        if (target) std::memcpy(target, source, count);
        return CL_SUCCESS;
    }
    cl_int text(const char* source) const { return bytes(source, std::strlen(source) + 1); }
    template <class T> cl_int value(T source) const { return bytes(&source, sizeof source); }
};

cl_int platform_info(cl_platform_id platform, cl_platform_info name, std::size_t room, void* target,
                     std::size_t* size) {
    const Answer answer{room, target, size};
    if (name == CL_PLATFORM_EXTENSIONS) return answer.text("cl_khr_icd");
    return answer.text(name == CL_PLATFORM_VERSION ? "OpenCL 1.2 mock" : platform->name);
}

cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint /*room*/,
                  cl_device_id* devices, cl_uint* count) {
    if (platform == &broken) return CL_OUT_OF_RESOURCES;
    if (!(type & CL_DEVICE_TYPE_GPU)) return CL_DEVICE_NOT_FOUND;
    if (devices) *devices = &gpu;
    if (count) *count = 1;
    return CL_SUCCESS;
}

cl_int device_info(cl_device_id /*device*/, cl_device_info name, std::size_t room, void* target,
                   std::size_t* size) {
    const Answer answer{room, target, size};
    switch (name) {
    case CL_DEVICE_NAME: return answer.text("  Paper GPU ");
    case CL_DEVICE_VENDOR:
    case CL_DRIVER_VERSION: return answer.text("mock");
    case CL_DEVICE_VERSION: return answer.text("OpenCL 1.2 mock");
    case CL_DEVICE_EXTENSIONS: return answer.text("cl_khr_fp64_almost cl_khr_device_uuid");
    case CL_DEVICE_UUID_KHR: return answer.bytes("0123456789abcde\xff", CL_UUID_SIZE_KHR);
    case CL_DEVICE_TYPE: return answer.value(cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_LOCAL_MEM_SIZE: return answer.value(cl_ulong{1} << 20);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer.value(std::size_t{64});
    default: return answer.value(cl_uint{1});
    }
}

cl_int platform_ids(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    dispatch.clGetPlatformInfo = platform_info;
    dispatch.clGetDeviceIDs = device_ids;
    dispatch.clGetDeviceInfo = device_info;
    if (room > 0) platforms[0] = &working;
    if (room > 1) platforms[1] = &broken;
    if (count) *count = 2;
    return CL_SUCCESS;
}

} // namespace

void* clGetExtensionFunctionAddress(const char* function) {
    const std::string_view name = function;
    if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(platform_ids);
    return name == "clGetPlatformInfo" ? reinterpret_cast<void*>(platform_info) : nullptr;
}
