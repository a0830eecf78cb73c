#pragma once

#include "support/lazy_gpu.hpp"
#include "support/temporary_folder.hpp"

#include <quern/quern.hpp>

#include <catch2/catch.hpp>

namespace quern::testing {

using Catch::Contains;
using Numbers = std::vector<double>;

/// A runtime's surroundings, with nothing in them but what a test puts there.
class Workbench {
public:
    Workbench() {
        options.plugin_paths = {folder.path()};
        options.use_default_paths = false;
        options.use_environment = false;
        options.cache_directory = folder / "cache";
        options.log = [this](LogLevel level, std::string_view text) {
            const std::lock_guard lock(mutex_);
            if (level == LogLevel::warning) warnings.emplace_back(text);
        };
    }

    /// Copies one of the test plugins in, under a name of its own.
    std::filesystem::path install(const std::string& plugin, const std::string& name) const {
        const auto file = folder / (name + ".so");
        std::filesystem::copy_file(QUERN_BUILD_DIR "/tests/plugins/" + plugin + ".so", file);
        return file;
    }
    void add_gpu(const LazyGpuSetup& setup = {}) {
        options.embedded.push_back(
            {setup.id, [setup](Plugin& plugin) { plugin.add<LazyGpu>(setup); }});
    }
    void add_provider(const std::shared_ptr<AlgorithmProvider>& provider) {
        options.embedded.push_back({message("{}-plugin", provider->name()),
                                    [provider](Plugin& plugin) { plugin.providers = {provider}; }});
    }
    Runtime start() const { return Runtime(options); }

    TemporaryFolder folder;
    RuntimeOptions options;
    std::vector<std::string> warnings;

private:
    std::mutex mutex_;
};

inline Tensor vector_on(const Device& device, const Numbers& values) {
    return Tensor::from(values, {std::ssize(values)}, device);
}

/// Runs a small dense.axpy, checks the result, and names the provider that ran.
inline std::string run_job(const Device& device) {
    const auto before = device.runtime().usage();
    const auto y = vector_on(device, {10, 20, 30});
    dense::axpy(2.0, vector_on(device, {1, 2, 3}), y);
    CHECK(y.to_vector<double>() == Numbers{12, 24, 36});
    const auto after = device.runtime().usage();
    for (const auto& now : after) {
        const auto is_unchanged = [&](const Usage& then) {
            return then.provider == now.provider && then.device == now.device &&
                   then.calls == now.calls;
        };
        if (now.device == device.id() && std::ranges::none_of(before, is_unchanged))
            return now.provider;
    }
    return "none";
}

inline PluginReport report_on(const Runtime& runtime, const std::filesystem::path& file) {
    for (const auto& report : runtime.plugins())
        if (report.path == file) return report;
    throw std::runtime_error(file.string() + " was not discovered");
}

inline std::string ids_of(const std::vector<Device>& devices) {
    std::vector<std::string> ids(devices.size());
    std::ranges::transform(devices, ids.begin(), &Device::id);
    return join(ids);
}

} // namespace quern::testing
