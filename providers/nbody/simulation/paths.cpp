#include "nbody/simulation/paths.hpp"

#include <numbers>

namespace quern::nbody::simulation {
namespace {

/// Where a test that holds at `low` ceases to.
template <class Holds> double boundary(double low, double high, const Holds& holds) {
    for (int turn = 0; turn < 50; ++turn) {
        const double middle = (low + high) / 2;
        (holds(middle) ? low : high) = middle;
    }
    return high;
}

bool is_closing(const Path& path, double s) {
    const Vector rate = 6 * s * (1 - s) * (path.end - path.start) +
                        (1 - s) * (1 - 3 * s) * path.start_rate + s * (3 * s - 2) * path.end_rate;
    return dot(path.at(s), rate) < 0;
}

/// The two-body orbit from the start of a path, with the whole way as the unit of time.
class Conic {
public:
    Conic(const Path& path, double mu)
        : mu_(mu), distance_(length(path.start)),
          alpha_(2 / distance_ - squared(path.start_rate) / mu),
          is_closing_(dot(path.start, path.start_rate) <= 0) {
        const double latus = squared(cross(path.start, path.start_rate)) / mu;
        e_ = std::sqrt(std::max(1 - alpha_ * latus, 0.0));
        pericentre_ = latus / (1 + e_);
    }

    double pericentre() const { return pericentre_; }

    double time_of_pericentre() const {
        if (is_closing_) return time_out_to(distance_);
        if (alpha_ <= 0) return std::numeric_limits<double>::infinity();
        const double period = 2 * std::numbers::pi / std::sqrt(mu_ * alpha_) / alpha_;
        return period - time_out_to(distance_);
    }

    /// From the pericentre, by Kepler's equation in the universal variable.
    double time_out_to(double distance) const {
        if (distance <= pericentre_ || e_ == 0) return 0;
        const double on_parabola = std::sqrt(2 * (distance - pericentre_) / e_);
        const double sine = std::sqrt(std::abs(alpha_)) * on_parabola / 2;
        if (sine < 1e-4)
            return on_parabola * (pericentre_ + e_ * on_parabola * on_parabola / 6) /
                   std::sqrt(mu_);
        const double anomaly = 2 * (alpha_ > 0 ? std::asin(std::min(sine, 1.0)) : std::asinh(sine));
        const double excess = anomaly - (alpha_ > 0 ? std::sin(anomaly) : std::sinh(anomaly));
        return (pericentre_ * anomaly + e_ * excess / alpha_) / std::sqrt(mu_ * std::abs(alpha_));
    }

private:
    double mu_;
    double distance_;
    /// One over the semi-major axis.
    double alpha_;
    bool is_closing_;
    double e_ = 0;
    double pericentre_ = 0;
};

bool is_sharply_bent(const Path& path, const Nearest& nearest, double reach,
                     const Attraction& attraction) {
    const double start = length(path.start);
    if (attraction.strength <= 0 || attraction.softening > reach / 10 || start == 0) return false;
    const auto falls_from = [&](double distance) {
        return 4 * attraction.strength > distance * distance * distance;
    };
    // From further off, other bodies may have more to say about the way than the two themselves.
    if (!attraction.is_alone) return falls_from(start);
    const double spin = length(cross(path.start, path.start_rate));
    const bool is_deflected = 40 * attraction.strength > spin * length(path.start_rate);
    return falls_from(nearest.distance) || (is_deflected && 5 * path.leeway() > nearest.distance);
}

} // namespace

Vector Path::at(double fraction) const {
    const Vector way = end - start;
    const double rest = 1 - fraction;
    return start + fraction * way +
           fraction * rest * (rest * (start_rate - way) - fraction * (end_rate - way));
}

double Path::leeway() const {
    const Vector way = end - start;
    return std::sqrt(std::max(squared(start_rate - way), squared(end_rate - way)));
}

Nearest Path::nearest() const {
    Nearest best{0, length(start)};
    const auto consider = [&](double fraction) {
        if (const double distance = length(at(fraction)); distance < best.distance)
            best = {fraction, distance};
    };
    const auto closes = [this](double fraction) { return is_closing(*this, fraction); };
    constexpr int pieces = 8;
    for (int piece = 0; piece < pieces; ++piece) {
        const double low = piece / double{pieces};
        const double high = (piece + 1) / double{pieces};
        if (closes(low) && !closes(high)) consider(boundary(low, high, closes));
    }
    consider(1);
    return best;
}

double Path::crossing(double distance, double beyond) const {
    const auto is_outside = [&](double s) { return squared(at(s)) > distance * distance; };
    const bool starts_outside = is_outside(0);
    return boundary(0, beyond, [&](double s) { return is_outside(s) == starts_outside; });
}

std::optional<Approach> approach(const Path& path, double reach, const Attraction& attraction) {
    const double start = length(path.start);
    const double end = length(path.end);
    Approach found{
        .nearest = path.nearest(), .entry = {0, std::min(start, reach)}, .goes_on = end <= reach};
    if (is_sharply_bent(path, found.nearest, reach, attraction)) {
        const Conic conic(path, attraction.strength);
        const double when = conic.time_of_pericentre();
        if (when <= 1 && conic.pericentre() <= reach) {
            found.nearest = {when, conic.pericentre()};
            if (start > reach)
                found.entry.fraction = std::max(when - conic.time_out_to(reach), 0.0);
            // The steps may lag behind the true orbit, and come upon this pericentre again.
            found.goes_on = found.goes_on || is_closing(path, 1);
            return found;
        }
        found.nearest = end < start ? Nearest{1, end} : Nearest{0, start};
    }
    if (!(found.nearest.distance <= reach)) return {};
    if (start > reach) found.entry.fraction = path.crossing(reach, found.nearest.fraction);
    return found;
}

} // namespace quern::nbody::simulation
