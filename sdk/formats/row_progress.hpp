#pragma once

#include <quern/control.hpp>

namespace quern::formats {

/// Reports about every 65,536 cells.
inline void report_row(const Control& control, std::size_t row, std::size_t rows,
                       std::size_t columns) {
    if (row % (1 + (1U << 16) / (columns + 1)) == 0)
        control.report(static_cast<double>(row) / static_cast<double>(rows));
}

} // namespace quern::formats
