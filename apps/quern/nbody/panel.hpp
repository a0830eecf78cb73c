#pragma once

#include "ticks.hpp"

#include <string>

namespace quern::command {

/// One pair of axes of a picture that has several.
struct Panel {
    double left = 0;
    double top = 0;
    double width = 0;
    double height = 0;
    AxisRange across{};
    AxisRange upwards{};

    double bottom() const { return top + height; }
    double x(double value) const { return left + width * across.share(value); }
    double y(double value) const { return bottom() - height * upwards.share(value); }

    /// Each of these gives the numbers and the name of an axis, and a line of the grid or a mark
    /// for each number.
    std::string drawn_across(std::string_view name, bool with_grid) const;
    std::string drawn_upwards(std::string_view name, bool with_grid) const;
    std::string drawn_name_upwards(std::string_view name) const;
    std::string drawn_border() const;
};

/// Such as "1e-6" or "1".
std::string power_of_ten_text(int power);

} // namespace quern::command
