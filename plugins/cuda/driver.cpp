#include "cuda/driver.hpp"

#include <pthread.h>

#include <atomic>

namespace quern::cuda {
namespace {

std::atomic<bool> was_forked = false;

std::string why_it_does_not_start(const Driver& api, CUresult result) {
    switch (result) {
    case CUDA_ERROR_STUB_LIBRARY:
        return message("{} is the toolkit's stub, not a driver; install the NVIDIA driver, and "
                       "take the stubs folder off LD_LIBRARY_PATH",
                       api.library.path().string());
    case CUDA_ERROR_NO_DEVICE:
        return "the NVIDIA driver finds no device; see what nvidia-smi lists, whether "
               "CUDA_VISIBLE_DEVICES hides it, and whether this container was given a GPU";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return message("{} does not match the NVIDIA kernel module; after a driver update, reboot, "
                       "and otherwise remove the library that is left from another version",
                       api.library.path().string());
    default:
        return message("the NVIDIA driver does not start: {}; see whether nvidia-smi works, this "
                       "user may open /dev/nvidia*, and no parent used CUDA before a fork",
                       api.describe(result));
    }
}

} // namespace

Driver::Driver()
    : library("NVIDIA driver", {"libcuda.so.1"},
              "if this machine has an NVIDIA GPU, install its driver"),
      parameter_info(
          reinterpret_cast<decltype(parameter_info)>(library.find("cuFuncGetParamInfo"))) {
    if (const auto result = cuInit(0); result != CUDA_SUCCESS)
        throw Unavailable(why_it_does_not_start(*this, result));
    check(cuDriverGetVersion(&version), "read the driver's version");
    pthread_atfork(nullptr, nullptr, [] { was_forked = true; });
}

void Driver::check(CUresult result, std::string_view action) const {
    if (result == CUDA_SUCCESS) return;
    const bool is_fatal = result == CUDA_ERROR_ILLEGAL_ADDRESS ||
                          result == CUDA_ERROR_MISALIGNED_ADDRESS ||
                          result == CUDA_ERROR_LAUNCH_FAILED || result == CUDA_ERROR_LAUNCH_TIMEOUT;
    throw_error(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::out_of_memory
                                                   : ErrorKind::device_failure,
                message("cannot {}: {}{}", action, describe(result),
                        is_fatal ? "; a kernel failed, and CUDA needs a new process" : ""));
}

std::string Driver::describe(CUresult result) const {
    const char* name = nullptr;
    const char* text = nullptr;
    if (cuGetErrorName(result, &name) != CUDA_SUCCESS ||
        cuGetErrorString(result, &text) != CUDA_SUCCESS)
        return message("CUDA error {}", static_cast<int>(result));
    return message("{} ({})", text, name);
}

const Driver& driver() {
    if (was_forked.load(std::memory_order_relaxed))
        throw Unavailable("CUDA does not work after fork: the parent process had started it; fork "
                          "before the first use of the GPU, or start a new program with exec");
    // Never destroyed: a tensor in a global may be freed after this library's own globals.
    static const Driver* const only = new Driver;
    return *only;
}

OwnedEvent create_event(CUcontext context) {
    CUevent event = nullptr;
    driver().check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "create an event");
    return {event, {context}};
}

} // namespace quern::cuda
