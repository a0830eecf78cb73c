#pragma once

#include <quern/call.hpp>
#include <quern/float16.hpp>

namespace quern::dense {

/// `Call::scalar` for operations whose scalars may be f16 or bf16.
template <class T> T scalar_input(const Call& call, std::size_t index, T otherwise) {
    const auto given = call.input(index);
    if (!given.is_present() || !is_float16(given.dtype())) return call.scalar<T>(index, otherwise);
    std::uint16_t bits = 0;
    if (given.is_on_host())
        bits = *given.data<std::uint16_t>();
    else
        call.context().download(call.queue(), &bits, given.memory(), given.byte_offset(),
                                sizeof bits);
    return convert<T>(from_float16(bits, given.dtype()));
}

} // namespace quern::dense
