#include "nbody/orbits/conic.hpp"
#include "nbody/vectors.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace quern::nbody {
namespace orbits {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// What rounding leaves of a number of order 1 that should be 0.
constexpr double noise = 8 * std::numeric_limits<double>::epsilon();

Body centre_of_both(const Body& centre, const Body& body) {
    auto both = shifted(centre, body.mass / (centre.mass + body.mass), shifted(body, -1, centre));
    both.mass += body.mass;
    return both;
}

double in_one_turn(double angle) {
    constexpr double turn = 2 * std::numbers::pi;
    const double rest = std::remainder(angle, turn);
    return rest < -noise ? rest + turn : std::max(0.0, rest);
}

void check_pull(double mass, double G) {
    if (!(mass > 0 && G > 0 && std::isfinite(G * mass)))
        throw InvalidArgument("an orbit needs a positive mass and G, not {} and {}", mass, G);
}

void check_size(double a, double e, double q) {
    if (q < 0) throw InvalidArgument("the pericentre distance {} is negative", q);
    if (e == 1 && (q == 0 || (a != 0 && std::isfinite(a))))
        throw InvalidArgument("an orbit of eccentricity 1 is a parabola: give its pericentre "
                              "distance, and no semi-major axis");
    if (a == 0 && q == 0)
        throw InvalidArgument("an orbit needs a semi-major axis or a pericentre distance");
    if (a == 0 || e == 1) return;
    if (std::isinf(a))
        throw InvalidArgument("the semi-major axis is infinite, which needs the eccentricity 1, "
                              "not {}",
                              e);
    if ((a > 0) != (e < 1))
        throw InvalidArgument(
            "an orbit of eccentricity {} is {} semi-major axis, not {}", e,
            e < 1 ? "an ellipse, which has a positive" : "a hyperbola, which has a negative", a);
    if (q != 0 && std::abs(q / a - (1 - e)) > 1e-9 * (1 + e))
        throw InvalidArgument("the semi-major axis {} and the eccentricity {} give the pericentre "
                              "distance {}, not {}: leave one size at 0",
                              a, e, a * (1 - e), q);
}

Conic conic_of(const Elements& elements) {
    const double a = elements.semi_major_axis, q = elements.pericentre_distance;
    return {elements.eccentricity, a != 0 && q != 0 ? q / a : 1 - elements.eccentricity};
}

/// The direction in the orbit's plane at that angle from the node.
Vector direction(const Elements& elements, double cosine, double sine) {
    const double c = std::cos(elements.node), s = std::sin(elements.node);
    // The sine of the double nearest π is not 0, and would lift a retrograde orbit off the plane.
    const double lift =
        elements.inclination == std::numbers::pi ? 0 : std::sin(elements.inclination);
    const double across = sine * std::cos(elements.inclination);
    return {c * cosine - s * across, s * cosine + c * across, sine * lift};
}

/// The motion about a fixed mass, with `mu` for G times that mass.
Body motion_on(const Elements& elements, double mu) {
    check_elements(elements);
    const auto conic = conic_of(elements);
    const double e = conic.eccentricity;
    const double q = elements.pericentre_distance != 0 ? elements.pericentre_distance
                                                       : elements.semi_major_axis * conic.gap;
    const double latus = q * (1 + e), scale = conic.gap == 0 ? latus : q / std::abs(conic.gap);
    const double anomaly = conic.eccentric_from(elements.anomaly, elements.anomaly_kind);
    const double sine = conic.sine(anomaly), versine = conic.versine(anomaly);
    const double cosine = conic.gap == 0 ? 1 : 1 - std::copysign(versine, conic.gap);
    const double r = q + scale * e * versine;

    const double c = std::cos(elements.argument_of_pericentre);
    const double s = std::sin(elements.argument_of_pericentre);
    const auto in_space = [&](double x, double y) {
        return direction(elements, c * x - s * y, s * x + c * y);
    };
    const Body motion{
        .position = in_space(q - scale * versine, std::sqrt(scale) * std::sqrt(latus) * sine),
        .velocity =
            in_space(-std::sqrt(mu * scale) * sine / r, std::sqrt(mu * latus) * cosine / r)};
    if (!std::isfinite(safe_length(motion.position) + safe_length(motion.velocity)))
        throw InvalidArgument("the elements give a position or velocity too large to hold");
    return motion;
}

/// Sets the inclination and the node, and returns the position's angle from the node.
double orient(Elements& elements, const Vector& x, Vector normal) {
    // A straight line lies in many planes. This is the least inclined.
    if (normal == Vector{}) normal = cross(x, cross({0, 0, 1}, x));
    if (normal == Vector{}) normal = {0, -1, 0};
    const double tilt = std::hypot(normal[0], normal[1]);
    const bool is_equatorial = tilt <= noise * std::abs(normal[2]);
    elements.inclination = std::atan2(is_equatorial ? 0 : tilt, normal[2]);
    elements.node = is_equatorial ? 0 : in_one_turn(std::atan2(normal[0], -normal[1]));
    return std::atan2(dot(x, direction(elements, 0, 1)), dot(x, direction(elements, 1, 0)));
}

Elements orbit_of(const Body& motion, double mu, Anomaly kind) {
    const auto &x = motion.position, &v = motion.velocity;
    const double r = safe_length(x), outwards = dot(x, v);
    if (!std::isfinite(r + dot(v, v)))
        throw InvalidArgument("a position or velocity is not finite");
    if (r == 0) throw InvalidArgument("a body at the same point as its primary has no orbit");
    const auto normal = cross(x, v);
    const double h = safe_length(normal), latus = h * h / mu;
    const double e_cos = latus / r - 1, e_sin = h * outwards / (mu * r);
    const double binding = 2 - r * dot(v, v) / mu;
    const double inverse_axis = std::abs(binding) <= noise ? 0 : binding / r;

    Elements elements{.semi_major_axis = inverse_axis == 0 ? infinity : 1 / inverse_axis,
                      .anomaly_kind = kind};
    const double latitude = orient(elements, x, normal);
    double& e = elements.eccentricity;
    e = std::hypot(e_cos, e_sin);
    if (e <= noise) e = 0;
    const double true_anomaly = e == 0 ? latitude : std::atan2(e_sin, e_cos);
    elements.argument_of_pericentre = in_one_turn(latitude - true_anomaly);
    const double q = elements.pericentre_distance = latus / (1 + e);
    const double gap = q * inverse_axis;
    if (e > 0.5) e = gap != 0 && 1 - gap == 1 ? std::nextafter(1.0, 1 - inverse_axis) : 1 - gap;

    // The true anomaly of a narrow orbit is near π almost always, and so says little.
    const Conic conic{e, q == 0 ? inverse_axis * std::numeric_limits<double>::min() : gap};
    const double e_sine = outwards * std::sqrt(std::abs(inverse_axis) / mu);
    const double eccentric = e <= 0.5 ? conic.eccentric_from(true_anomaly, Anomaly::true_anomaly)
                             : inverse_axis > 0 ? std::atan2(e_sine, 1 - binding)
                             : inverse_axis < 0 ? std::asinh(e_sine / e)
                                                : outwards / h;
    elements.anomaly =
        kind == Anomaly::true_anomaly ? true_anomaly : conic.from_eccentric(eccentric, kind);
    return elements;
}

/// Calls `visit(i, primary, mu)` for each body but the central one. A Jacobi primary takes in each
/// body as it is after its visit.
template <class Visit>
void for_each_orbit(std::span<const Body> bodies, Frame frame, double G, const Visit& visit) {
    const auto central = central_body(bodies);
    auto primary = bodies[central];
    check_pull(primary.mass, G);
    for (std::size_t i = 0; i < bodies.size() && frame == Frame::barycentric; ++i)
        if (i != central) primary = centre_of_both(primary, bodies[i]);
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        if (i == central) continue;
        const double mass = bodies[i].mass;
        const double pulling = frame == Frame::barycentric
                                   ? primary.mass * std::pow(1 - mass / primary.mass, 3)
                                   : primary.mass + mass;
        try {
            check_pull(pulling, G);
            visit(i, primary, G * pulling);
        } catch (const InvalidArgument& error) {
            throw InvalidArgument("body {}: {}", i, error.what());
        }
        if (frame == Frame::jacobi) primary = centre_of_both(primary, bodies[i]);
    }
}

} // namespace
} // namespace orbits

