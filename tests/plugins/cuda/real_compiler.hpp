// NVIDIA's own compiler, which needs no GPU.
#pragma once

#include "cuda/compiler.hpp"

#include <catch2/catch.hpp>
#include <cstring>
#include <elf.h>
#include <filesystem>

namespace quern::testing {

inline const bool has_nvrtc = std::filesystem::exists(REAL_NVRTC);

inline cuda::Compiler real_compiler() {
    return cuda::Compiler({"NVRTC", {REAL_NVRTC}, "install it"});
}

/// For sm_80 and sm_90.
inline std::vector<std::string> require_cubins(const std::string& source,
                                               const std::string& entry) {
    std::vector<std::string> cubins;
    for (const int architecture : {80, 90}) {
        CAPTURE(entry, architecture);
        const auto& cubin =
            cubins.emplace_back(real_compiler().compile(source, entry, architecture));
        CHECK(cubin.substr(1, 3) == "ELF");
        const bool has_entry = cubin.find(".text." + entry) != std::string::npos;
        CHECK(has_entry);
    }
    return cubins;
}

/// The bytes of stack that a cubin's one kernel takes, which is where registers spill to. The
/// section .nv.info is a list of (format, attribute, size) and then that many bytes if the format
/// is 4. Attribute 0x11 holds a symbol and the size of its frame.
inline std::uint32_t stack_bytes(const std::string& cubin) {
    const auto read = [&]<class T>(std::size_t at, T value) {
        std::memcpy(&value, cubin.data() + at, sizeof value);
        return value;
    };
    const auto header = read(0, Elf64_Ehdr{});
    const auto section = [&](std::size_t i) {
        return read(header.e_shoff + i * header.e_shentsize, Elf64_Shdr{});
    };
    for (std::size_t i = 0; i < header.e_shnum; ++i) {
        const auto info = section(i);
        if (&cubin[section(header.e_shstrndx).sh_offset + info.sh_name] != std::string(".nv.info"))
            continue;
        for (auto at = info.sh_offset; at < info.sh_offset + info.sh_size;
             at += 4 + (cubin[at] == 4 ? read(at + 2, std::uint16_t{}) : 0))
            if (cubin[at + 1] == 0x11) return read(at + 8, std::uint32_t{});
    }
    throw InternalError("the cubin does not tell the size of its stack");
}

inline void check_no_spills(const std::string& source, const std::string& entry) {
    for (const auto& cubin : require_cubins(source, entry)) CHECK(stack_bytes(cubin) == 0);
}

} // namespace quern::testing
