// The items of a saved state of kind "nbody", version 1.
#include "nbody/simulation/checks.hpp"
#include "nbody/simulation/course.hpp"

#include <quern/operation.hpp>
#include <quern/tuning.hpp>

namespace quern::nbody::simulation {
namespace {

constexpr Index state_version = 1;
constexpr std::string_view pin_prefix = "provider.";
constexpr Index largest_count = Index{1} << 62;

void require_sound(bool is_sound, const SavedState& state, std::string_view item) {
    if (!is_sound) throw InvalidArgument("{} is damaged: '{}' is out of range", state.source, item);
}

double saved_number(const SavedState& state, std::string_view name) {
    const double number = state.get<double>(name);
    require_sound(std::isfinite(number), state, name);
    return number;
}

Index saved_count(const SavedState& state, std::string_view name, Index least = 0) {
    const Index count = state.get<Index>(name);
    require_sound(count >= least && count <= largest_count, state, name);
    return count;
}

template <class Check> void blame(const SavedState& state, const Check& check) {
    try {
        check();
    } catch (const InvalidArgument& error) {
        throw InvalidArgument("{} is damaged: {}", state.source, error.what());
    }
}

/// Visits the options that are numbers, and those that are choices with the names for them.
template <class Options, class Number, class Choice>
void visit_options(Options& options, const Number& number, const Choice& choice) {
    choice("integrator", options.integrator, integrator_names);
    choice("summation", options.summation, summation_names);
    choice("encounters.action", options.encounters.action, encounter_names);
    choice("escapes.action", options.escapes.action, escape_names);
    number("G", options.gravity.G);
    number("softening", options.gravity.softening);
    number("opening_angle", options.opening_angle);
    number("dt", options.dt);
    number("start_time", options.time);
    number("encounters.distance", options.encounters.distance);
    number("escapes.distance", options.escapes.distance);
}

std::string names_of(const std::vector<Force>& forces) {
    std::vector<std::string> names;
    names.reserve(forces.size());
    for (const auto& force : forces) names.push_back("'" + force.name + "'");
    return names.empty() ? "none" : join(names);
}

SimulationOptions saved_options(const SavedState& state, std::vector<Force> forces) {
    if (state.kind != "nbody")
        throw InvalidArgument("{} is of the kind '{}', not 'nbody'", state.source, state.kind);
    if (state.version != state_version)
        throw InvalidArgument("{} has version {}, but this quern reads only version {}: take the "
                              "quern that wrote it, or a later one",
                              state.source, state.version, state_version);
    SimulationOptions options;
    visit_options(
        options, [&](const char* name, double& value) { value = state.get<double>(name); },
        [&]<class Choice>(const char* name, Choice& value, const auto& names) {
            const auto found = std::ranges::find(names, state.get<std::string>(name));
            require_sound(found != names.end(), state, name);
            value = static_cast<Choice>(found - names.begin());
        });
    if (state.has("accuracy")) options.accuracy = state.get<double>("accuracy");
    require_sound(options.dt != 0, state, "dt");
    require_sound(options.summation != Summation::automatic, state, "summation");
    blame(state, [&] { check_options(options); });

    if (const auto& needed = state.get<std::string>("forces"); needed != names_of(forces))
        throw InvalidArgument("{} needs the same forces again, in order: {}. These were given: {}",
                              state.source, needed, names_of(forces));
    options.forces = std::move(forces);
    check_options(options);
    return options;
}

std::string identity_of(const Device& device) {
    const auto& info = device.info();
    return message("{} ({})", device.backend(),
                   info.architecture.empty() ? info.name : info.name + ", " + info.architecture);
}

bool can_serve(const std::string& operation, const std::string& pin, const Tensor& positions,
               const Device& device) {
    const auto colon = pin.find(':');
    const auto variant = colon == std::string::npos ? "default" : pin.substr(colon + 1);
    try {
        const auto runtime = device.runtime();
        TuningJob job{operation, device, {}, {}, {}};
        for (const auto& input : runtime.operation(operation).inputs)
            job.inputs.push_back({positions.dtype(), input.name == "masses"
                                                         ? Shape{positions.size() / 3}
                                                         : positions.shape()});
        const auto variants = runtime.variants(job, pin.substr(0, colon));
        return variant == "default" || std::ranges::count(variants, variant) > 0;
    } catch (const Error&) {
        return false;
    }
}

/// Those that can be had here.
integrators::Pins saved_pins(const SavedState& state, const Device& device) {
    const auto note = [&](const std::string& cause) {
        device.runtime().services().log(
            LogLevel::note, message("{} was computed {}, so it goes on within rounding, and not "
                                    "bit for bit",
                                    state.source, cause));
    };
    if (const auto& saved = state.get<std::string>("device"); saved != identity_of(device)) {
        note(message("on {} rather than {}", saved, identity_of(device)));
        return {};
    }
    integrators::Pins pins;
    for (const auto& [name, item] : state.items) {
        if (!name.starts_with(pin_prefix)) continue;
        const auto operation = name.substr(pin_prefix.size());
        const auto& pin = state.get<std::string>(name);
        const auto wanted = device.runtime().pinned(operation);
        if (!wanted.empty() && wanted != pin && !pin.starts_with(wanted + ':'))
            note(message("with {} by {} rather than {}", operation, pin, wanted));
        else if (can_serve(operation, pin, state.get<Tensor>("positions"), device))
            pins[operation] = pin;
        else
            note(message("with {} by {}, which is not to be had here", operation, pin));
    }
    return pins;
}

Regrouping::Result saved_start(const SavedState& state, const Device& device) {
    Bodies bodies{state.get<Tensor>("masses"), state.get<Tensor>("positions"),
                  state.get<Tensor>("velocities")};
    if (state.has("radii")) bodies.radii = state.get<Tensor>("radii");
    blame(state, [&] { check_bodies(bodies); });
    auto ids = state.tensor("ids", i64, {bodies.count()}).to_vector<Index>();
    const Index next_id = saved_count(state, "next_id");
    require_sound(std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end() &&
                      (ids.empty() || (ids.front() >= 0 && ids.back() < next_id)),
                  state, "ids");
    // The stepper makes its own copy of the rest.
    const auto own =
        Bodies{bodies.masses, {}, {}, bodies.radii}.copy_to(device, bodies.masses.dtype());
    return {{own.masses, bodies.positions.to_device(device), bodies.velocities.to_device(device),
             own.radii},
            std::move(ids),
            next_id,
            saved_number(state, "energy_removed")};
}

} // namespace

void Track::save(SavedState& state) const {
    const auto host = roster_->masses.device().runtime().host();
    const auto [masses, positions, velocities, radii] = bodies();
    auto& items = state.items;
    items["masses"] = masses;
    items["positions"] = positions;
    items["velocities"] = velocities;
    if (radii.is_defined()) items["radii"] = radii;
    items["ids"] = Tensor::from(roster_->ids, {roster_->count()}, host);
    items["next_id"] = roster_->next_id;
    items["clock.origin"] = motion_.clock.origin;
    items["clock.carry"] = motion_.clock.carry;
    items["clock.ticks"] = motion_.clock.ticks;
    items["steps"] = motion_.steps;
    items["energy_removed"] = energy_removed_;
    items["interactions"] = interactions();
    items["device"] = identity_of(masses.device());
    if (roster_->forces)
        for (const auto& [operation, pin] : roster_->forces->pins())
            if (!pin.empty()) items[std::string(pin_prefix) + operation] = pin;
    std::vector<Event> excused;
    std::ranges::transform(excused_, std::back_inserter(excused), &Finding::at_entry);
    save_events(state, "stops", excused, host);
    ledger_.save(state, host);
    sentry_.save(state, host);
    motion_.stepper->save(state);
}

Track::Track(const SavedState& state, const Device& device, const SimulationOptions& options)
    : earlier_interactions_(saved_number(state, "interactions")) {
    motion_.clock = {std::abs(options.dt), saved_number(state, "clock.origin"),
                     saved_number(state, "clock.carry"),
                     saved_count(state, "clock.ticks", -largest_count)};
    require_sound(std::isfinite(motion_.clock.time()), state, "clock.ticks");
    motion_.steps = saved_count(state, "steps");
    auto start = saved_start(state, device);
    auto from_now = options;
    from_now.time = motion_.clock.time();
    start_from(std::move(start), from_now, saved_pins(state, device));
    motion_.stepper->restore(state);
    ledger_.restore(state);
    sentry_.restore(state);
    for (const auto& stop : saved_events(state, "stops"))
        excused_.push_back({stop, stop.time, stop.distance});
}

SavedState Course::save() {
    SavedState state{"nbody", state_version};
    auto& items = state.items;
    visit_options(
        options(), [&](const char* name, double value) { items[name] = value; },
        [&](const char* name, auto value, const auto& names) {
            items[name] = std::string(names.at(static_cast<std::size_t>(value)));
        });
    if (options_.accuracy) items["accuracy"] = *options_.accuracy;
    items["forces"] = names_of(options_.forces);
    items["chooses_summation"] = Index{chooses_summation_};
    items["chooses_dt"] = Index{chooses_dt_};
    items["time"] = time_;
    items["is_between_steps"] = Index{part_.has_value()};
    whole_.save(state);
    return state;
}

Course::Course(const SavedState& state, const Device& device, std::vector<Force> forces)
    : options_(saved_options(state, std::move(forces))),
      chooses_summation_(state.get<Index>("chooses_summation") != 0),
      chooses_dt_(state.get<Index>("chooses_dt") != 0), whole_(state, device, options_),
      time_(saved_number(state, "time")) {
    const auto& motion = whole_.motion();
    const bool is_between = state.get<Index>("is_between_steps") != 0;
    const double step = motion.next_step();
    const double ahead = std::abs(motion.clock.time_until(time_));
    const double rounding = motion.clock.slack(time_, std::numeric_limits<double>::infinity());
    require_sound(ahead <= (is_between ? step : 0) + 2 * rounding, state, "time");
    if (is_between) show_part(time_, Track::Stops::put_off, {});
}

} // namespace quern::nbody::simulation
