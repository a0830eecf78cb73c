#include "lbm/run.hpp"

#include "checkpoints.hpp"
#include "lbm/case_source.hpp"
#include "lbm/folder.hpp"
#include "lbm/forecast.hpp"
#include "lbm/inspection.hpp"
#include "lbm/summary.hpp"
#include "text_table.hpp"

namespace quern::command::flows {
namespace {

class FlowRun {
public:
    FlowRun(Session& session, const Job& job)
        : session_(session), job_(job), checkpoints_(session, "lbm"), resumed_(checkpoints_.read()),
          output_(session.arguments().text("output")), warnings_(job.setup.warnings) {
        if (output_) writable_in(*output_, "fields.vti");
    }

    Result to_the_end() {
        if (!session_.arguments().has("quiet"))
            session_.console().show(
                forecast(job_, resumed_ ? resumed_->get<Index>("steps") : 0).text);
        for (const auto& warning : warnings_) session_.console().warning(warning);
        // `--repeat` runs all but the last time with nothing written.
        for (Index left = session_.repeats(); left > 1; --left) {
            auto simulation = start();
            drive(simulation, nullptr, std::nullopt);
        }
        auto simulation = start();
        inspect_bodies(session_, job_.flow(), simulation.voxels(), warnings_);
        if (resumed_)
            session_.console().note(
                message("going on from {}, at step {}", checkpoints_.source(), simulation.steps()));
        std::optional<Folder> folder;
        if (output_) folder.emplace(*output_, job_, simulation, resumed_.has_value());
        resumed_.reset();
        return complete(simulation, folder ? &*folder : nullptr);
    }

private:
    lbm::Simulation start() {
        const lbm::SimulationOptions options{job_.device, job_.dtype};
        const auto control = session_.control("starting");
        const auto begin = std::chrono::steady_clock::now();
        auto simulation = resumed_ ? lbm::Simulation(job_.flow(), *resumed_, options, control)
                                   : lbm::Simulation(job_.flow(), options, control);
        job_.device.synchronize();
        timing_ = {std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count()};
        if (job_.duration.is_exact && simulation.steps() > job_.duration.most)
            throw InvalidArgument("the run is to end at step {}, counted from the start of the "
                                  "first run, but {} is at step {} already",
                                  job_.duration.most, checkpoints_.source(), simulation.steps());
        return simulation;
    }

    void warn(const std::string& warning) {
        warnings_.push_back(printable(warning));
        session_.console().warning(warning);
    }

    static SavedState save(const lbm::Simulation& simulation, Folder* folder) {
        if (folder) folder->flush();
        return simulation.save();
    }

    bool is_done(const lbm::Simulation& simulation) const {
        return simulation.steps() >= job_.duration.most ||
               (!job_.duration.is_exact && simulation.regime() != lbm::Regime::developing);
    }

    void go_to(lbm::Simulation& simulation, Index goal) {
        const Index first = simulation.steps();
        const auto& duration = job_.duration;
        const auto whole = session_.control("simulating");
        // Where the end is not known, the bar slows down as it nears it.
        const auto show = [&](double done) {
            const double share =
                (static_cast<double>(first) + done * static_cast<double>(goal - first)) /
                static_cast<double>(duration.expected);
            whole.progress(duration.is_exact ? share : 1 - std::exp(-1.5 * share));
        };
        timing_.stepping += seconds_of([&] {
            if (duration.is_exact)
                simulation.advance(goal - first, {whole.stop, show});
            else
                simulation.settle(goal - first, {whole.stop, show});
        });
        timing_.steps += simulation.steps() - first;
    }

    void drive(lbm::Simulation& simulation, Folder* folder, std::optional<Index> saving_steps) {
        const auto frame_steps = folder ? folder->frame_steps() : std::nullopt;
        while (!is_done(simulation)) {
            const Index first = simulation.steps();
            auto goal = job_.duration.most;
            for (const auto every : {frame_steps, saving_steps})
                if (every) goal = first + std::min(goal - first, *every - first % *every);
            const auto has_come = [&](std::optional<Index> every) {
                return every && simulation.steps() > first && simulation.steps() % *every == 0;
            };
            try {
                go_to(simulation, goal);
            } catch (const Cancelled&) {
                if (folder && has_come(frame_steps)) folder->add_frame();
                throw;
            }
            if (folder && has_come(frame_steps)) folder->add_frame();
            if (has_come(saving_steps) && !is_done(simulation))
                checkpoints_.write(save(simulation, folder));
        }
        if (!best_ || timing_.seconds() < best_->seconds()) best_ = timing_;
    }

    Result complete(lbm::Simulation& simulation, Folder* folder) try {
        drive(simulation, folder, checkpoints_.interval());
        if (checkpoints_.is_wanted_at_end()) checkpoints_.write(save(simulation, folder));
        auto result = summary(session_, job_, simulation, best_.value_or(timing_));
        if (job_.flow().watch.average_from && !simulation.has(lbm::Field::mean_velocity))
            warn("the run has ended before output.average_from, so there are no averages");
        if (folder) {
            result.text += folder->finish(session_.control("writing"));
            if (const auto others = folder->left_by_others(); !others.empty())
                warn(message("{} also holds {} from another run", output_.value_or(""),
                             join(others)));
        }
        result.json["warnings"] = warnings_;
        if (checkpoints_.is_wanted_at_end())
            result.text += message("wrote {}\n", checkpoints_.path());
        if (!job_.duration.is_exact && simulation.regime() == lbm::Regime::developing)
            result.failure = ComputationFailed(
                "the flow is neither steady nor periodic after {} s. Set run.most_time to wait "
                "longer. If it is turbulent, give --time, and set output.average_from",
                rounded(simulation.time()));
        return result;
    } catch (const ComputationFailed&) {
        // What led up to a failure is what explains it.
        if (folder) folder->flush();
        throw;
    } catch (const Cancelled&) {
        if (folder) folder->flush();
        checkpoints_.write_on_interrupt([&] { return simulation.save(); });
        throw;
    }

    Session& session_;
    const Job& job_;
    Checkpoints checkpoints_;
    std::optional<SavedState> resumed_;
    std::optional<std::string> output_;
    std::vector<std::string> warnings_;
    Timing timing_;
    std::optional<Timing> best_;
};

} // namespace

Result run_lbm(Session& session) {
    if (session.arguments().has("print-case")) return print_case(session.arguments());
    const Job job(session);
    if (session.arguments().has("dry-run")) return dry_run(session, job);
    return FlowRun(session, job).to_the_end();
}

} // namespace quern::command::flows
