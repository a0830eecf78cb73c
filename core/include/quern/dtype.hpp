#pragma once

#include <quern/error.hpp>

#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>

namespace quern {

/// An element type.
class DType {
public:
    constexpr DType() = default;
    constexpr DType(std::uint8_t code, std::uint8_t bits) : code_(code), bits_(bits) {}
    constexpr explicit DType(quern_dtype raw) : code_(raw.code), bits_(raw.bits) {}

    constexpr quern_dtype raw() const { return {code_, bits_, 1}; }
    /// Bytes in one element.
    constexpr std::size_t size() const { return bits_ / 8U; }
    constexpr bool is_complex() const { return code_ == QUERN_CODE_COMPLEX; }
    /// Real or complex floating point.
    constexpr bool is_inexact() const {
        return code_ == QUERN_CODE_FLOAT || code_ == QUERN_CODE_BFLOAT || is_complex();
    }
    /// The type of a complex number's parts; any other type itself.
    constexpr DType real() const {
        return is_complex() ? DType(QUERN_CODE_FLOAT, static_cast<std::uint8_t>(bits_ / 2)) : *this;
    }
    /// The gap between 1 and the next number; 0 for exact types.
    constexpr double epsilon() const {
        if (!is_inexact()) return 0;
        if (real().bits_ == 16) return code_ == QUERN_CODE_BFLOAT ? 0x1p-7 : 0x1p-10;
        return real().bits_ == 32 ? 0x1p-23 : 0x1p-52;
    }

    friend constexpr bool operator==(DType, DType) = default;

private:
    std::uint8_t code_ = QUERN_CODE_FLOAT;
    std::uint8_t bits_ = 64;
};

inline constexpr DType boolean{QUERN_CODE_BOOL, 8};
inline constexpr DType i8{QUERN_CODE_INT, 8}, i16{QUERN_CODE_INT, 16};
inline constexpr DType i32{QUERN_CODE_INT, 32}, i64{QUERN_CODE_INT, 64};
inline constexpr DType u8{QUERN_CODE_UINT, 8}, u16{QUERN_CODE_UINT, 16};
inline constexpr DType u32{QUERN_CODE_UINT, 32}, u64{QUERN_CODE_UINT, 64};
inline constexpr DType f16{QUERN_CODE_FLOAT, 16}, bf16{QUERN_CODE_BFLOAT, 16};
inline constexpr DType f32{QUERN_CODE_FLOAT, 32}, f64{QUERN_CODE_FLOAT, 64};
inline constexpr DType c64{QUERN_CODE_COMPLEX, 64}, c128{QUERN_CODE_COMPLEX, 128};
inline constexpr std::array all_dtypes{boolean, i8,  i16,  i32, i64, u8,  u16, u32,
                                       u64,     f16, bf16, f32, f64, c64, c128};

inline std::string to_string(DType dtype) {
    constexpr std::array<const char*, 6> prefixes{"i", "u", "f", "?", "bf", "c"};
    const auto raw = dtype.raw();
    if (raw.code == QUERN_CODE_BOOL) return "bool";
    return message("{}{}", raw.code < prefixes.size() ? prefixes[raw.code] : "?", raw.bits);
}

inline DType parse_dtype(std::string_view name) {
    for (const auto dtype : all_dtypes)
        if (to_string(dtype) == name) return dtype;
    throw InvalidArgument("'{}' is no data type. Types: {}", name, join(all_dtypes));
}

template <class T> inline constexpr bool is_complex_v = false;
template <class T> inline constexpr bool is_complex_v<std::complex<T>> = true;

/// A C++ type that a tensor can hold.
template <class T>
concept Element = std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double> ||
                  is_complex_v<T>;

template <Element T>
inline constexpr DType dtype_of{std::is_same_v<T, bool>       ? QUERN_CODE_BOOL
                                : is_complex_v<T>             ? QUERN_CODE_COMPLEX
                                : std::is_floating_point_v<T> ? QUERN_CODE_FLOAT
                                : std::is_signed_v<T>         ? QUERN_CODE_INT
                                                              : QUERN_CODE_UINT,
                                sizeof(T) * 8};

/// Calls `function(T{})` with the one of the types that `dtype` stands for.
template <class T, class... Others, class Function>
decltype(auto) visit_among(DType dtype, Function&& function) {
    if (dtype == dtype_of<T>) return function(T{});
    if constexpr (sizeof...(Others) > 0)
        return visit_among<Others...>(dtype, std::forward<Function>(function));
    else
        throw Unavailable("{} is not supported here", dtype);
}

template <class Function> decltype(auto) visit_real(DType dtype, Function&& function) {
    return visit_among<float, double>(dtype, std::forward<Function>(function));
}

template <class Function> decltype(auto) visit_inexact(DType dtype, Function&& function) {
    return visit_among<float, double, std::complex<float>, std::complex<double>>(
        dtype, std::forward<Function>(function));
}

/// Every type but the 16-bit floats, which have no C++ type.
template <class Function> decltype(auto) visit_element(DType dtype, Function&& function) {
    return visit_among<double, float, std::complex<double>, std::complex<float>, std::int64_t,
                       std::int32_t, std::int16_t, std::int8_t, std::uint64_t, std::uint32_t,
                       std::uint16_t, std::uint8_t, bool>(dtype, std::forward<Function>(function));
}

/// Converts as a C cast does, except that complex to real keeps the real part, and floating point
/// to integer saturates, with NaN giving 0.
template <class To, class From> To convert(From value) {
    if constexpr (is_complex_v<To> && is_complex_v<From>) {
        return To(value);
    } else if constexpr (is_complex_v<To>) {
        return To(static_cast<typename To::value_type>(value));
    } else if constexpr (std::is_same_v<To, bool>) {
        return value != From{};
    } else if constexpr (is_complex_v<From>) {
        return convert<To>(value.real());
    } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
        using Limits = std::numeric_limits<To>;
        if (value >= static_cast<From>(Limits::max())) return Limits::max();
        if (value <= static_cast<From>(Limits::min())) return Limits::min();
        return std::isnan(value) ? To{} : static_cast<To>(value);
    } else {
        return static_cast<To>(value);
    }
}

/// Reads one element of type `dtype` from host memory, as a T.
template <class T> T load_as(const void* address, DType dtype) {
    return visit_element(dtype, [&](auto stored) {
        std::memcpy(&stored, address, sizeof stored);
        return convert<T>(stored);
    });
}

} // namespace quern