void check_elements(const Elements& elements) {
    const double a = elements.semi_major_axis, e = elements.eccentricity;
    const std::pair<std::string_view, double> numbers[] = {
        {"semi-major axis", std::isinf(a) ? 0 : a},
        {"eccentricity", e},
        {"inclination", elements.inclination},
        {"node", elements.node},
        {"argument of pericentre", elements.argument_of_pericentre},
        {"anomaly", elements.anomaly},
        {"pericentre distance", elements.pericentre_distance}};
    for (const auto& [name, value] : numbers)
        if (!std::isfinite(value))
            throw InvalidArgument("the {} is {}, not a finite number", name, value);
    if (e < 0) throw InvalidArgument("the eccentricity {} is negative", e);
    orbits::check_size(a, e, elements.pericentre_distance);
    if (e >= 1 && elements.anomaly_kind == Anomaly::true_anomaly)
        orbits::conic_of(elements).eccentric_from(elements.anomaly, Anomaly::true_anomaly);
}

Body body_from(const Elements& elements, double mass, const Body& primary, double G) {
    orbits::check_pull(primary.mass + mass, G);
    return shifted({mass, primary.position, primary.velocity}, 1,
                   orbits::motion_on(elements, G * (primary.mass + mass)));
}

Elements elements_of(const Body& body, const Body& primary, double G, Anomaly kind) {
    orbits::check_pull(primary.mass + body.mass, G);
    return orbits::orbit_of(shifted(body, -1, primary), G * (primary.mass + body.mass), kind);
}

