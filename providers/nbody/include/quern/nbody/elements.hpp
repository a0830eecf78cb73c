// Keplerian orbital elements. Angles are in radians; the plane of reference is x-y, and the node is
// counted from x.
#pragma once

#include <quern/nbody/bodies.hpp>

namespace quern::nbody {

/// On a hyperbola the eccentric anomaly is H, and the mean one e·sinh H - H. On a parabola they
/// are D = tan(true/2) and D + D³/3.
enum class Anomaly : std::uint8_t { mean, eccentric, true_anomaly };

/// The size is given by `semi_major_axis`, by `pericentre_distance`, or by both if they agree.
struct Elements {
    /// Negative for a hyperbola, and infinite for a parabola.
    double semi_major_axis = 0;
    double eccentricity = 0;
    /// Above π/2 the orbit is retrograde.
    double inclination = 0;
    /// The longitude of the ascending node.
    double node = 0;
    /// From the node, in the direction of motion.
    double argument_of_pericentre = 0;
    double anomaly = 0;
    Anomaly anomaly_kind = Anomaly::mean;
    double pericentre_distance = 0;
};

/// Throws InvalidArgument, with the reason, if no orbit has these elements.
void check_elements(const Elements& elements);

/// A body of that mass on that orbit about the primary, in the primary's frame.
Body body_from(const Elements& elements, double mass, const Body& primary, double G = 1);

/// Gives both sizes, the node and the argument in [0, 2π), and on an ellipse an anomaly in [-π, π].
/// An equatorial orbit has the node 0, and a circular one the argument 0. A body that moves
/// straight to or from the primary has the eccentricity 1 and the pericentre distance 0, which
/// `body_from` does not take. Throws InvalidArgument if the two are at one point, or neither has
/// mass.
Elements elements_of(const Body& body, const Body& primary, double G = 1,
                     Anomaly kind = Anomaly::mean);

/// On an ellipse it keeps whole turns.
double convert_anomaly(double anomaly, double eccentricity, Anomaly from, Anomaly to);

/// `mass` is that of both bodies. Infinite unless the orbit is an ellipse.
double period(const Elements& elements, double mass, double G = 1);

/// What the orbits of a list of bodies are about.
enum class Frame : std::uint8_t {
    /// The central body.
    central,
    /// The centre of mass of the central body and of all that are earlier in the list.
    jacobi,
    /// The centre of mass of all. With a total mass M it pulls a body of mass m like the mass
    /// (M - m)³/M², which is exact for two bodies.
    barycentric,
};

/// The place in the list of the first of the heaviest bodies.
std::size_t central_body(std::span<const Body> bodies);

/// One for each body. Those of the central body are all 0.
std::vector<Elements> elements_of(std::span<const Body> bodies, Frame frame = Frame::central,
                                  double G = 1, Anomaly kind = Anomaly::mean);

/// The inverse: the bodies, put on their orbits. The central one stays as it is, and its elements
/// are not read. An error names the body by its place in the list.
std::vector<Body> on_orbits(std::span<const Body> bodies, std::span<const Elements> elements,
                            Frame frame = Frame::central, double G = 1);

} // namespace quern::nbody
