// Round numbers along the axes of plots and pictures.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace quern::command {

/// Values along an axis. `high` is above `low`.
struct AxisRange {
    double low = 0;
    double high = 1;

    double share(double value) const { return (value - low) / (high - low); }
};

/// 1, 2 or 5 times a power of ten, that cuts the span into at most so many parts.
inline double tick_spacing(double span, double parts) {
    const double power = std::pow(10, std::floor(std::log10(span / parts)));
    for (const double digit : {1, 2, 5})
        if (digit * power * parts >= span) return digit * power;
    return 10 * power;
}

struct Tick {
    double value;
    std::string label;
};

inline std::vector<Tick> ticks_of(const AxisRange& range, double parts) {
    const double spacing = tick_spacing(range.high - range.low, parts);
    const double first = std::ceil(range.low / spacing - 1e-9);
    const double largest = std::max(std::abs(range.low), std::abs(range.high));
    if (!std::isfinite(largest / spacing)) return {};
    const int digits = std::clamp(static_cast<int>(std::log10(largest / spacing)) + 2, 6, 17);
    std::vector<Tick> ticks;
    for (int i = 0; i <= parts && range.share((first + i) * spacing) < 1 + 1e-9; ++i) {
        const double value = (first + i) * spacing;
        auto label = fmt::format("{:.{}g}", value, digits);
        for (const std::string_view needless : {"e+0", "e+"})
            if (const auto at = label.find(needless); at != std::string::npos)
                label.replace(at, needless.size(), "e");
        ticks.push_back({value, label});
    }
    return ticks;
}

} // namespace quern::command
