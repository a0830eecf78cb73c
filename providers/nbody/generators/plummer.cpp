// The sampling of Aarseth, Hénon and Wielen (1974), Astronomy and Astrophysics 37, 183.
#include "nbody/generators/sampling.hpp"

#include <quern/nbody/generators.hpp>
#include <quern/runtime.hpp>

namespace quern::nbody {
namespace {

/// A speed as a fraction of the escape speed, by rejection from q²(1 - q²)^(7/2), which is below
/// 0.1.
double speed_fraction(std::mt19937_64& engine) {
    while (true) {
        const double q = uniform(engine);
        if (0.1 * uniform(engine) < q * q * std::pow(1 - q * q, 3.5)) return q;
    }
}

void subtract_mean(double* vectors, Index count) {
    for (Index axis = 0; axis < 3; ++axis) {
        double sum = 0;
        for (Index i = 0; i < count; ++i) sum += vectors[3 * i + axis];
        for (Index i = 0; i < count; ++i) vectors[3 * i + axis] -= sum / static_cast<double>(count);
    }
}

} // namespace

Bodies plummer(Index count, std::uint64_t seed, const Device& device) {
    if (count < 1) throw InvalidArgument("a Plummer sphere needs at least one body, not {}", count);
    // The outermost thousandth of the mass is left out: one far body would shift the centre.
    constexpr double enclosed_mass = 0.999;
    constexpr double scale = 3 * std::numbers::pi / 16;
    const auto host = device.runtime().host();
    const auto positions = Tensor::empty({count, 3}, f64, host);
    const auto velocities = Tensor::empty({count, 3}, f64, host);
    auto* x = positions.data<double>();
    auto* v = velocities.data<double>();
    std::mt19937_64 engine(seed);
    for (Index i = 0; i < count; ++i) {
        const double mass = enclosed_mass * (1 - uniform(engine));
        const double radius = 1 / std::sqrt(std::pow(mass, -2.0 / 3) - 1);
        const double escape = std::numbers::sqrt2 * std::pow(1 + radius * radius, -0.25);
        point_on_sphere(radius * scale, engine, x + 3 * i);
        const double speed = speed_fraction(engine) * escape / std::sqrt(scale);
        point_on_sphere(speed, engine, v + 3 * i);
    }
    subtract_mean(x, count);
    subtract_mean(v, count);
    return {full({count}, 1 / static_cast<double>(count), f64, device), positions.to_device(device),
            velocities.to_device(device)};
}

} // namespace quern::nbody
