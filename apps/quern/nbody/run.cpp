#include "nbody/run.hpp"

#include "checkpoints.hpp"
#include "nbody/events.hpp"
#include "nbody/journal.hpp"
#include "nbody/summary.hpp"

namespace quern::command::gravity {
namespace {

/// With no step to take, the forces are still found once, which times them.
Timing time_forces(const nbody::Simulation& simulation, const Control& control) {
    const auto& options = simulation.options();
    const auto bodies = simulation.bodies();
    const auto& [masses, x, v, radii] = bodies;
    const auto operation = simulation.operation();
    const double seconds = seconds_of([&] {
        if (options.integrator == nbody::Integrator::hermite)
            nbody::jerks(x, v, bodies, options.gravity, {control});
        else if (options.summation == nbody::Summation::tree)
            nbody::tree_accelerations(x, masses, options.gravity, options.opening_angle, {control});
        else if (operation == "nbody.field")
            nbody::field(x, x, masses, options.gravity, {control});
        else
            nbody::accelerations(x, masses, options.gravity, {control});
        x.device().synchronize();
    });
    return {seconds, std::pow(static_cast<double>(bodies.count()), 2)};
}

class Run {
public:
    explicit Run(Session& session)
        : session_(session), checkpoints_(session, "nbody"), job_(session, checkpoints_.read()),
          first_step_(job_.resumed() ? job_.resumed()->get<Index>("command.steps") : 0) {}

    Result to_the_end() {
        // `--repeat` runs all but the last time with nothing written.
        for (Index left = session_.repeats(); left > 1; --left) {
            auto simulation = job_.start(false);
            Driver driver(simulation, job_.span(), first_step_);
            drive(simulation, driver, {});
        }
        if (const auto* state = job_.resumed()) take_up(*state);
        Journal journal(session_, job_);
        auto simulation = job_.start(true);
        Driver driver(simulation, job_.span(), first_step_);
        const auto save = [&] {
            auto state = simulation.save();
            job_.save(state);
            journal.save(state);
            state.items["command.steps"] = driver.now().steps;
            if (stop_) save_stop(*stop_, state);
            return state;
        };
        try {
            journal.begin(simulation);
            auto visits = journal.visits();
            if (const auto steps = checkpoints_.interval())
                visits.push_back({{.steps = *steps}, [&] { checkpoints_.write(save()); }});
            if (stop_)
                best_ = time_forces(simulation, session_.control("integrating"));
            else
                stop_ = drive(simulation, driver, visits);
            const auto last = journal.finish();
            if (checkpoints_.is_wanted_at_end()) checkpoints_.write(save());
            return conclude(simulation, journal, last);
        } catch (const ComputationFailed&) {
            if (journal.has_begun()) report_failure(simulation, journal);
            throw;
        } catch (const Error&) {
            if (session_.control("").stop.stop_requested() && journal.has_begun())
                checkpoints_.write_on_interrupt(save);
            throw;
        }
    }

private:
    void take_up(const SavedState& state) {
        // A span that the checkpoint is past must be refused before any record is cut back.
        auto simulation = job_.start(false);
        const auto now = Driver(simulation, job_.span(), first_step_).now();
        // A job that is requeued must not run on through what ended it.
        if (!session_.arguments().has("resume")) stop_ = saved_stop(state);
        session_.console().note(
            stop_ ? message("an event has ended the run in {}. To go past it, give --resume",
                            checkpoints_.source())
                  : message("going on from {}, at step {} and the time {}", checkpoints_.source(),
                            now.steps, now.time));
    }

    /// What led up to a failure is what explains it.
    void report_failure(const nbody::Simulation& simulation, Journal& journal) const {
        Result result;
        report_events(session_, simulation, job_.file(), std::nullopt, result);
        if (simulation.event_count(nbody::Event::Kind::collision) > 0)
            result.text += "bodies that touch go on through each other, unless --merge is given\n";
        session_.console().show(result.text + journal.close());
    }

    std::optional<nbody::Event> drive(const nbody::Simulation& simulation, Driver& driver,
                                      const std::vector<Visit>& visits) {
        const double before = simulation.interactions();
        const auto control = session_.control("integrating");
        const auto stop = driver.run(visits, control);
        auto timing = Timing{driver.seconds(), simulation.interactions() - before};
        if (timing.interactions == 0) timing = time_forces(simulation, control);
        if (timing.seconds < best_.seconds) best_ = timing;
        return stop;
    }

    Result conclude(const nbody::Simulation& simulation, Journal& journal,
                    const nbody::Invariants& last) {
        const auto written = write_output(simulation);
        auto result = summary(session_, job_, simulation, journal, last, best_);
        report_events(session_, simulation, job_.file(), stop_, result);
        result.text += written + journal.close();
        if (checkpoints_.is_wanted_at_end())
            result.text += message("wrote {}\n", checkpoints_.path());
        return result;
    }

    std::string write_output(const nbody::Simulation& simulation) const {
        const auto path = session_.arguments().text("output");
        if (!path) return "";
        auto file = job_.file();
        file.bodies = simulation.bodies();
        file.ids = simulation.ids();
        const auto write =
            session_.arguments().has("elements") ? formats::write_elements : formats::write_bodies;
        write(*path, file, session_.control("writing"));
        return message("wrote {}\n", *path);
    }

    Session& session_;
    Checkpoints checkpoints_;
    Job job_;
    Index first_step_;
    Timing best_;
    std::optional<nbody::Event> stop_;
};

} // namespace

Result run_nbody(Session& session) {
    require_journal_outputs(session.arguments());
    return Run(session).to_the_end();
}

} // namespace quern::command::gravity
