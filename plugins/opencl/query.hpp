// Reads what clGetDeviceInfo and its kin tell. `subject` is their arguments before the size.
#pragma once

#include "opencl/status.hpp"

namespace quern::opencl {

template <class T, class Getter, class... Subject> T query(Getter get, Subject... subject) {
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle.
    check(get(subject..., sizeof(T), &value, nullptr), "a query to the OpenCL driver");
    return value;
}

inline std::string trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return std::string(text.substr(first, text.find_last_not_of(blanks) + 1 - first));
}

template <class Getter, class... Subject> std::string query_text(Getter get, Subject... subject) {
    std::size_t size = 0;
    check(get(subject..., 0, nullptr, &size), "a query to the OpenCL driver");
    std::string text(size + 1, '\0');
    check(get(subject..., text.size(), text.data(), nullptr), "a query to the OpenCL driver");
    return trimmed(text.c_str());
}

} // namespace quern::opencl
