#include "nbody/generators/galaxy_model.hpp"
#include "nbody/vectors.hpp"

#include <quern/nbody/elements.hpp>
#include <quern/nbody/generators.hpp>
#include <quern/runtime.hpp>

namespace quern::nbody {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// The limit keeps the count of bytes in range.
std::vector<Body> room_for_galaxies(Index count) {
    if (count < 1) throw InvalidArgument("a galaxy needs at least one body, not {}", count);
    try {
        return std::vector<Body>(static_cast<std::size_t>(std::min(count, Index{1} << 50)));
    } catch (const std::bad_alloc&) {
        throw OutOfMemory("{} bodies need {}, which the host does not have", count,
                          bytes_text(static_cast<double>(count) * sizeof(Body)));
    }
}

/// Makes the mass 1, and puts its centre at rest at the origin.
void normalise_galaxy(std::span<Body> bodies) {
    Body centre;
    for (const auto& body : bodies) {
        centre.mass += body.mass;
        centre = shifted(centre, body.mass, body);
    }
    for (auto& body : bodies) {
        body = shifted(body, -1 / centre.mass, centre);
        body.mass /= centre.mass;
    }
}

void sample_galaxy(std::span<Body> bodies, const GalaxyModel& model, std::mt19937_64& engine) {
    const auto in_disc = bodies.first((bodies.size() + 1) / 2);
    const auto in_halo = bodies.subspan(in_disc.size());
    for (auto& body : in_disc) {
        body = model.disc_body(engine);
        body.mass = GalaxyModel::disc_mass / static_cast<double>(in_disc.size());
    }
    // In opposite pairs, or the few far bodies would draw its centre of mass away from the disc's.
    for (std::size_t i = 0; i < in_halo.size(); ++i) {
        if (i % 2 == 0)
            in_halo[i] = model.halo_body(engine);
        else
            in_halo[i] = shifted(in_halo[i], -1, in_halo[i - 1]);
        in_halo[i].mass = (1 - GalaxyModel::disc_mass) / static_cast<double>(in_halo.size());
    }
    normalise_galaxy(bodies);
}

/// From the axis `from` towards the next one.
void turn_all(std::span<Body> bodies, std::size_t from, double angle) {
    const double c = std::cos(angle);
    const double s = std::sin(angle);
    for (auto& body : bodies)
        for (auto* vector : {&body.position, &body.velocity}) {
            auto& a = (*vector)[from];
            auto& b = (*vector)[from + 1];
            std::tie(a, b) = std::pair(c * a - s * b, s * a + c * b);
        }
}

/// The second galaxy, as the first sees it.
Body encounter_orbit() {
    constexpr double pericentre = 0.8;
    constexpr double separation = 5;
    const double anomaly = std::acos(2 * pericentre / separation - 1);
    return body_from({.eccentricity = 1,
                      .argument_of_pericentre = anomaly,
                      .anomaly = -anomaly,
                      .anomaly_kind = Anomaly::true_anomaly,
                      .pericentre_distance = pericentre},
                     0.5, {.mass = 0.5});
}

/// Unlike `bodies_from`, it leaves no second copy in the host's pool.
Bodies galaxy_tensors(const std::vector<Body>& bodies, const Device& device) {
    const auto rows =
        Tensor::borrow(&bodies.front().mass, {std::ssize(bodies), 8}, device.runtime().host());
    auto copy =
        Bodies{rows(Slice{}, 0), rows.slice(1, 1, 4), rows.slice(1, 4, 7)}.copy_to(device, f64);
    device.synchronize();
    return copy;
}

} // namespace

double disc_softening(Index count) {
    // It follows the spacing of the bodies, in round figures.
    const double spacing = 0.65 / std::cbrt(static_cast<double>(std::max<Index>(count, 1)));
    return std::clamp(std::round(1000 * spacing), 2.0, 100.0) / 1000;
}

double two_galaxies_softening(Index count) { return disc_softening(count / 2); }

Bodies disc(Index count, std::uint64_t seed, const Device& device) {
    auto bodies = room_for_galaxies(count);
    std::mt19937_64 engine(seed);
    sample_galaxy(bodies, GalaxyModel(disc_softening(count)), engine);
    return galaxy_tensors(bodies, device);
}

Bodies two_galaxies(Index count, std::uint64_t seed, const Device& device) {
    auto bodies = room_for_galaxies(count);
    std::mt19937_64 engine(seed);
    const GalaxyModel model(two_galaxies_softening(count));
    const auto place = [&](std::span<Body> galaxy, double inclination, double node, double side) {
        sample_galaxy(galaxy, model, engine);
        for (auto& body : galaxy) {
            body.mass /= 2;
            for (auto& component : body.velocity) component /= std::numbers::sqrt2;
        }
        turn_all(galaxy, 1, inclination * degree);
        turn_all(galaxy, 0, node * degree);
        const auto orbit = encounter_orbit();
        for (auto& body : galaxy) body = shifted(body, side / 2, orbit);
    };
    const auto first = std::span(bodies).first((bodies.size() + 1) / 2);
    // Both turn with the orbit, which draws out long tails (Toomre and Toomre 1972, ApJ 178, 623).
    place(first, 15, 0, -1);
    place(std::span(bodies).subspan(first.size()), 60, 50, 1);
    normalise_galaxy(bodies);
    return galaxy_tensors(bodies, device);
}

} // namespace quern::nbody
