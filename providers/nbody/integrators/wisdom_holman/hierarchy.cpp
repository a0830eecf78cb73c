#include "nbody/integrators/wisdom_holman/hierarchy.hpp"

#include "nbody/masses.hpp"

#include <quern/nbody/elements.hpp>

#include <cmath>
#include <limits>
#include <numbers>

namespace quern::nbody::integrators {
namespace {

/// The central body dominates others that have up to this much of its mass.
constexpr double most_other_mass = 0.1;
constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Of a body's orbit about a primary. Unlike elements, it exists for any two bodies.
struct Extent {
    Extent(const Body& body, const Body& primary, double G) : mu(G * (primary.mass + body.mass)) {
        double xx = 0, xv = 0, vv = 0;
        for (std::size_t k = 0; k < 3; ++k) {
            const double x = body.position[k] - primary.position[k];
            const double v = body.velocity[k] - primary.velocity[k];
            xx += x * x;
            xv += x * v;
            vv += v * v;
        }
        if (!std::isnan(xx)) distance = std::sqrt(xx);
        if (!(mu > 0 && distance > 0)) return;
        const double inverse_axis = 2 / distance - vv / mu;
        const double latus = std::max(xx * vv - xv * xv, 0.0) / mu;
        if (inverse_axis > 0) axis = 1 / inverse_axis;
        eccentricity = std::sqrt(std::max(1 - latus * inverse_axis, 0.0));
        pericentre = latus / (1 + eccentricity);
    }

    double size() const { return std::isfinite(axis) ? axis : distance; }

    double mu;
    double distance = unbounded;
    double axis = unbounded;
    double eccentricity = 1;
    double pericentre = 0;
};

/// The central body and some of the chain, as one body.
struct Interior {
    Body body;
    /// How far the central body may get from it.
    double wobble = 0;
};

/// The links but the central one, sorted by a key.
class Chain {
public:
    using Key = std::pair<double, double>;

    template <class KeyOf>
    Chain(std::span<const Body> bodies, std::size_t central, double G, const KeyOf& key_of)
        : bodies_(bodies), G_(G), interiors_{{bodies[central]}} {
        for (std::size_t i = 0; i < bodies.size(); ++i)
            if (i != central && bodies[i].mass != 0) links_.emplace_back(key_of(i), i);
        std::ranges::sort(links_);
        for (const auto& link : links_) take_in(bodies[link.second]);
    }

    std::size_t level(Key key, std::size_t i) const {
        return 1 + (std::ranges::lower_bound(links_, std::pair{key, i}) - links_.begin());
    }
    const Interior& inside(std::size_t level) const { return interiors_[level - 1]; }
    Extent extent(std::size_t i, std::size_t level) const {
        return {bodies_[i], inside(level).body, G_};
    }
    const Body& whole() const { return interiors_.back().body; }

private:
    void take_in(const Body& body) {
        auto next = interiors_.back();
        const Extent orbit(body, next.body, G_);
        next.body.mass += body.mass;
        const double share = body.mass / next.body.mass;
        for (std::size_t k = 0; k < 3; ++k) {
            next.body.position[k] += share * (body.position[k] - next.body.position[k]);
            next.body.velocity[k] += share * (body.velocity[k] - next.body.velocity[k]);
        }
        next.wobble += share * orbit.axis * (1 + orbit.eccentricity);
        interiors_.push_back(next);
    }

