#include "cuda/library.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>

namespace quern::cuda {
namespace {

constexpr int oldest_toolkit = 12;

void* open_library(const std::filesystem::path& file) {
    return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
}

} // namespace

Library::Library(std::string_view what, const std::vector<std::string>& names,
                 std::string_view advice) {
    auto folders = search_folders();
    folders.insert(folders.begin(), std::filesystem::path());
    std::string fault;
    for (const auto& name : names) {
        for (const auto& folder : folders) {
            const auto file = folder / name;
            handle_ = open_library(file);
            if (handle_) {
                const link_map* loaded = nullptr;
                path_ = dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : file;
                return;
            }
            // A file that is there and does not load tells more than the absence of the others.
            const char* error = dlerror();
            const std::string cause = error ? error : "";
            if (fault.empty() && !cause.starts_with(file.string() + ": cannot open")) fault = cause;
        }
    }
    throw Unavailable("no {} ({}); {}", what,
                      fault.empty() ? join(names, " or ") + " not found" : fault, advice);
}

void* Library::find(const char* symbol) const { return dlsym(handle_, symbol); }

void* Library::require(const char* symbol) const {
    if (void* address = find(symbol)) return address;
    throw Unavailable("{} is too old: it lacks {}; update it to CUDA {} or later", path_.string(),
                      symbol, oldest_toolkit);
}

void Library::preload_neighbour(const std::string& name) const {
    open_library(path_.parent_path() / name);
}

std::vector<std::filesystem::path> search_folders() {
    std::vector<std::filesystem::path> folders;
    if (Dl_info self{}; dladdr(reinterpret_cast<void*>(&open_library), &self) != 0)
        folders.push_back(std::filesystem::path(self.dli_fname).parent_path());
    for (const char* root : std::initializer_list<const char*>{
             std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), "/usr/local/cuda"})
        for (const char* folder : {"lib64", "lib"})
            if (root) folders.push_back(std::filesystem::path(root) / folder);
    // No code is ever loaded from the working directory.
    std::erase_if(folders, [](const auto& folder) { return folder.is_relative(); });
    return folders;
}

std::vector<std::string> toolkit_names(std::string_view library, int driver_version) {
    const int runnable = driver_version / 1000;
    std::vector<std::string> names;
    const auto add = [&](int major) { names.push_back(message("lib{}.so.{}", library, major)); };
    for (int major = runnable; major >= oldest_toolkit; --major) add(major);
    for (int major = std::max(runnable + 1, oldest_toolkit); major <= CUDA_VERSION / 1000; ++major)
        add(major);
    return names;
}

std::string version_text(int version) {
    return message("{}.{}", version / 1000, version % 1000 / 10);
}

} // namespace quern::cuda
