// A cache and a compiler that a test has to itself.
#pragma once

#include "support/forked_child.hpp"
#include "support/scoped_variable.hpp"
#include "support/temporary_folder.hpp"

#include <quern/kernel.hpp>
#include <quern/runtime.hpp>

#include <catch2/catch.hpp>
#include <mutex>

namespace quern::kernel::testing {

using Catch::Contains;
using Catch::Equals;
using quern::testing::ForkedChild;
using quern::testing::ScopedVariable;
using quern::testing::TemporaryFolder;

/// A `cpu` that keeps its runtime's warnings. One that gave none has compiled all its kernels.
class WatchedCpu {
public:
    explicit WatchedCpu(RuntimeOptions options = {}) : device_(open(std::move(options))) {}

    const Device& device() const { return device_; }
    std::string warnings() const {
        const std::lock_guard lock(log_->mutex);
        return log_->text;
    }

    /// Runs a kernel that differs for each factor, with work enough for several threads.
    bool multiplies_by(int factor) const {
        constexpr Index count = 400'003;
        const Kernel multiply{message("times{}", factor), [=](const Out<int>& y) {
                                  const auto i = global_id();
                                  when(i < y.size(), [&] { y[i] = cast<int>(i) * factor; });
                              }};
        const auto y = Tensor::empty({count}, i32, device_);
        multiply.over(count)(y);
        const int* const products = y.data<int>();
        for (int i = 0; i < count; ++i)
            if (products[i] != i * factor) return false;
        return true;
    }

private:
    struct Log {
        std::mutex mutex;
        std::string text;
    };

    Device open(RuntimeOptions options) const {
        options.use_default_paths = false;
        options.log = [log = log_](LogLevel level, std::string_view text) {
            const std::lock_guard lock(log->mutex);
            if (level == LogLevel::warning) log->text.append(text).push_back('\n');
        };
        return Runtime(std::move(options)).device("cpu");
    }

    std::shared_ptr<Log> log_ = std::make_shared<Log>();
    Device device_;
};

/// Puts a script in the compiler's place, which counts its starts.
class Setting {
public:
    static constexpr const char* real_compiler = "exec cc \"$@\"";

    /// The script finds the name of the library to make in $output, and the source's in $source.
    explicit Setting(std::string_view script = real_compiler) { install(script); }

    void install(std::string_view script) const {
        std::ofstream(compiler_) << "#!/bin/sh\necho >> \"${0%/*}/starts\"\nfor each; do\n"
                                    "  case $each in */kernel.so) output=$each ;; *.c) "
                                    "source=$each ;; esac\ndone\n"
                                 << script << '\n';
        std::filesystem::permissions(compiler_, std::filesystem::perms::owner_all);
    }
    std::uintmax_t starts() const {
        return std::filesystem::exists(folder / "starts")
                   ? std::filesystem::file_size(folder / "starts")
                   : 0;
    }

    WatchedCpu open(RuntimeOptions options = {}) const {
        options.cache_directory = cache;
        options.threads = 2;
        return WatchedCpu(std::move(options));
    }
    /// Requires that a new runtime gives the right result from compiled code.
    void run_compiled(int factor = 3) const {
        const auto cpu = open();
        CHECK(cpu.multiplies_by(factor));
        CHECK_THAT(cpu.warnings(), Equals(""));
    }

    std::vector<std::filesystem::path> entries() const {
        return {std::filesystem::directory_iterator(cache / "cpu-kernels"), {}};
    }

    TemporaryFolder folder;
    std::filesystem::path cache = folder / "a cache";

private:
    /// A shell would take this name apart.
    std::filesystem::path compiler_ = folder / "my cc; $(false) 'x";
    ScopedVariable choice_{"QUERN_CC", compiler_};
};

} // namespace quern::kernel::testing