    std::span<const Body> bodies_;
    double G_;
    std::vector<std::pair<Key, std::size_t>> links_;
    std::vector<Interior> interiors_;
};

/// A twentieth of the period of a circular orbit that turns as fast as this one at its pericentre:
/// Wisdom (2015), Astronomical Journal 150, 127.
double sound_step(const Extent& orbit, bool is_exact) {
    const double q = is_exact ? orbit.size() : std::max(orbit.pericentre, 1e-3 * orbit.size());
    const double mu = is_exact ? orbit.mu : orbit.mu * (1 + orbit.eccentricity);
    return 2 * std::numbers::pi * q * std::sqrt(q / mu) / 20;
}

/// A moon's orbit is all in the kicks, so it needs as many steps as leapfrog would.
void mind_moons(Advice& advice, std::span<const Body> bodies, std::span<const double> hill_radii,
                Index sources, double G) {
    constexpr Index most_pairs = 20'000'000;
    if (bodies.size() < 3 || sources * std::ssize(bodies) > most_pairs) return;
    for (std::size_t j = 0; j < bodies.size(); ++j) {
        const double reach = hill_radii[j];
        for (std::size_t i = 0; i < bodies.size() && reach > 0; ++i) {
            if (std::abs(bodies[i].position[0] - bodies[j].position[0]) > reach) continue;
            if (i == j || bodies[i].mass > bodies[j].mass) continue;
            const Extent orbit(bodies[i], bodies[j], G);
            if (!(orbit.axis * (1 + orbit.eccentricity) < reach)) continue;
            advice.dt = std::min(advice.dt, sound_step(orbit, false) / 10);
            if (!advice.warning.empty()) continue;
            advice.warning =
                message("wisdom-holman suits bodies that orbit one dominant mass, but "
                        "the body with id {} orbits that with id {}; radau15 suits moons",
                        i, j);
        }
    }
}

} // namespace

bool is_keplerian(const Forces& forces) {
    return (forces.source_count() < 2 || forces.count() == 2) && forces.gravity().softening == 0 &&
           !forces.has_own();
}

Hierarchy hierarchy_of(const Start& start) {
    const auto bodies =
        list_of({start.forces->masses(), start.bodies.positions, start.bodies.velocities});
    const auto [G, softening] = start.forces->gravity();
    const auto n = bodies.size(), central = central_body(bodies);
    const auto& star = bodies[central];

    // Orbits about the star alone mislead where it has a heavy companion. So they are measured
    // about all that is nearer to it.
    const auto distance = [&, G = G](std::size_t i) {
        return Chain::Key{Extent(bodies[i], star, G).distance, 0};
    };
    const Chain by_distance(bodies, central, G, distance);
    const auto size = [&](std::size_t i) {
        const auto orbit = by_distance.extent(i, by_distance.level(distance(i), i));
        return Chain::Key{orbit.axis, orbit.distance};
    };
    const Chain chain(bodies, central, G, size);

    const auto is_dominated = [&](const Body& part) {
        return part.mass <= (1 + most_other_mass) * star.mass;
    };
    const bool is_planetary = n <= 2 || is_dominated(chain.whole());
    Hierarchy found{std::vector<Index>(n),
                    std::vector<double>(n),
                    chain.whole(),
                    {.centre = static_cast<Index>(central)}};
    std::vector<double> hill_radii(n);
    double dt = unbounded;
    bool is_all_curved = true;
    for (std::size_t i = 0; i < n; ++i) {
        if (i == central) continue;
        const auto level = chain.level(size(i), i);
        const auto& interior = chain.inside(level);
        const auto orbit = chain.extent(i, level);
        found.levels[i] = static_cast<Index>(level);
        if (bodies[i].mass > 0)
            hill_radii[i] = orbit.size() * std::cbrt(bodies[i].mass / (3 * star.mass));
        // A Kepler problem is singular at its centre. Where the true force is not, and the body
        // may come there, no kick could make up for that.
        const bool is_straight =
            !(orbit.mu > 0 && orbit.distance > 0) || orbit.pericentre < softening ||
            (softening > 0 && !is_planetary) ||
            (!is_dominated(interior.body) && orbit.pericentre < 4 * interior.wobble);
        found.pulls[i] = is_straight ? 0 : orbit.mu;
        is_all_curved = is_all_curved && !is_straight;
        dt = std::min(dt, sound_step(orbit, is_keplerian(*start.forces)));
    }
    if (is_planetary && is_all_curved && std::isfinite(dt)) found.advice.dt = dt;
    if (is_planetary)
        mind_moons(found.advice, bodies, hill_radii, start.forces->source_count(), G);
    else
        found.advice = {.warning = message("wisdom-holman suits bodies that orbit one dominant "
                                           "mass, but the heaviest here has {}% of the total; "
                                           "radau15 suits any few bodies, and leapfrog many",
                                           std::llround(100 * star.mass / chain.whole().mass))};
    return found;
}

std::vector<Index> chain_of(std::span<const Index> levels, std::span<const double> masses) {
    const auto central = std::ranges::max_element(masses) - masses.begin();
    const auto is_link = [&](Index i) { return i == central || masses[i] != 0; };
    const Index length = std::max<Index>(count_with_mass(masses), 1);
    std::vector<Index> chain(length, -1);
    for (Index i = 0; i < std::ssize(levels); ++i) {
        const Index level = levels[i];
        if (level < 0 || level > length || (level == 0) != (i == central)) return {};
        if (!is_link(i)) continue;
        if (level == length || chain[level] >= 0) return {};
        chain[level] = i;
    }
    return chain;
}

} // namespace quern::nbody::integrators
