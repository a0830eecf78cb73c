#pragma once

#include "support/scoped_variable.hpp"

#include <quern/runtime.hpp>

#include <catch2/catch.hpp>
#include <dlfcn.h>

namespace quern::testing {

/// Puts the stand-ins in place of NVIDIA's libraries, here and in child processes. It must outlive
/// the runtimes that use them: at its end, a leak or a misuse of the driver fails the test.
class CudaStandIn {
public:
    CudaStandIn() {
        // The loader has read its path already, but it prefers a loaded library of the same name.
        for (const auto& file : std::filesystem::directory_iterator(QUERN_CUDA_STAND_IN_DIR))
            REQUIRE(dlopen(file.path().c_str(), RTLD_NOW | RTLD_LOCAL));
    }
    CudaStandIn(const CudaStandIn&) = delete;
    CudaStandIn& operator=(const CudaStandIn&) = delete;
    ~CudaStandIn() { // NOLINT(bugprone-exception-escape)
        void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
        const std::string faults =
            reinterpret_cast<const char* (*)()>(dlsym(driver, "stand_in_take_faults"))();
        if (expected_.empty())
            CHECK(faults.empty());
        else
            CHECK_THAT(faults, Catch::Contains(expected_));
    }

    /// Makes the test fail unless a fault with these words is reported.
    void expect_fault(std::string words) { expected_ = std::move(words); }

    /// A runtime with only these bundled plugins.
    static Runtime runtime(std::initializer_list<std::string> plugins = {"cuda", "tiled"}) {
        RuntimeOptions options{.use_default_paths = false, .strict = true};
        for (const auto& name : plugins)
            options.plugin_paths.emplace_back(QUERN_BUILD_DIR "/lib/quern/" + name + ".so");
        return Runtime(options);
    }

private:
    std::string expected_;
    ScopedVariable library_path_{"LD_LIBRARY_PATH", QUERN_CUDA_STAND_IN_DIR};
};

} // namespace quern::testing
