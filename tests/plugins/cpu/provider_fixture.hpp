#pragma once

#include "support/skip.hpp"

#include <quern/quern.hpp>
#include <quern/run_case.hpp>

#include <catch2/catch.hpp>

#include <cstring>
#include <thread>

#define SKIP_UNLESS_BUILT(plugin)                                                                  \
    SKIP_UNLESS(std::filesystem::exists(quern::testing::cpu_plugin(plugin)),                       \
                quern::message("the {} plugin is not built", plugin))

namespace quern::testing {

inline std::filesystem::path cpu_plugin(const std::string& name) {
    return std::filesystem::path(QUERN_BUILD_DIR) / "lib/quern" / (name + ".so");
}

/// The `cpu` of a runtime that has this one plugin.
inline Device cpu_with(const std::string& plugin, int threads, LogCallback log = {}) {
    return Runtime({.plugin_paths = {cpu_plugin(plugin)},
                    .use_default_paths = false,
                    .threads = threads,
                    .log = std::move(log)})
        .device("cpu");
}

inline Tensor random_tensor(const Sample& sample, const Device& device, std::uint64_t seed = 1) {
    return make_sample(sample, device, seed).tensor();
}

inline bool have_same_bits(const Tensor& a, const Tensor& b) {
    return a.shape() == b.shape() && a.dtype() == b.dtype() &&
           std::memcmp(a.bytes(), b.bytes(), a.size() * a.dtype().size()) == 0;
}

/// Runs `is_right(0)` ... at once, and counts those that return false or throw.
inline int failures_among_threads(int count, const std::function<bool(int)>& is_right) {
    std::atomic<int> failures = 0;
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) {
        threads.emplace_back([&, i] {
            try {
                if (!is_right(i)) ++failures;
            } catch (const std::exception&) {
                ++failures;
            }
        });
    }
    threads.clear();
    return failures;
}

/// Asks for a stop at the first report of progress, and keeps the last fraction reported.
struct EarlyStop {
    std::stop_source source;
    double last_fraction = -1;

    Control control() {
        return {source.get_token(), [this](double fraction) {
                    last_fraction = fraction;
                    source.request_stop();
                }};
    }
};

} // namespace quern::testing
