#pragma once

#include <quern/operand.hpp>

namespace quern::highway {

/// A number or a row of numbers for each body, in any layout.
template <class T> struct Strided {
    T* first = nullptr;
    Index body_stride = 0;
    Index part_stride = 0;

    static Strided of(Operand operand) {
        return {operand.data<T>(), operand.stride(0), operand.rank() == 2 ? operand.stride(1) : 0};
    }

    T& operator()(std::size_t body, std::size_t part = 0) const {
        return first[static_cast<Index>(body) * body_stride +
                     static_cast<Index>(part) * part_stride];
    }
};

} // namespace quern::highway
