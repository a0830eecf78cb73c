// How each element type lies in memory.
#pragma once

#include <quern/kernel/maths.hpp>

namespace quern::kernel {

/// f16 and bf16, for buffers and arrays. They are loaded as float, and rounded to nearest when
/// stored.
struct half {};
struct bfloat {};

namespace detail {

/// `Value` is what a kernel sees, `dtype` what a tensor has, and `word` what the IR's memory holds.
template <class T> struct Stored {
    using Value = T;
    static constexpr DType dtype = dtype_of<T>;
    static constexpr DType word = std::is_same_v<T, bool> ? u8 : dtype.real();
    static Node decode(Node node) { return converted(node, dtype.real()); }
    static Node encode(Node node) { return converted(node, word); }
};

template <> struct Stored<Int> {
    using Value = index_type;
    static constexpr DType word = ir::index_dtype;
    static Node decode(Node node) { return node; }
    static Node encode(Node node) { return node; }
};

template <> struct Stored<half> {
    using Value = float;
    static constexpr DType dtype = f16;
    static constexpr DType word = u16;
    static Node decode(Node node) { return lanewise(QUERN_OP_FROM_HALF, f32, {node}); }
    static Node encode(Node node) { return lanewise(QUERN_OP_TO_HALF, u16, {node}); }
};

template <> struct Stored<bfloat> {
    using Value = float;
    static constexpr DType dtype = bf16;
    static constexpr DType word = u16;
    static Node decode(Node node) {
        return kernel::bit_cast<float>(cast<std::uint32_t>(traced<std::uint16_t, true>(node)) << 16)
            .node();
    }
    static Node encode(Node node) {
        const auto x = traced<float, true>(node);
        const auto bits = kernel::bit_cast<std::uint32_t>(x);
        const auto to_even = bits + 0x7fff + (bits >> 16 & 1);
        return cast<std::uint16_t>(select(isnan(x), bits | 0x400000, to_even) >> 16).node();
    }
};

} // namespace detail
} // namespace quern::kernel
