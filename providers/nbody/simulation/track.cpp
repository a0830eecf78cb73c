#include "nbody/simulation/track.hpp"

#include "nbody/simulation/choices.hpp"

#include <set>

namespace quern::nbody::simulation {
namespace {

/// The stepper of no bodies.
class Vacancy final : public integrators::Stepper {
public:
    explicit Vacancy(Bodies none) : none_(std::move(none)) {}
    std::unique_ptr<Stepper> clone() const override { return std::make_unique<Vacancy>(none_); }
    double step(double /*time*/, double dt, integrators::Watch* /*watch*/,
                const Control& /*control*/) override {
        return dt;
    }
    Bodies bodies(const Control& /*control*/) const override { return none_; }
    void save(SavedState& /*state*/) const override {}
    void restore(const SavedState& /*state*/) override {}

private:
    Bodies none_;
};

bool is_a_meeting(const Finding& finding) {
    return finding.event.kind == Event::Kind::encounter ||
           finding.event.kind == Event::Kind::collision;
}

bool would_merge(const Finding& finding, const SimulationOptions& options) {
    return is_a_meeting(finding) && options.encounters.action == OnEncounter::merge;
}

bool would_remove(const Finding& finding, const SimulationOptions& options) {
    return finding.event.kind == Event::Kind::escape && options.escapes.action == OnEscape::remove;
}

/// How well the step would have followed two bodies through each other is of no interest.
void drop_passages_that_end_in_contact(std::vector<Finding>& findings,
                                       const SimulationOptions& options) {
    std::set<std::pair<Index, Index>> pairs;
    for (const auto& finding : findings)
        if (finding.event.kind == Event::Kind::collision || would_merge(finding, options))
            pairs.emplace(finding.event.first, finding.event.second);
    std::erase_if(findings, [&](const Finding& finding) {
        const auto& event = finding.event;
        return event.kind == Event::Kind::unresolved && pairs.contains({event.first, event.second});
    });
}

/// By the time of entry. Ties go by the ids, whichever search found them.
void put_in_order(std::vector<Finding>& findings, double direction) {
    std::ranges::sort(findings, {}, [direction](const Finding& finding) {
        const auto& event = finding.event;
        return std::tuple(direction * finding.entry_time, event.first, event.second, event.kind,
                          !finding.goes_on);
    });
}

} // namespace

void Motion::refuse_standstill() const {
    throw ComputationFailed("the step has shrunk to nothing at time {}, as it does where two "
                            "bodies collide: let them merge on touching, or use softening",
                            clock.time());
}

/// Shows the lookout the moments within a step of Hermite's, which may hold many orbits.
class Track::Relay final : public integrators::Watch {
public:
    Relay(Track& track, const SimulationOptions& options, Stops stops, double end)
        : track_(track), options_(options), stops_(stops), end_(end) {}

