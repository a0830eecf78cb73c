#include "device/binary_cache.hpp"

namespace quern::detail {

// Neither the device's index nor its UUID is in the key, so equal devices share their binaries.
BinaryCache::BinaryCache(const RuntimeOptions& options, const DeviceInfo& device)
    : cache_(options.cache_directory, "gpu-kernels", options.kernel_cache_bytes),
      device_(message("{}\n{}\n{}\n{}\n{}", device.id.substr(0, device.id.find(':')), device.vendor,
                      device.name, device.architecture, device.driver)) {}

KernelHandle BinaryCache::compile(Context& driver, const std::string& source,
                                  const std::string& entry) const {
    std::string compiler;
    bridge::guarded(nullptr, [&] { compiler = driver.identify_compiler(); });
    if (compiler.empty()) return driver.compile(source, entry);

    const auto key = message("{}\n{}\n{}\n{}", device_, compiler, entry, source);
    KernelHandle kernel = nullptr;
    if (const auto binary = cache_.read(key))
        if (bridge::guarded(nullptr, [&] { kernel = driver.load_binary(*binary, entry); }) ==
            QUERN_OK)
            return kernel;
    std::string binary;
    kernel = driver.compile_binary(source, entry, binary);
    if (!binary.empty()) cache_.write(key, binary);
    return kernel;
}

} // namespace quern::detail
