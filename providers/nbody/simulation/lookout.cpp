#include "nbody/simulation/lookout.hpp"

#include "nbody/masses.hpp"

#include <quern/nbody/close_pairs.hpp>

namespace quern::nbody::simulation {
namespace {

/// Up to so many pairs, or bodies with mass, a plain loop is quicker than `nbody.close_pairs`.
constexpr Index most_looped_pairs = 10'000;
constexpr Index most_looped_sources = 16;

Path relative(const Path& a, const Path& b) {
    return {a.start - b.start, a.end - b.end, a.start_rate - b.start_rate, a.end_rate - b.end_rate};
}

} // namespace

Lookout::Lookout(std::shared_ptr<const Roster> roster, const SimulationOptions& options)
    : roster_(std::move(roster)), gravity_(options.gravity), distance_(options.encounters.distance),
      escape_distance_(options.escapes.distance),
      watches_pairs_(options.encounters.action != OnEncounter::ignore && roster_->count() > 1 &&
                     (distance_ > 0 || roster_->radii.is_defined())) {
    if (!is_on()) return;
    sources_ = rows_with_mass(roster_->host_masses());
    for (const double mass : roster_->host_masses()) total_mass_ += mass;
    const Index sources = std::ssize(sources_);
    is_looped_ = sources <= most_looped_sources || roster_->count() * sources <= most_looped_pairs;
    if (!is_looped_ || !options.forces.empty()) restless_steps_ = std::numeric_limits<Index>::max();
    if (!watches_pairs_) return;
    radii_ = roster_->radii.is_defined() ? roster_->radii.to_vector<double>()
                                         : std::vector<double>(roster_->count());
}

void Lookout::look(const integrators::Stepper& stepper, double time, Moment& moment) {
    const auto bodies = stepper.rough_bodies();
    moment.time = time;
    Rows(bodies.positions).copy_to(moment.positions);
    Rows(bodies.velocities).copy_to(moment.velocities);
}

bool Lookout::begin(const integrators::Stepper& stepper, double time, double dt) {
    if (knows_end_)
        std::swap(start_, end_);
    else
        look(stepper, time, start_);
    start_.time = time;
    knows_end_ = false;
    has_passed_ = false;
    if (restless_steps_-- > 0) return true;
    calm_about_ = time;
    calm_for_ = calm_time();
    restless_steps_ = is_needed(time, dt) ? 16 : 0;
    return restless_steps_ > 0;
}

/// While no distance has shrunk by more than two fifths, no pull has grown more than 2.8 times.
/// That bounds how soon any distance can shrink so far, or half of the way to an event.
double Lookout::calm_time() const {
    const auto& [time, x, v] = start_;
    const auto masses = roster_->host_masses();
    std::vector<double> pulls(x.size());
    for (Index i = 0; i < std::ssize(x); ++i)
        for (const Index j : sources_)
            if (j != i) pulls[i] += 2.8 * std::abs(gravity_.G) * masses[j] / squared(x[i] - x[j]);
    double calm = std::numeric_limits<double>::infinity();
    const auto limit = [&](double gap, double speed, double pull) {
        if (gap > calm * (speed + calm * pull / 2)) return;
        const double span = 2 * gap / (speed + std::sqrt(speed * speed + 2 * pull * gap));
        calm = gap > 0 && span > 0 ? std::min(calm, span) : 0;
    };
    Vector centre{};
    Vector drift{};
    for (const Index j : sources_) {
        centre = centre + masses[j] / total_mass_ * x[j];
        drift = drift + masses[j] / total_mass_ * v[j];
    }
    for (Index i = 0; i < std::ssize(x); ++i) {
        if (escape_distance_ > 0)
            limit((escape_distance_ - length(x[i] - centre)) / 2, length(v[i] - drift), pulls[i]);
        for (const Index j : sources_) {
            if (masses[i] != 0 && j >= i) break;
            const double distance = length(x[i] - x[j]);
            const double reach = watches_pairs_ ? std::max(distance_, radii_[i] + radii_[j]) : 0;
            limit(std::min(0.4 * distance, (distance - reach) / 2),
                  std::abs(dot(x[i] - x[j], v[i] - v[j])) / distance, pulls[i] + pulls[j]);
        }
    }
    return calm;
}

void Lookout::pass(const integrators::Sighting& sighting, std::vector<Finding>& findings) {
    std::swap(passed_[0], passed_[1]);
    passed_[1].time = sighting.time;
    Rows(sighting.positions).copy_to(passed_[1].positions);
    find_pairs(has_passed_ ? passed_[0] : start_, passed_[1], findings);
    has_passed_ = true;
}

void Lookout::end(const integrators::Stepper& stepper, double time,
                  std::vector<Finding>& findings) {
    look(stepper, time, end_);
    knows_end_ = true;
    if (watches_pairs_) find_pairs(has_passed_ ? passed_[1] : start_, end_, findings);
    if (escape_distance_ > 0) find_escapes(findings);
}

Path Lookout::path_of(Index row, const Moment& from, const Moment& to) {
    const auto& start = from.positions[row];
    const auto& end = to.positions[row];
    if (from.velocities.empty() || to.velocities.empty())
        return {start, end, end - start, end - start};
    const double span = to.time - from.time;
    return {start, end, span * from.velocities[row], span * to.velocities[row]};
}

void Lookout::find_pairs(const Moment& from, const Moment& to, std::vector<Finding>& findings) {
    const Index n = roster_->count();
    reaches_.resize(n);
    for (Index i = 0; i < n; ++i)
        reaches_[i] = distance_ / 2 + radii_[i] + path_of(i, from, to).leeway();

    if (!is_looped_) {
        const auto pairs = candidates(from, to);
        for (std::size_t k = 0; k < pairs.size(); k += 2)
            examine(pairs[k], pairs[k + 1], from, to, findings);
        return;
    }
    const auto masses = roster_->host_masses();
    for (Index i = 0; i < n; ++i) {
        for (const Index j : sources_) {
            if (masses[i] != 0 && j >= i) break;
            const Vector start = from.positions[i] - from.positions[j];
            const Vector way = to.positions[i] - to.positions[j] - start;
            const double reach = reaches_[i] + reaches_[j];
            if (squared(start) > 2 * (squared(way) + reach * reach)) continue;
            if (nearest_on_chord(start, start + way).distance <= reach)
                examine(std::min(i, j), std::max(i, j), from, to, findings);
        }
    }
}

std::vector<Index> Lookout::candidates(const Moment& from, const Moment& to) const {
    const auto& masses = roster_->masses;
    const auto host = masses.device().runtime().host();
    const auto placed = [&](const Tensor& on_host) {
        return on_host.astype(masses.dtype()).to_device(masses.device());
    };
    const Index n = roster_->count();
    const auto rows = [&](const Moment& moment) {
        return placed(Tensor::borrow(moment.positions.front().data(), {n, 3}, host));
    };
    const auto found = close_pairs(rows(from), rows(to),
                                   placed(Tensor::borrow(reaches_.data(), {n}, host)), masses);
    if (found.count() >= default_most_pairs)
        throw ComputationFailed("{} pairs or more come within reach of each other in the step "
                                "from time {}: take a smaller distance, smaller radii or a "
                                "shorter step",
                                default_most_pairs, from.time);
    return found.pairs.to_vector<Index>();
}

void Lookout::examine(Index i, Index j, const Moment& from, const Moment& to,
                      std::vector<Finding>& findings) const {
    const double span = to.time - from.time;
    const double mass = roster_->host_masses()[i] + roster_->host_masses()[j];
    const bool has_velocities = !from.velocities.empty() && !to.velocities.empty();
    const Attraction attraction{has_velocities ? gravity_.G * mass * span * span : 0,
                                mass > 0.9 * total_mass_, gravity_.softening};
    const Path path = relative(path_of(i, from, to), path_of(j, from, to));
    const auto find = [&](Event::Kind kind, double reach) {
        const auto found = reach > 0 ? approach(path, reach, attraction) : std::nullopt;
        if (!found) return;
        const auto& [nearest, entry, goes_on] = *found;
        findings.push_back({{kind, from.time + nearest.fraction * span, roster_->ids[i],
                             roster_->ids[j], nearest.distance},
                            from.time + entry.fraction * span,
                            entry.distance,
                            goes_on});
    };
    find(Event::Kind::encounter, distance_);
    find(Event::Kind::collision, radii_[i] + radii_[j]);
}

void Lookout::find_escapes(std::vector<Finding>& findings) const {
    Path centre{};
    for (const Index j : sources_) {
        const double weight = roster_->host_masses()[j] / total_mass_;
        const Path path = path_of(j, start_, end_);
        centre = {centre.start + weight * path.start, centre.end + weight * path.end,
                  centre.start_rate + weight * path.start_rate,
                  centre.end_rate + weight * path.end_rate};
    }
    const double limit = escape_distance_ * escape_distance_;
    for (Index i = 0; i < roster_->count(); ++i) {
        const double start = squared(start_.positions[i] - centre.start);
        const double end = squared(end_.positions[i] - centre.end);
        if (!(start > limit || end > limit) || !is_finite(end_.positions[i])) continue;
        const double fraction =
            start > limit
                ? 0
                : relative(path_of(i, start_, end_), centre).crossing(escape_distance_, 1);
        const double time = start_.time + fraction * (end_.time - start_.time);
        const double distance = std::max(std::sqrt(start), escape_distance_);
        findings.push_back({{Event::Kind::escape, time, roster_->ids[i], -1, distance},
                            time,
                            distance,
                            end > limit});
    }
}

} // namespace quern::nbody::simulation
