#pragma once

#include "cpu/highway/kernels.hpp"
#include "cpu/highway/strided.hpp"

#include <optional>

namespace quern::highway {

/// Units of 2^length and 2^mass. Changing to them is exact.
struct Units {
    int length = 0;
    int mass = 0;
};

template <class T> std::size_t group_count(std::size_t body_count) {
    return (body_count + Line<T>::width - 1) / Line<T>::width;
}

/// Fills the last group with massless bodies at the first one's place.
template <class T>
void pack(const Strided<const T>& positions, const Strided<const T>& masses, std::size_t count,
          std::span<BodyGroup<T>> groups) {
    std::size_t body = 0;
    for (auto& group : groups) {
        for (std::size_t lane = 0; lane < Line<T>::width; ++lane, ++body) {
            const auto place = body < count ? body : 0;
            group.position[0].of[lane] = positions(place, 0);
            group.position[1].of[lane] = positions(place, 1);
            group.position[2].of[lane] = positions(place, 2);
            group.mass.of[lane] = body < count ? masses(body) : 0;
        }
    }
}

template <class T> bool have_one_mass(const BodyGroup<T>* groups, std::size_t count) {
    for (std::size_t i = 1; i < count; ++i)
        if (groups[i / Line<T>::width].mass.of[i % Line<T>::width] != groups->mass.of[0])
            return false;
    return true;
}

/// Brings the largest distance and mass near 1, as the pair kernels need, so that nothing in them
/// underflows. Empty, with nothing changed, if no units can do that.
template <class T>
std::optional<Units> normalise(const Kernels<T>& kernels, std::span<BodyGroup<T>> groups,
                               std::size_t count, double softening) {
    const auto ranges = kernels.measure(groups.data(), groups.size());
    double extent = softening;
    for (int axis = 0; axis < 3; ++axis)
        extent = std::max(extent, double{ranges.highest[axis]} - ranges.lowest[axis]);
    if (!std::isfinite(extent) || !std::isfinite(ranges.heaviest)) return std::nullopt;
    Units units;
    std::frexp(extent, &units.length);
    std::frexp(ranges.heaviest, &units.mass);
    const T length_factor = std::ldexp(T{1}, -units.length);
    const T mass_factor = std::ldexp(T{1}, -units.mass);
    if (!std::isnormal(length_factor) || !std::isnormal(mass_factor) ||
        ranges.lightest * mass_factor < 1024 * std::numeric_limits<T>::min())
        return std::nullopt;
    kernels.rescale(groups.data(), groups.size(), length_factor, mass_factor);

    // The filling moves out of the way: on top of a body it would spoil that body's sum.
    for (auto lane = (count - 1) % Line<T>::width + 1; lane < Line<T>::width; ++lane)
        for (int axis = 0; axis < 3; ++axis)
            groups.back().position[axis].of[lane] = ranges.highest[axis] * length_factor + 1;
    return units;
}

} // namespace quern::highway
