#include "nbody/method.hpp"

#include <quern/tensor/choices.hpp>

namespace quern::command::gravity {
namespace {

template <class Enumeration, class Names>
void take_choice(Enumeration& value, const Arguments& arguments, const std::string& flag,
                 const Names& names) {
    if (const auto name = arguments.choice(flag, {names.begin(), names.end()}))
        value = parse_choice<Enumeration>(*name, names, flag);
}

std::optional<double> not_negative(const Arguments& arguments, const std::string& flag) {
    const auto value = arguments.real(flag);
    if (value && *value < 0) throw InvalidArgument("--{} must be at least 0, not {}", flag, *value);
    return value;
}

std::map<std::string, std::string> as_flags(const nbody::SimulationOptions& options) {
    return {{"integrator", name_of(options.integrator, nbody::integrator_names)},
            {"gravity", name_of(options.summation, nbody::summation_names)},
            {"theta", to_text(options.opening_angle)},
            {"softening", to_text(options.gravity.softening)},
            {"accuracy", options.accuracy ? to_text(*options.accuracy) : "left out"},
            {"encounter-distance", to_text(options.encounters.distance)},
            {"on-encounter", name_of(options.encounters.action, nbody::encounter_names)},
            {"escape-distance", to_text(options.escapes.distance)},
            {"on-escape", name_of(options.escapes.action, nbody::escape_names)}};
}

} // namespace

nbody::SimulationOptions with_flags(nbody::SimulationOptions options, const Arguments& arguments) {
    if (const auto name = arguments.text("integrator").value_or(""); same_name(name, "ias15"))
        options.integrator = nbody::Integrator::radau15;
    else if (same_name(name, "whfast"))
        options.integrator = nbody::Integrator::wisdom_holman;
    else
        take_choice(options.integrator, arguments, "integrator", nbody::integrator_names);
    take_choice(options.summation, arguments, "gravity", nbody::summation_names);
    take_choice(options.encounters.action, arguments, "on-encounter", nbody::encounter_names);
    take_choice(options.escapes.action, arguments, "on-escape", nbody::escape_names);
    if (arguments.has("merge")) {
        if (arguments.has("on-encounter") && options.encounters.action != nbody::OnEncounter::merge)
            throw InvalidArgument("give --merge or --on-encounter, not both");
        options.encounters.action = nbody::OnEncounter::merge;
    }
    for (const auto& [flag, value] : {std::pair{"theta", &options.opening_angle},
                                      {"softening", &options.gravity.softening},
                                      {"encounter-distance", &options.encounters.distance},
                                      {"escape-distance", &options.escapes.distance}})
        *value = not_negative(arguments, flag).value_or(*value);
    if (arguments.has("accuracy")) options.accuracy = not_negative(arguments, "accuracy");
    return options;
}

void require_same_method(const nbody::SimulationOptions& saved, const Arguments& arguments,
                         const std::string& source) {
    auto asked = with_flags(saved, arguments);
    if (asked.summation == nbody::Summation::automatic) asked.summation = saved.summation;
    const auto before = as_flags(saved);
    for (const auto& [flag, value] : as_flags(asked))
        if (value != before.at(flag))
            throw InvalidArgument("--{} is {}, but was {} in the run that {} holds", flag, value,
                                  before.at(flag), source);
}

void require_effective(const nbody::SimulationOptions& options, const Arguments& arguments,
                       const nbody::Bodies& bodies) {
    using enum nbody::OnEncounter;
    const auto action = options.encounters.action;
    if ((action == merge || action == stop) && options.encounters.distance == 0 &&
        !bodies.radii.is_defined())
        throw InvalidArgument(
            "points never touch: to {} on an encounter, give --encounter-distance, or "
            "a table with a radius column",
            name_of(action, nbody::encounter_names));
    if (arguments.has("on-escape") && options.escapes.distance == 0)
        throw InvalidArgument("--on-escape needs --escape-distance");
    if (options.accuracy && options.integrator != nbody::Integrator::radau15 &&
        options.integrator != nbody::Integrator::hermite)
        throw InvalidArgument("--accuracy is for radau15 and hermite. That of {} follows from --dt",
                              name_of(options.integrator, nbody::integrator_names));
}

bool has_free_steps(const nbody::SimulationOptions& options) {
    return options.integrator == nbody::Integrator::radau15 && options.accuracy != 0.0;
}

} // namespace quern::command::gravity
