#pragma once

#include <quern/device_info.hpp>

#include <CL/cl.h>

namespace quern::opencl {

struct FoundDevice {
    cl_platform_id platform;
    cl_device_id handle;
    DeviceInfo info;
};

struct Survey {
    /// By the name of their platform, then in the platform's order.
    std::vector<FoundDevice> devices;
    /// Why drivers, platforms or devices were passed over.
    std::vector<std::string> problems;
};

/// Asks every platform. One that fails costs only its own devices.
Survey survey_devices();

} // namespace quern::opencl