double period(const Elements& elements, double mass, double G) {
    orbits::check_pull(mass, G);
    const double a = elements.semi_major_axis != 0
                         ? elements.semi_major_axis
                         : elements.pericentre_distance / (1 - elements.eccentricity);
    return a < 0 ? orbits::infinity : 2 * std::numbers::pi * a * std::sqrt(a / (G * mass));
}

std::size_t central_body(std::span<const Body> bodies) {
    if (bodies.empty()) throw InvalidArgument("an empty list has no central body");
    return static_cast<std::size_t>(std::ranges::max_element(bodies, {}, &Body::mass) -
                                    bodies.begin());
}

std::vector<Elements> elements_of(std::span<const Body> bodies, Frame frame, double G,
                                  Anomaly kind) {
    std::vector<Elements> elements(bodies.size(), {.anomaly_kind = kind});
    if (bodies.size() < 2) return elements;
    orbits::for_each_orbit(bodies, frame, G, [&](std::size_t i, const Body& primary, double mu) {
        elements[i] = orbits::orbit_of(shifted(bodies[i], -1, primary), mu, kind);
    });
    return elements;
}

std::vector<Body> on_orbits(std::span<const Body> bodies, std::span<const Elements> elements,
                            Frame frame, double G) {
    if (bodies.size() != elements.size())
        throw InvalidArgument("{} bodies need as many sets of elements, not {}", bodies.size(),
                              elements.size());
    std::vector<Body> placed(bodies.begin(), bodies.end());
    if (bodies.size() < 2) return placed;
    const auto central = central_body(bodies);
    const bool is_barycentric = frame == Frame::barycentric;
    auto barycentre = bodies[central];
    orbits::for_each_orbit(placed, frame, G, [&](std::size_t i, const Body& primary, double mu) {
        const auto motion = orbits::motion_on(elements[i], mu);
        const auto moved = is_barycentric ? motion : shifted(motion, 1, primary);
        placed[i].position = moved.position;
        placed[i].velocity = moved.velocity;
        barycentre = shifted(barycentre, bodies[i].mass / barycentre.mass, motion);
    });
    for (std::size_t i = 0; i < placed.size() && is_barycentric; ++i)
        if (i != central) placed[i] = shifted(placed[i], 1, barycentre);
    return placed;
}

} // namespace quern::nbody
