#pragma once

#include "support/temporary_folder.hpp"

#include <quern/formats.hpp>
#include <quern/runtime.hpp>

#include <catch2/catch.hpp>
#include <csignal>
#include <sys/resource.h>

namespace quern::testing {

inline std::string content_of(const std::filesystem::path& path) {
    std::ifstream stream(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
}

/// The `cpu` device of a runtime with no plugins.
inline Device bare_host() {
    return Runtime(RuntimeOptions{.use_default_paths = false, .use_environment = false}).host();
}

/// The message of the FileError that the function throws, or "accepted".
template <class Function> std::string refusal(const Function& function) {
    try {
        function();
    } catch (const FileError& error) {
        return error.what();
    }
    return "accepted";
}

/// The same where no file can grow beyond this size, as on a full disk.
template <class Function> std::string refusal_beyond(rlim_t bytes, const Function& function) {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{bytes, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    auto message = refusal(function);
    setrlimit(RLIMIT_FSIZE, &usual);
    return message;
}

} // namespace quern::testing
