// What the system says about the machine, the user and the installation.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace quern::detail {

/// Empty if it is unset, or if the program runs with raised privileges.
std::string environment(const char* name);
/// At most `limit` bytes of a file. Empty if it cannot be read.
std::string read_file(const std::filesystem::path& path, std::size_t limit = 1U << 24U);

/// The cores that this process may use, by its affinity and its control group's quota.
int usable_cores();
/// Physical memory, or the control group's limit if that is less.
std::uint64_t usable_memory();
std::string processor_name();
std::string processor_vendor();

/// The file that holds this code.
const std::filesystem::path& library_file();
/// The library that holds this address, or else the program.
std::filesystem::path file_of_code(const void* address);
/// `lib/quern` beside the library, which holds the bundled plugins and the probe.
std::filesystem::path bundled_folder();
/// These two are empty where the user has no home.
std::filesystem::path user_plugin_folder();
std::filesystem::path user_cache_folder();

} // namespace quern::detail
