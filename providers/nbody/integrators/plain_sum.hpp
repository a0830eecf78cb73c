// The gravity of a few bodies: each pair once, in double, and for two targets at a time, since the
// roots and divisions take most of the time.
#pragma once

#include <quern/shape.hpp>

#include <cmath>
#include <span>

namespace quern::nbody::integrators {

using TwoDoubles [[gnu::vector_size(16)]] = double;

struct PlainSum {

    static constexpr Index most_sources = 24;

    /// The bodies with mass, then the others.
    std::span<const std::uint32_t> order;
    Index sources;
    /// G times each mass.
    const double* pulls;
    double softening;

    /// A body is at the sum of its rows in the `parts`, which are subtracted one by one.
    template <class T, std::size_t N> void operator()(std::array<const T*, N> parts, T* a) const {
        struct Vectors {
            TwoDoubles x, y, z;
        };
        const auto rows = [](const T* x, Index i, Index j) {
            return Vectors{TwoDoubles{x[3 * i], x[3 * j]}, TwoDoubles{x[3 * i + 1], x[3 * j + 1]},
                           TwoDoubles{x[3 * i + 2], x[3 * j + 2]}};
        };
        const Index count = std::ssize(order);
        Vectors reactions[most_sources + 1];
        for (Index p = 0; p < count; p += 2) {
            const bool is_alone = p + 1 == count;
            const Index first = order[p], second = order[is_alone ? p : p + 1];
            const TwoDoubles own{pulls[first], is_alone ? 0 : pulls[second]};
            const auto here = rows(parts[0], first, second);
            const auto rest = rows(parts[N - 1], first, second);
            if (p < sources) reactions[p] = reactions[p + 1] = Vectors{};
            Vectors sum{};
            // The last source may be the first target, which adds nothing to itself.
            for (Index q = 0; q < std::min(p + 1, sources); ++q) {
                const Index j = order[q];
                const auto from = [j](const T* x, const Vectors& at) {
                    return Vectors{double{x[3 * j]} - at.x, double{x[3 * j + 1]} - at.y,
                                   double{x[3 * j + 2]} - at.z};
                };
                auto d = from(parts[0], here);
                if constexpr (N == 2) {
                    const auto more = from(parts[1], rest);
                    d = {d.x + more.x, d.y + more.y, d.z + more.z};
                }
                const TwoDoubles cube = inverse_cube(d.x * d.x + d.y * d.y + d.z * d.z);
                const auto add = [&d](Vectors& to, const TwoDoubles& factor) {
                    to = {to.x + factor * d.x, to.y + factor * d.y, to.z + factor * d.z};
                };
                add(sum, pulls[j] * cube);
                add(reactions[q], own * cube);
            }
            const auto store = [&](Index i, int lane) {
                a[3 * i] = static_cast<T>(sum.x[lane]);
                a[3 * i + 1] = static_cast<T>(sum.y[lane]);
                a[3 * i + 2] = static_cast<T>(sum.z[lane]);
            };
            store(second, 1);
            store(first, 0);
        }
        for (Index q = 0; q < sources; ++q) {
            T* row = a + 3 * Index{order[q]};
            const auto& [x, y, z] = reactions[q];
            row[0] = static_cast<T>(row[0] - (x[0] + x[1]));
            row[1] = static_cast<T>(row[1] - (y[0] + y[1]));
            row[2] = static_cast<T>(row[2] - (z[0] + z[1]));
        }
    }

private:
    TwoDoubles inverse_cube(const TwoDoubles& square) const {
        const TwoDoubles soft = square + softening * softening;
        const TwoDoubles cube = 1 / (soft * TwoDoubles{std::sqrt(soft[0]), std::sqrt(soft[1])});
        return square == 0 ? TwoDoubles{} : cube;
    }
};

} // namespace quern::nbody::integrators
