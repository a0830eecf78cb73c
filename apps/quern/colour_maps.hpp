// Colours for the shares from 0 to 1 of a scale. Their lightness changes evenly.
#pragma once

#include <array>
#include <cmath>
#include <span>

namespace quern::command {

/// Red, green and blue, from 0 to 255.
using Colour = std::array<double, 3>;

inline Colour mixed(const Colour& from, const Colour& to, double share) {
    return {from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1]),
            from[2] + share * (to[2] - from[2])};
}

/// What lies beyond an end takes that end's colour.
inline Colour colour_between(std::span<const Colour> stops, double share) {
    const auto last = static_cast<double>(stops.size() - 1);
    const double place = last * std::fmin(std::fmax(share, 0), 1);
    const double below = std::fmin(std::floor(place), last - 1);
    const auto index = static_cast<std::size_t>(below);
    return mixed(stops[index], stops[index + 1], place - below);
}

/// From night blue through purple and orange to cream, ever lighter.
inline Colour magnitude_colour(double share) {
    static constexpr auto stops = std::to_array<Colour>({{6, 6, 24},
                                                         {48, 22, 104},
                                                         {136, 40, 126},
                                                         {218, 78, 96},
                                                         {252, 160, 88},
                                                         {255, 250, 208}});
    return colour_between(stops, share);
}

/// From blue through white to red, equally light on both sides of the middle.
inline Colour signed_colour(double share) {
    static constexpr auto stops = std::to_array<Colour>({{15, 67, 132},
                                                         {33, 112, 181},
                                                         {95, 158, 210},
                                                         {167, 203, 229},
                                                         {246, 246, 246},
                                                         {237, 188, 163},
                                                         {220, 129, 95},
                                                         {191, 66, 54},
                                                         {133, 25, 38}});
    return colour_between(stops, share);
}

} // namespace quern::command
