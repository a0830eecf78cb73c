#include "nbody/generators/galaxy_model.hpp"

#include "nbody/vectors.hpp"

namespace quern::nbody {
namespace {

using std::numbers::pi;

constexpr double disc_scale = 0.25;
constexpr double disc_edge = 7 * disc_scale;
/// The density falls with sech²(z / thickness).
constexpr double disc_thickness = 0.05;
constexpr double toomre_q = 1.5;
constexpr double halo_scale = 0.5;
constexpr double halo_edge = 10 * halo_scale;

constexpr int profile_points = 160;
constexpr double innermost_radius = 1e-3;
const double profile_step = std::log(halo_edge / innermost_radius) / (profile_points - 1);

double profile_radius(double point) { return innermost_radius * std::exp(point * profile_step); }

double profile_at(const std::vector<double>& profile, double radius) {
    const double point = std::log(std::max(radius / innermost_radius, 1.0)) / profile_step;
    const int below = std::min(static_cast<int>(point), profile_points - 2);
    return std::lerp(profile[below], profile[below + 1], point - below);
}

/// Shares of the mass that the disc and the halo would have without an edge.
double disc_share(double radius) {
    return 1 - (1 + radius / disc_scale) * std::exp(-radius / disc_scale);
}
double halo_share(double radius) { return std::pow(radius / (radius + halo_scale), 2); }

double disc_mass_within(double radius) {
    return GalaxyModel::disc_mass * disc_share(std::min(radius, disc_edge)) / disc_share(disc_edge);
}
double halo_mass_within(double radius) {
    return (1 - GalaxyModel::disc_mass) * halo_share(radius) / halo_share(halo_edge);
}

double surface_density(double radius) {
    return GalaxyModel::disc_mass / disc_share(disc_edge) * std::exp(-radius / disc_scale) /
           (2 * pi * disc_scale * disc_scale);
}

double arithmetic_geometric_mean(double a, double b) {
    for (int i = 0; i < 6; ++i) std::tie(a, b) = std::pair((a + b) / 2, std::sqrt(a * b));
    return a;
}

double arithmetic_mean(double a, double b) { return (a + b) / 2; }

/// The softened potential at the profile's radii, and two more at each end, of thin layers. A
/// layer's is -m over a mean of its nearest and furthest distance: the arithmetic one for a shell,
/// and Gauss's for a ring.
class LayeredPotential {
public:
    LayeredPotential(double (*mass_within)(double), double (*mean)(double, double),
                     double softening) {
        constexpr int layers = 2 * profile_points;
        for (int layer = 0; layer < layers - 1; ++layer) {
            const double inner = layer == 0 ? 0 : profile_radius((layer - 1) / 2.0);
            const double outer = profile_radius(layer / 2.0);
            const double mass = mass_within(outer) - mass_within(inner);
            const double middle = (inner + outer) / 2;
            for (int point = -2; point < profile_points + 2; ++point) {
                const double radius = profile_radius(point);
                values_[point + 2] -= mass / mean(std::hypot(radius + middle, softening),
                                                  std::hypot(radius - middle, softening));
            }
        }
    }

