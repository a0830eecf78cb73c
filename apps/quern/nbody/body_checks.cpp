#include "nbody/body_checks.hpp"

#include "text_table.hpp"

#include <numeric>

namespace quern::command::gravity {

void require_in_range(const formats::BodiesFile& file, const nbody::Gravity& gravity, DType dtype) {
    const auto range = visit_real(dtype, []<class T>(T) {
        return std::array<double, 2>{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
    });
    const auto refuse = [&](const std::string& place, std::string_view what, double value) {
        throw InvalidArgument(
            "{}: {} {} is outside what {} can compute with. Use units nearer to 1{}", place, what,
            value, dtype, dtype == f32 ? ", or --precision f64" : "");
    };
    const auto is_held = [&](double value) {
        return value == 0 || (std::abs(value) >= range[0] && std::abs(value) <= range[1]);
    };
    if (!is_held(gravity.G)) refuse("--G", "the value", gravity.G);
    if (gravity.softening != 0 &&
        (gravity.softening < std::sqrt(range[0]) || gravity.softening > std::sqrt(range[1]) / 2))
        refuse("--softening", "the length", gravity.softening);

    const auto masses = file.bodies.masses.to_vector<double>();
    const auto x = file.bodies.positions.to_vector<double>();
    const auto v = file.bodies.velocities.to_vector<double>();
    // A distance squared is three squares of up to twice a coordinate, and the softening's.
    const double longest = std::sqrt(range[1]) / 4;
    double extent = 0;
    for (Index i = 0; i < 3 * file.bodies.count(); ++i) {
        const auto body = i / 3;
        if (!is_held(masses[body])) refuse(file.place(body), "the mass", masses[body]);
        if (std::abs(x[i]) > longest) refuse(file.place(body), "the coordinate", x[i]);
        if (std::abs(v[i]) > longest) refuse(file.place(body), "the velocity", v[i]);
        extent = std::max(extent, std::abs(x[i] - x[i % 3]));
    }
    if (extent > 0 && extent < std::sqrt(range[0]) && gravity.softening == 0)
        refuse(file.source, "the bodies' greatest distance", extent);
}

std::optional<std::string> coincidence_warning(const formats::BodiesFile& file,
                                               const nbody::Gravity& gravity) {
    if (gravity.softening != 0) return std::nullopt;
    const auto masses = file.bodies.masses.to_vector<double>();
    const auto x = file.bodies.positions.to_vector<double>();
    const auto point = [&](Index i) { return std::array{x[3 * i], x[3 * i + 1], x[3 * i + 2]}; };
    std::vector<Index> order(masses.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index i) { return std::pair(point(i), i); });
    const auto pair = std::ranges::adjacent_find(order, [&](Index a, Index b) {
        return point(a) == point(b) && (masses[a] > 0 || masses[b] > 0);
    });
    if (pair == order.end()) return std::nullopt;
    return message("{} ({}) and {} ({}) are at one point in {}. They do not attract each "
                   "other there, but will without bound once they part: merge them, or give "
                   "--softening",
                   printable(file.name(pair[0])), file.place(pair[0]),
                   printable(file.name(pair[1])), file.place(pair[1]),
                   file.bodies.positions.dtype());
}

} // namespace quern::command::gravity