    bool sees(const integrators::Sighting& sighting) override {
        if (sighting.time == end_) return false;
        auto& findings = track_.findings_;
        const auto known = findings.size();
        track_.lookout_.pass(sighting, findings);
        return std::ranges::any_of(std::span(findings).subspan(known), [this](const auto& found) {
            return would_merge(found, options_) ||
                   (stops_ == Stops::heed && track_.would_stop(found, options_));
        });
    }

private:
    Track& track_;
    const SimulationOptions& options_;
    Stops stops_;
    double end_;
};

Track::Track(Regrouping::Result start, const SimulationOptions& options) {
    set_clock(options.time, options.dt);
    start_from(std::move(start), options, {});
}

void Track::start_from(Regrouping::Result start, const SimulationOptions& options,
                       const integrators::Pins& pins) {
    const auto& bodies = start.bodies;
    const auto forces = bodies.count() == 0
                            ? nullptr
                            : std::make_shared<integrators::Forces>(bodies.masses, options, pins);
    OwnStepper stepper(forces ? integrators::make_stepper({bodies, forces, options})
                              : std::make_unique<Vacancy>(bodies));
    auto advice = stepper->advice();
    const auto roster = std::make_shared<const Roster>(
        Roster{std::move(start.ids), start.next_id, bodies.masses, bodies.radii, forces});
    if (forces) forces->name_by(roster->ids);
    Lookout lookout(roster, options);
    sentry_ = Sentry(roster, options, bodies.positions, advice.centre);
    lookout_ = std::move(lookout);
    advice_ = std::make_shared<const integrators::Advice>(std::move(advice));
    if (roster_) earlier_interactions_ = interactions();
    roster_ = roster;
    motion_.stepper = std::move(stepper);
    motion_.is_adaptive = is_adaptive(options);
    energy_removed_ += start.energy_removed;
}

void Track::restart(Regrouping::Result start, const SimulationOptions& options) {
    const auto& forces = roster_->forces;
    start_from(std::move(start), options, forces ? forces->pins() : integrators::Pins{});
}

void Track::choose_step(const SimulationOptions& options) {
    sentry_ = Sentry(roster_, options, bodies().positions, advice_->centre);
    set_clock(options.time, options.dt);
}

double Track::interactions() const {
    return earlier_interactions_ + (roster_->forces ? roster_->forces->interactions() : 0);
}

Bodies Track::bodies(const Control& control) const {
    auto bodies = motion_.stepper->bodies(control);
    bodies.radii = roster_->radii;
    return bodies;
}

void Track::go_back(Motion motion) {
    motion_ = std::move(motion);
    lookout_.forget();
}

bool Track::would_stop(const Finding& finding, const SimulationOptions& options) const {
    const bool stops =
        finding.event.kind == Event::Kind::escape
            ? options.escapes.action == OnEscape::stop
            : is_a_meeting(finding) && options.encounters.action == OnEncounter::stop;
    return stops && !ledger_.is_open(finding.event) &&
           std::ranges::none_of(
               excused_, [&](const auto& excused) { return excused.is_about_the_same(finding); });
}

std::optional<Finding> Track::watched_step(double dt, const SimulationOptions& options, Stops stops,
                                           const Control& control) {
    const double from = motion_.clock.time();
    const bool is_guarded = sentry_.is_awake();
    const bool is_observed =
        lookout_.is_needed(from, dt) && lookout_.begin(*motion_.stepper, from, dt);
    lookout_.forget();
    const bool is_relayed = is_observed && motion_.is_adaptive &&
                            options.integrator == Integrator::hermite && lookout_.watches_pairs();
    Relay relay(*this, options, stops, from + dt);
    integrators::Watch* watch = is_guarded ? &sentry_ : nullptr;
    findings_.clear();
    motion_.step(dt, is_relayed ? &relay : watch, control);
    const auto& clock = motion_.clock;

    if (is_observed) {
        lookout_.end(*motion_.stepper, clock.time(), findings_);
        put_in_order(findings_, std::copysign(1, dt));
        const auto is_stop = [&](const Finding& finding) { return would_stop(finding, options); };
        const auto stop = std::ranges::find_if(findings_, is_stop);
        if (stop != findings_.end() && stops == Stops::heed) return *stop;
        std::erase_if(findings_, is_stop);
    }
    if (is_guarded)
        sentry_.examine(findings_);
    else
        sentry_.rest();
    if (!excused_.empty()) settle_excused(from, clock.time());
    if (!findings_.empty() || ledger_.has_open_passages()) act_on_findings(options);
    return {};
}

/// An event that the caller was told of is entered, even if these steps just miss it.
void Track::settle_excused(double from, double to) {
    const double slack = motion_.clock.slack(to, std::abs(to - from));
    const double direction = std::copysign(1, to - from);
    std::erase_if(excused_, [&](const Finding& excused) {
        const auto is_same = [&](const Finding& found) { return found.is_about_the_same(excused); };
        if (std::ranges::any_of(findings_, is_same)) return true;
        if (direction * (excused.entry_time - to) > slack) return false;
        if (direction * (excused.entry_time - from) >= -slack)
            findings_.push_back({excused.at_entry(), excused.entry_time, excused.entry_distance});
        return true;
    });
}

void Track::enter_excused() {
    const double now = motion_.clock.time();
    std::erase_if(excused_, [&](const Finding& excused) {
        if (excused.entry_time != now) return false;
        ledger_.open(excused.at_entry());
        return true;
    });
}

void Track::act_on_findings(const SimulationOptions& options) {
    drop_passages_that_end_in_contact(findings_, options);
    const auto is_reported = [&](const Finding& finding) {
        return !would_merge(finding, options) && !would_remove(finding, options);
    };
    if (std::ranges::all_of(findings_, is_reported)) return ledger_.record(findings_);

    const auto changes = std::ranges::stable_partition(findings_, is_reported);
    ledger_.record({findings_.begin(), changes.begin()});
    auto regrouping = regroup();
    for (const auto& change : changes) {
        if (is_a_meeting(change)) {
            if (const auto merger = regrouping.merge(change)) ledger_.append(*merger);
        } else if (regrouping.remove(change.event.first)) {
            ledger_.append(change.event);
        }
    }
    auto from_now = options;
    from_now.time = motion_.clock.time();
    restart(regrouping.finish(options), from_now);
}

} // namespace quern::nbody::simulation
