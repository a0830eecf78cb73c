// Where the OpenCL tests run: on the best OpenCL device, or in a process of their own.
#pragma once

#include "support/skip.hpp"
#include "support/temporary_folder.hpp"

#include <quern/quern.hpp>

#include <catch2/catch.hpp>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define SKIP_WITHOUT_OPENCL()                                                                      \
    SKIP_UNLESS(quern::testing::opencl_runtime().backend("opencl")->is_available(),                \
                "there is no OpenCL device")

namespace quern::testing {

inline std::filesystem::path plugin_file(const std::string& name) {
    return std::filesystem::path(QUERN_BUILD_DIR) / "lib/quern" / (name + ".so");
}

/// A strict runtime with the back end and these further plugins.
inline Runtime opencl_runtime(const std::vector<std::string>& plugins = {},
                              RuntimeOptions options = {}) {
    options.plugin_paths = {plugin_file("opencl")};
    for (const auto& name : plugins) options.plugin_paths.push_back(plugin_file(name));
    options.use_default_paths = false;
    options.strict = true;
    return Runtime(std::move(options));
}

/// Runs a hidden test case in a new process, since a loader and its drivers read their settings
/// once. Requires that it passes, and returns all that it printed.
inline std::string run_apart(std::string test_case, std::vector<std::string> settings = {}) {
    const TemporaryFolder folder;
    const auto log = folder / "output";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, 1, 2);

    std::vector<char*> environment;
    environment.reserve(settings.size());
    for (auto& setting : settings) environment.push_back(setting.data());
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
        if (std::ranges::none_of(settings, [&](const auto& own) { return own.starts_with(name); }))
            environment.push_back(*entry);
    }
    environment.push_back(nullptr);

    auto program = std::filesystem::read_symlink("/proc/self/exe").string();
    const std::array<char*, 3> arguments{program.data(), test_case.data(), nullptr};
    pid_t child = 0;
    const int failure = posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(),
                                    environment.data());
    posix_spawn_file_actions_destroy(&actions);
    REQUIRE(failure == 0);
    int status = -1;
    waitpid(child, &status, 0);

    std::ifstream file(log);
    std::string output(std::istreambuf_iterator<char>(file), {});
    INFO(output);
    REQUIRE(status == 0);
    REQUIRE_THAT(output, Catch::Contains("All tests passed"));
    return output;
}

/// The lines of a passed case's output that are not Catch2's own.
inline std::string stray_lines(const std::string& output) {
    std::istringstream lines(output);
    std::string stray;
    for (std::string line; std::getline(lines, line);)
        if (!line.empty() && !line.starts_with("Filters:") && !line.starts_with("=====") &&
            !line.starts_with("All tests passed"))
            stray += line + '\n';
    return stray;
}

#ifdef QUERN_OCLGRIND_DRIVER
/// For `run_apart`.
inline const std::vector<std::string> oclgrind_settings{
    "OCL_ICD_VENDORS=" QUERN_OCLGRIND_DRIVER, "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1",
    "OCLGRIND_CHECK_API=1"};
#endif

inline bool has_pocl() {
    return std::ranges::any_of(opencl_runtime().devices(), [](const Device& device) {
        return device.info().driver.starts_with("Portable Computing Language");
    });
}

} // namespace quern::testing
