#include "nbody/orbits/conic.hpp"

#include <cmath>
#include <numbers>

namespace quern::nbody {
namespace {

/// x - sin x, or sinh x - x.
double beyond_linear(double x, bool is_hyperbolic) {
    if (std::abs(x) > 1) return is_hyperbolic ? std::sinh(x) - x : x - std::sin(x);
    const double square = is_hyperbolic ? x * x : -x * x;
    double sum = 1;
    for (int n = 19; n > 3; n -= 2) sum = 1 + sum * square / (n * (n - 1));
    return sum * x * x * x / 6;
}

double mean_anomaly(const Conic& conic, double x) {
    if (conic.gap == 0) return x + x * x * x / 3;
    return std::abs(conic.gap) * x + conic.eccentricity * beyond_linear(x, conic.gap < 0);
}

/// `mean` is positive, and on an ellipse at most π. The equation is convex there, so Newton's
/// method falls from any upper bound to the root.
double solve_keplers_equation(const Conic& conic, double mean) {
    if (conic.gap == 0) return 2 * std::sinh(std::asinh(1.5 * mean) / 3);
    const double e = conic.eccentricity, gap = std::abs(conic.gap);
    double x = std::min(mean / gap, std::cbrt(10 / e) * std::cbrt(mean));
    x = std::min(x, conic.gap > 0 ? std::numbers::pi : std::asinh((mean + x) / e));
    while (true) {
        const double next = x - (mean_anomaly(conic, x) - mean) / (gap + e * conic.versine(x));
        if (!(next < x)) return x;
        x = next;
    }
}

/// The angle whose half has the tangent `above / below · tan(angle / 2)`, in the same turn.
double stretched(double angle, double above, double below) {
    const double rest = std::remainder(angle, 2 * std::numbers::pi);
    return angle - rest + 2 * std::atan2(above * std::sin(rest / 2), below * std::cos(rest / 2));
}

} // namespace

double Conic::sine(double eccentric) const {
    if (gap == 0) return eccentric;
    return gap > 0 ? std::sin(eccentric) : std::sinh(eccentric);
}

double Conic::versine(double eccentric) const {
    const double half = sine(eccentric / 2);
    return 2 * half * half;
}

double Conic::eccentric_from(double anomaly, Anomaly kind) const {
    if (kind == Anomaly::eccentric || anomaly == 0) return anomaly;
    const double rest = std::remainder(anomaly, 2 * std::numbers::pi);
    if (kind == Anomaly::mean) {
        const double mean = gap > 0 ? rest : anomaly;
        if (mean == 0) return anomaly;
        return anomaly - mean + std::copysign(solve_keplers_equation(*this, std::abs(mean)), mean);
    }
    if (gap > 0) return stretched(anomaly, std::sqrt(gap), std::sqrt(1 + eccentricity));
    const double tangent = std::tan(rest / 2);
    const double scaled = std::sqrt(-gap / (1 + eccentricity)) * tangent;
    if (std::abs(scaled) >= 1 || std::abs(rest) >= std::numbers::pi)
        throw InvalidArgument("an orbit of eccentricity {} never reaches the true anomaly {}: its "
                              "asymptotes are at ±{} radians",
                              eccentricity, anomaly, std::acos(-1 / eccentricity));
    return gap == 0 ? tangent : 2 * std::atanh(scaled);
}

double Conic::from_eccentric(double eccentric, Anomaly kind) const {
    if (kind == Anomaly::eccentric) return eccentric;
    if (kind == Anomaly::mean) return mean_anomaly(*this, eccentric);
    if (gap == 0) return 2 * std::atan(eccentric);
    if (gap > 0) return stretched(eccentric, std::sqrt(1 + eccentricity), std::sqrt(gap));
    return 2 * std::atan(std::sqrt((1 + eccentricity) / -gap) * std::tanh(eccentric / 2));
}

double convert_anomaly(double anomaly, double eccentricity, Anomaly from, Anomaly to) {
    check_elements({.eccentricity = eccentricity,
                    .anomaly = anomaly,
                    .anomaly_kind = from,
                    .pericentre_distance = 1});
    if (from == to) return anomaly;
    const Conic conic{eccentricity, 1 - eccentricity};
    return conic.from_eccentric(conic.eccentric_from(anomaly, from), to);
}

} // namespace quern::nbody
