#pragma once

#include <optional>
#include <sstream>
#include <string>

namespace stand_in {

/// What the stand-in compiler hands out in place of a cubin or PTX.
struct Image {
    int toolkit_version = 0;
    int architecture = 0;
    bool is_ptx = false;
    /// The shared library that holds the kernels.
    std::string library;

    std::string text() const {
        return "stand-in " + std::to_string(toolkit_version) + ' ' + std::to_string(architecture) +
               (is_ptx ? " 1 " : " 0 ") + library;
    }
    static std::optional<Image> parse(const char* text) {
        std::istringstream words(text);
        std::string mark;
        Image image;
        words >> mark >> image.toolkit_version >> image.architecture >> image.is_ptx >> std::ws;
        if (mark != "stand-in" || !std::getline(words, image.library)) return std::nullopt;
        return image;
    }
};

} // namespace stand_in
