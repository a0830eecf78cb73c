// What the contracts ask of their inputs. Each throws InvalidArgument.
#pragma once

#include "nbody/arguments.hpp"

#include <quern/request.hpp>

namespace quern::nbody {

/// The n of an input that must be n x 3.
inline Index checked_rows(Operand vectors, std::string_view name) {
    const Shape shape = vectors.shape();
    if (shape.size() != 2 || shape[1] != 3)
        throw InvalidArgument("the {} must be n x 3, not {}", name, shape);
    return shape[0];
}

inline void check_one_each(Index count, Operand numbers, std::string_view name) {
    if (const Shape shape = numbers.shape(); shape != Shape{count})
        throw InvalidArgument("{} positions need a vector of {} {}, not {}", count, count, name,
                              shape);
}

inline void check_row_each(Index count, Operand vectors, std::string_view name) {
    if (const Shape shape = vectors.shape(); shape != Shape{count, 3})
        throw InvalidArgument("the {} must be {} x 3, not {}", name, count, shape);
}

inline void check_gravity_attributes(const Request& request) {
    require_finite(request.attribute<double>("G"), "G");
    require_size(request.attribute<double>("softening"), "the softening");
}

} // namespace quern::nbody
