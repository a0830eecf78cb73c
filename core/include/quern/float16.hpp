// f16 and bf16 on the host, where C++ has no types for them.
#pragma once

#include <quern/dtype.hpp>

#include <bit>
#include <cmath>

namespace quern {

constexpr bool is_float16(DType dtype) { return dtype == f16 || dtype == bf16; }

/// The value that these bits have as an f16 or a bf16.
inline float from_float16(std::uint16_t bits, DType dtype) {
    if (dtype == bf16) return std::bit_cast<float>(std::uint32_t{bits} << 16U);
    const int exponent = (bits >> 10) & 0x1F;
    const int fraction = bits & 0x3FF;
    float size = exponent > 0 ? std::bit_cast<float>((exponent + 127 - 15) << 23 | fraction << 13)
                              : static_cast<float>(fraction) * 0x1p-24F;
    if (exponent == 0x1F) size = fraction == 0 ? HUGE_VALF : std::nanf("");
    return bits & 0x8000 ? -size : size;
}

/// The bits of the nearest f16 or bf16. A tie goes to the even one.
inline std::uint16_t to_float16(double value, DType dtype) {
    const int digits = dtype == bf16 ? 7 : 10;
    const int bias = dtype == bf16 ? 127 : 15;
    int bits = (2 * bias + 1) << digits;
    if (std::isnan(value)) {
        bits = 0x7FFF;
    } else if (const int exponent = std::max(std::ilogb(value), 1 - bias); exponent <= bias) {
        // The leading 1 carries into the exponent, and so does rounding up.
        bits = ((exponent + bias - 1) << digits) +
               static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), digits - exponent)));
    }
    return static_cast<std::uint16_t>(std::signbit(value) ? bits | 0x8000 : bits);
}

/// `load_as`, for these two types as well.
template <class T> T load_any_as(const void* address, DType dtype) {
    return is_float16(dtype) ? convert<T>(from_float16(load_as<std::uint16_t>(address, u16), dtype))
                             : load_as<T>(address, dtype);
}

} // namespace quern
