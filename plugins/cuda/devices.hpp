#pragma once

#include "cuda/driver.hpp"

#include <quern/device_info.hpp>

namespace quern::cuda {

/// One device as the driver describes it. No context is opened.
struct Gpu {
    explicit Gpu(int index);

    CUdevice handle = 0;
    /// 90 for sm_90.
    int architecture = 0;
    DeviceInfo info;
};

/// In the driver's order. Throws Unavailable if there is none.
std::vector<DeviceInfo> list_devices();

/// A share in a device's primary context, which the CUDA runtime and its libraries use too.
class PrimaryContext {
public:
    explicit PrimaryContext(const Gpu& gpu);
    PrimaryContext(const PrimaryContext&) = delete;
    PrimaryContext& operator=(const PrimaryContext&) = delete;
    ~PrimaryContext();

    operator CUcontext() const { return context_; }

private:
    CUdevice device_;
    CUcontext context_ = nullptr;
};

} // namespace quern::cuda
