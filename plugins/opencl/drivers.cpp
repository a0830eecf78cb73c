#include "opencl/drivers.hpp"

#include "opencl/query.hpp"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>

namespace quern::opencl {
namespace {

namespace fs = std::filesystem;

constexpr auto usual_folder = "/etc/OpenCL/vendors";

fs::path path_from(const char* variable, const fs::path& otherwise) {
    const char* value = std::getenv(variable);
    return value && *value ? value : otherwise;
}

/// A folder of .icd files, one such file, or a library, by the rules of libOpenCL(7).
fs::path registry() {
    const auto folder = path_from("OPENCL_VENDOR_PATH", usual_folder);
    auto chosen = path_from("OCL_ICD_VENDORS", folder);
    std::error_code ignored;
    if (chosen.extension() == ".icd" && !chosen.has_parent_path() &&
        fs::exists(folder / chosen, ignored))
        return folder / chosen;
    return chosen;
}

std::vector<fs::path> registered_drivers() {
    const auto place = registry();
    std::error_code error;
    if (!fs::is_directory(place, error)) {
        if (path_from("OCL_ICD_VENDORS", {}).empty()) return {};
        return {place};
    }
    std::vector<fs::path> files;
    for (fs::directory_iterator entry(place, error), end; !error && entry != end;
         entry.increment(error))
        if (entry->path().extension() == ".icd") files.push_back(entry->path());
    std::ranges::sort(files);
    return files;
}

/// Empty if the library loads. It stays loaded, since drivers do not survive being unmapped.
std::string loading_failure(const std::string& library) {
    if (dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL)) return {};
    const char* reason = dlerror();
    return reason ? reason : "unknown reason";
}

std::string problem_with(const fs::path& driver) {
    if (driver.extension() != ".icd") {
        const auto failure = loading_failure(driver);
        return failure.empty() ? failure : "OCL_ICD_VENDORS cannot be loaded: " + failure;
    }
    std::ifstream file(driver);
    if (!file) return message("{} cannot be read", driver.string());
    std::array<char, 4096> line{};
    file.getline(line.data(), line.size());
    const auto library = trimmed(line.data());
    if (library.empty()) return message("{} names no library", driver.string());
    const auto failure = loading_failure(library);
    if (failure.empty()) return {};
    return message("{} names a driver that cannot be loaded ({}): reinstall it or remove the file",
                   driver.string(), failure);
}

} // namespace

std::vector<std::string> driver_settings() {
    return {usual_folder, "$OCL_ICD_VENDORS/", "$OPENCL_VENDOR_PATH/",
            // Loaders, then software drivers, then those of NVIDIA, AMD, Intel and Mesa.
            "$OCL_ICD_", "$OPENCL_", "$POCL_", "$OCLGRIND_", "$CUDA_VISIBLE_DEVICES",
            "$CUDA_DEVICE_ORDER", "$GPU_", "$ROCR_", "$HSA_", "$HIP_VISIBLE_DEVICES", "$CL_CONFIG_",
            "$ZE_AFFINITY_MASK", "$NEOReadDebugKeys", "$RUSTICL_"};
}

std::vector<std::string> driver_problems(bool has_platforms) {
    const auto drivers = registered_drivers();
    std::vector<std::string> problems;
    if (drivers.empty() && !has_platforms)
        problems.push_back(message("no driver is registered in {}", registry().string()));
    for (const auto& driver : drivers) {
        auto problem = problem_with(driver);
        if (problem.empty() && !has_platforms)
            problem = message("the driver of {} offers no platform", driver.string());
        if (!problem.empty()) problems.push_back(std::move(problem));
    }
    return problems;
}

} // namespace quern::opencl
