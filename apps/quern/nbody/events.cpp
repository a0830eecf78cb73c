#include "nbody/events.hpp"

#include "nbody/method.hpp"
#include "nbody/span.hpp"
#include "text_table.hpp"

#include <quern/formats/table_writer.hpp>
#include <quern/tensor/choices.hpp>

namespace quern::command::gravity {
namespace {

using Kind = nbody::Event::Kind;

constexpr std::size_t most_in_text = 10;
constexpr std::size_t most_in_json = 1000;

std::string sentence(const nbody::Event& event, const formats::BodiesFile& file) {
    const auto first = printable(file.name(event.first));
    const auto when = message("at the time {}", time_text(event.time));
    const auto distance = rounded(event.distance);
    if (event.kind == Kind::escape)
        return message("{} escapes {}, {} from the centre of mass", first, when, distance);
    const auto second = printable(file.name(event.second));
    if (event.kind == Kind::merger) return message("{} merges into {} {}", second, first, when);
    if (event.kind == Kind::collision) return message("{} and {} collide {}", first, second, when);
    return message("{} and {} come within {} {}", first, second, distance, when);
}

Json json_of(const nbody::Event& event, const formats::BodiesFile& file) {
    Json json{{"kind", name_of(event.kind, nbody::event_names)},
              {"time", event.time},
              {"distance", event.distance}};
    for (const Index id : {event.first, event.second}) {
        if (id < 0) continue;
        json["ids"].push_back(id);
        json["names"].push_back(file.name(id));
    }
    return json;
}

void write_events(const std::string& path, std::span<const nbody::Event> events,
                  const formats::BodiesFile& file) {
    formats::TableWriter writer(path);
    for (const char* heading :
         {"kind", "time", "distance", "first_id", "second_id", "first", "second"})
        writer.text(heading);
    writer.end_row();
    for (const auto& event : events) {
        writer.text(name_of(event.kind, nbody::event_names));
        writer.number(event.time);
        writer.number(event.distance);
        writer.number(event.first);
        writer.number(event.second);
        writer.text(file.name(event.first));
        writer.text(event.second < 0 ? "" : file.name(event.second));
        writer.end_row();
    }
    writer.commit();
}

void warn_of_unresolved(Session& session, const nbody::Simulation& simulation,
                        const formats::BodiesFile& file) {
    const auto events = simulation.events();
    const auto first = std::ranges::find(events, Kind::unresolved, &nbody::Event::kind);
    if (first == events.end()) return;
    const Index count = simulation.event_count(Kind::unresolved);
    session.console().warning(message("{}, a close encounter that the step cannot follow{}. Take a "
                                      "smaller --dt, some --softening, or --integrator {}",
                                      sentence(*first, file),
                                      count > 1 ? message(" (the first of {})", count) : "",
                                      simulation.count() > 32 ? "hermite" : "radau15"));
}

} // namespace

void save_stop(const nbody::Event& stop, SavedState& state) {
    state.items["command.stop.kind"] = name_of(stop.kind, nbody::event_names);
    state.items["command.stop.time"] = stop.time;
    state.items["command.stop.first"] = stop.first;
    state.items["command.stop.second"] = stop.second;
    state.items["command.stop.distance"] = stop.distance;
}

std::optional<nbody::Event> saved_stop(const SavedState& state) {
    if (!state.has("command.stop.kind")) return std::nullopt;
    return nbody::Event{
        parse_choice<Kind>(state.get<std::string>("command.stop.kind"), nbody::event_names,
                           "kind of event"),
        state.get<double>("command.stop.time"), state.get<Index>("command.stop.first"),
        state.get<Index>("command.stop.second"), state.get<double>("command.stop.distance")};
}

void report_events(Session& session, const nbody::Simulation& simulation,
                   const formats::BodiesFile& file, const std::optional<nbody::Event>& stop,
                   Result& result) {
    const auto events = simulation.events();
    Index total = 0;
    for (std::size_t i = 0; i < nbody::event_names.size(); ++i) {
        const Index count = simulation.event_count(static_cast<Kind>(i));
        result.json["event_counts"][std::string(nbody::event_names.at(i))] = count;
        total += count;
    }
    result.json["events"] = Json::array();
    for (const auto& event : events.first(std::min(events.size(), most_in_json)))
        result.json["events"].push_back(json_of(event, file));
    result.json["stopped_by"] = stop ? json_of(*stop, file) : Json();

    const auto shown = events.first(std::min(events.size(), most_in_text));
    for (const auto& event : shown) result.text += sentence(event, file) + '\n';
    const auto path = session.arguments().text("events");
    if (total > std::ssize(shown))
        result.text += message("and {} more events{}\n", total - std::ssize(shown),
                               path ? "" : ": --events FILE.csv lists them");
    if (stop) result.text += message("stopped early: {}\n", sentence(*stop, file));
    warn_of_unresolved(session, simulation, file);
    if (!path) return;
    write_events(*path, events, file);
    if (total > std::ssize(events))
        session.console().warning(
            message("{} lists the first {} of {} events", *path, events.size(), total));
    result.text += message("wrote {}\n", *path);
}

} // namespace quern::command::gravity
