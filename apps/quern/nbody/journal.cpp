#include "nbody/journal.hpp"

#include "nbody/method.hpp"
#include "output_files.hpp"

#include <quern/formats/array.hpp>

namespace quern::command::gravity {
namespace {

/// The numbers of the invariants, in the order in which a checkpoint has them.
std::array<double*, 9> numbers_in(nbody::Invariants& each) {
    auto& [energy, removed, p, l] = each;
    return {&energy.kinetic, &energy.potential, &removed, p.data(), &p[1],
            &p[2],           l.data(),          &l[1],    &l[2]};
}

std::string initial_key(std::size_t number) { return message("command.initial.{}", number); }

} // namespace

void require_journal_outputs(const Arguments& arguments) {
    for (const char* flag : {"output", "trajectory", "log", "events"})
        if (const auto path = arguments.text(flag)) formats::require_table_output(*path);
    if (const auto path = arguments.text("plot")) require_plot_output(*path);

    std::map<std::filesystem::path, std::string> named;
    const auto name = [&](const std::string& path, const std::string& what) {
        std::error_code error;
        const auto [earlier, is_new] = named.emplace(
            std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error), what);
        if (!is_new && !error)
            throw InvalidArgument("{} is both {} and {}", path, earlier->second, what);
    };
    for (const std::string flag :
         {"trajectory", "log", "events", "plot", "snapshots", "checkpoint"})
        if (const auto path = arguments.text(flag)) name(*path, "--" + flag);
    // Only the final bodies may replace the first.
    const auto others = named;
    if (!arguments.operands().empty()) name(arguments.first_operand(), "the input");
    named = others;
    if (const auto path = arguments.text("output")) name(*path, "--output");

    const bool has_series = arguments.has("snapshots") || arguments.has("trajectory");
    if (requested_cadence(arguments, 1) && !has_series && !arguments.has("log"))
        throw InvalidArgument("--every and --every-steps need --snapshots, --trajectory or --log");
    if (arguments.has("elements") && !has_series && !arguments.has("output"))
        throw InvalidArgument("--elements needs -o, --snapshots or --trajectory");
}

double energy_error(const nbody::Invariants& before, const nbody::Invariants& after, DType dtype) {
    const double parts = std::abs(before.energy.kinetic) + std::abs(before.energy.potential);
    const double total = std::abs(before.energy.total());
    const double scale = total > 8 * dtype.epsilon() * parts ? total : parts;
    return std::abs(after.energy.total() + after.energy_removed - before.energy.total()) /
           (scale > 0 ? scale : 1);
}

Journal::Journal(Session& session, const Job& job) : session_(session), job_(job) {
    const auto& arguments = session.arguments();
    const auto* resumed = job.resumed();
    for (const std::string_view flag : {"snapshots", "trajectory"})
        if (const auto path = arguments.text(std::string(flag)))
            series_.emplace_back(
                *path, formats::SnapshotOptions{flag == "trajectory", arguments.has("elements")},
                resumed);
    if (const auto path = arguments.text("log")) log_.emplace(*path, resumed);
    if (arguments.has("plot")) plot_.emplace(resumed);
    if (!resumed) return;
    has_begun_ = true;
    initial_count_ = resumed->get<Index>("command.bodies");
    for (std::size_t i = 0; auto* number : numbers_in(initial_))
        *number = resumed->get<double>(initial_key(i++));
}

void Journal::save(SavedState& state) const {
    for (const auto& series : series_) series.save(state);
    if (log_) log_->save(state);
    if (plot_) plot_->save(state);
    state.items["command.bodies"] = initial_count_;
    auto first = initial();
    for (std::size_t i = 0; const auto* number : numbers_in(first))
        state.items[initial_key(i++)] = *number;
}

const nbody::Invariants& Journal::invariants() {
    if (latest_ && latest_->first == simulation_->time()) return latest_->second;
    const auto found = simulation_->invariants({session_.control("").stop});
    if (!std::isfinite(found.energy.total()))
        throw ComputationFailed(
            "the energy is beyond the range of {}: use units nearer to 1, or some --softening",
            job_.dtype());
    return latest_.emplace(simulation_->time(), found).second;
}

void Journal::begin(const nbody::Simulation& simulation) {
    simulation_ = &simulation;
    if (has_begun_) return;
    initial_count_ = simulation.count();
    initial_ = invariants();
    has_begun_ = true;
    write_records();
    plot_bodies();
    plot_energy();
}

void Journal::write_records() {
    const double time = simulation_->time();
    // A signal does not cut these short: the checkpoint that follows would count them as written.
    if (!series_.empty()) {
        auto file = job_.file();
        file.bodies = simulation_->bodies();
        file.ids = simulation_->ids();
        for (auto& series : series_) series.write(time, file);
    }
    if (!log_) return;
    if (!latest_ || latest_->first != time) latest_.emplace(time, simulation_->invariants());
    log_->write(time, simulation_->steps(), invariants(),
                energy_error(initial(), invariants(), job_.dtype()));
}

void Journal::plot_bodies() {
    if (plot_) plot_->add_bodies(simulation_->time(), simulation_->bodies(), simulation_->ids());
}

void Journal::plot_energy() {
    if (plot_)
        plot_->add_energy_error(simulation_->time(),
                                energy_error(initial(), invariants(), job_.dtype()));
}

std::vector<Visit> Journal::visits() {
    const auto& span = job_.span();
    const auto& options = job_.options();
    std::vector<Visit> visits;
    if (log_ || !series_.empty())
        visits.push_back({requested_cadence(session_.arguments(), options.dt)
                              .value_or(spread_cadence(span, options, 100, 1)),
                          [this] { write_records(); }});
    if (!plot_) return visits;
    if (!plot_->follows_orbits()) {
        // The energy costs as much as a step, and by the tree's finer angle as much as several.
        const Index gap = options.summation == nbody::Summation::tree ? 15 : 5;
        visits.push_back({spread_cadence(span, options, 200, gap), [this] { plot_energy(); }});
        return visits;
    }
    const auto often = span.time && options.integrator == nbody::Integrator::hermite
                           ? Cadence{.time = *span.time / 2000}
                           : spread_cadence(span, options, 2000, 1);
    visits.push_back({often, [this] {
                          plot_bodies();
                          plot_energy();
                      }});
    return visits;
}

nbody::Invariants Journal::finish() {
    const auto last = invariants();
    write_records();
    plot_bodies();
    plot_energy();
    return last;
}

std::string Journal::close() {
    const auto& arguments = session_.arguments();
    std::string lines;
    for (const auto& series : series_) {
        lines += message("wrote {}, with the bodies at {} times\n", series.index(), series.count());
        if (const auto leftover = series.leftover())
            session_.console().warning(
                message("{} and what follows it are from an earlier run", *leftover));
    }
    if (const auto path = arguments.text("log")) lines += message("wrote {}\n", *path);
    if (const auto path = arguments.text("plot"); path && plot_) {
        auto title = std::filesystem::path(job_.file().source).filename().string();
        if (title.starts_with("the ")) title.front() = 'T';
        const auto subtitle = message("{} bodies, {} steps of {} to the time {}",
                                      simulation_->count(), simulation_->steps(),
                                      name_of(job_.options().integrator, nbody::integrator_names),
                                      time_text(simulation_->time()));
        write_plot(*path, plot_->drawn(job_.file(), title, subtitle));
        lines += message("wrote {}\n", *path);
    }
    return lines;
}

} // namespace quern::command::gravity