    double at(int point) const { return values_[point + 2]; }
    double circular_speed_squared(int point) const {
        return (at(point + 1) - at(point - 1)) / (2 * profile_step);
    }

private:
    std::array<double, profile_points + 4> values_{};
};

} // namespace

GalaxyModel::GalaxyModel(double softening) {
    tabulate_disc(softening);
    tabulate_halo(softening);
}

void GalaxyModel::tabulate_disc(double softening) {
    const LayeredPotential halo(halo_mass_within, arithmetic_mean, softening);
    // The thickness weakens the pull within the plane as a softening does.
    const LayeredPotential rings(disc_mass_within, arithmetic_geometric_mean,
                                 std::hypot(softening, disc_thickness));
    const auto speed_squared = [&](int point) {
        return halo.circular_speed_squared(point) + rings.circular_speed_squared(point);
    };
    Profile halo_frequency_squared;
    for (int point = 0; point < profile_points; ++point)
        halo_frequency_squared.push_back(halo.circular_speed_squared(point) /
                                         std::pow(profile_radius(point), 2));

    Profile pressure;
    for (int point = 0; point < profile_points; ++point) {
        const double radius = profile_radius(point);
        const double density = surface_density(radius);
        const double slope =
            (speed_squared(point + 1) - speed_squared(point - 1)) / (2 * profile_step);
        const double epicycle = std::sqrt(slope + 2 * speed_squared(point)) / radius;
        // The vertical virial theorem, with the disc's own pull and the halo's.
        const double own = pi * density * disc_thickness * disc_thickness /
                           std::hypot(disc_thickness, 0.8 * softening);
        const double from_halo =
            std::pow(pi * disc_thickness, 2) / 12 *
            profile_at(halo_frequency_squared, std::hypot(radius, disc_thickness));
        const double vertical = std::sqrt(own + from_halo);
        const double radial = std::max(toomre_q * 3.36 * density / epicycle, vertical);
        vertical_dispersion_.push_back(vertical);
        radial_dispersion_.push_back(radial);
        azimuthal_dispersion_.push_back(radial * epicycle * radius /
                                        (2 * std::sqrt(speed_squared(point))));
        pressure.push_back(density * radial * radial);
    }
    // The asymmetric drift.
    for (int point = 0; point < profile_points; ++point) {
        const int inner = std::max(point - 1, 0);
        const int outer = std::min(point + 1, profile_points - 1);
        const double slope =
            std::log(pressure[outer] / pressure[inner]) / ((outer - inner) * profile_step);
        const double squared = speed_squared(point) +
                               std::pow(radial_dispersion_[point], 2) * (1 + slope) -
                               std::pow(azimuthal_dispersion_[point], 2);
        rotation_speed_.push_back(std::sqrt(std::max(squared, 0.0)));
    }
}

void GalaxyModel::tabulate_halo(double softening) {
    // The halo feels the disc as if that were round.
    const LayeredPotential all(
        [](double radius) { return halo_mass_within(radius) + disc_mass_within(radius); },
        arithmetic_mean, softening);
    halo_dispersion_.resize(profile_points);
    escape_speed_.resize(profile_points);
    double pressure = 0;
    for (int point = profile_points; point-- > 0;) {
        const double radius = profile_radius(point);
        const double density = 1 / (radius * std::pow(radius + halo_scale, 3));
        const double weight = density * all.circular_speed_squared(point) * profile_step;
        halo_dispersion_[point] = std::sqrt((pressure + weight / 2) / density);
        escape_speed_[point] = std::sqrt(-2 * all.at(point));
        pressure += weight;
    }
}

Body GalaxyModel::disc_body(std::mt19937_64& engine) const {
    // R·exp(-R) is the distribution of the sum of two exponential variables.
    double radius = 0;
    do {
        radius = -disc_scale * std::log(1 - uniform(engine));
        radius -= disc_scale * std::log(1 - uniform(engine));
    } while (radius > disc_edge);
    const double angle = 2 * pi * uniform(engine);
    const double height = disc_thickness * std::atanh(0.9999 * (2 * uniform(engine) - 1));
    const double outwards = profile_at(radial_dispersion_, radius) * gaussian(engine);
    const double along = profile_at(rotation_speed_, radius) +
                         profile_at(azimuthal_dispersion_, radius) * gaussian(engine);
    const double upwards = profile_at(vertical_dispersion_, radius) * gaussian(engine);
    const double c = std::cos(angle);
    const double s = std::sin(angle);
    return {.position = {radius * c, radius * s, height},
            .velocity = {outwards * c - along * s, outwards * s + along * c, upwards}};
}

Body GalaxyModel::halo_body(std::mt19937_64& engine) const {
    const double root = std::sqrt(halo_share(halo_edge) * uniform(engine));
    const double radius = halo_scale * root / (1 - root);
    Body body;
    point_on_sphere(radius, engine, body.position.data());
    const double dispersion = profile_at(halo_dispersion_, radius);
    auto& v = body.velocity;
    do {
        for (auto& component : v) component = dispersion * gaussian(engine);
    } while (safe_length(v) > 0.95 * profile_at(escape_speed_, radius));
    return body;
}

} // namespace quern::nbody
