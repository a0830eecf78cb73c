#include "nbody/job.hpp"

#include "nbody/body_checks.hpp"
#include "nbody/force_expression.hpp"
#include "nbody/method.hpp"
#include "nbody/origin.hpp"

namespace quern::command::gravity {
namespace {

std::string force_key(std::size_t number) { return message("command.force.{}", number); }

Index bodies_with_mass(const Tensor& masses) {
    return masses.size() - std::ranges::count(masses.to_vector<double>(), 0.0);
}

} // namespace

Job::Job(Session& session, std::optional<SavedState> resumed)
    : session_(session), span_(session.arguments()), resumed_(std::move(resumed)),
      device_(session.runtime().host()), requested_dt_(span_.dt.value_or(0)),
      force_texts_(session.arguments().all("force")) {
    options_ = with_flags({}, session.arguments());
    for (const auto& text : force_texts_) options_.forces.push_back(force_from(text));
    if (resumed_)
        take_up(*resumed_);
    else
        begin_anew();
}

void Job::begin_anew() {
    const auto& arguments = session_.arguments();
    auto origin = read_origin(session_);
    if (!origin)
        throw InvalidArgument(
            "nbody needs an input file, --plummer N, --disc N, --galaxies N or --resume FILE");
    file_ = std::move(origin->file);
    fingerprint_ = origin->fingerprint;
    options_.gravity.G = file_.units.G;
    if (!arguments.has("softening") && origin->softening > 0) {
        options_.gravity.softening = origin->softening;
        session_.console().note(message("took the softening {}, which suits {}",
                                        rounded(origin->softening), file_.source));
    }
    dtype_ = session_.precision().value_or(file_.bodies.masses.dtype());
    const Index count = file_.bodies.count();
    const Index sources = bodies_with_mass(file_.bodies.masses);
    choose_integrator(count, sources);
    require_effective(options_, arguments, file_.bodies);
    choose_device(count, sources);
    require_in_range(file_, options_.gravity, dtype_);
    if (dtype_ != file_.bodies.masses.dtype())
        file_.bodies = file_.bodies.copy_to(session_.runtime().host(), dtype_);
    if (const auto warning = coincidence_warning(file_, options_.gravity))
        session_.console().warning(*warning);
    options_.dt = requested_dt_;
    choose_step(settle_on_operation());
    if (arguments.has("theta") && options_.summation != nbody::Summation::tree)
        session_.console().note(
            "--theta plays no part in a direct sum: --gravity tree takes the tree");
}

void Job::choose_integrator(Index count, Index sources) {
    // Who names only an end wants the orbits right, and for few bodies that costs little.
    const bool is_free = !session_.arguments().has("integrator") && !span_.dt && !span_.steps &&
                         options_.summation != nbody::Summation::tree;
    if (!is_free || sources > 32 || count > 1000) return;
    options_.integrator = nbody::Integrator::radau15;
}

void Job::choose_device(Index count, Index sources) {
    auto needs = session_.runtime().requirements("nbody.accelerations",
                                                 {{dtype_, {count, 3}}, {dtype_, {count}}});
    needs.flops *= (static_cast<double>(span_.expected_steps()) + 1) *
                   static_cast<double>(sources) / static_cast<double>(std::max<Index>(count, 1));
    // However many steps there are, a device takes longer to start one than the host for so few
    // pairs.
    if (static_cast<double>(count) * static_cast<double>(sources) < 1e5) needs.flops = 1;
    device_ = session_.runtime().device(session_.device_id(), needs);
}

double Job::settle_on_operation() {
    // A pin takes the place of the plain loop, and only then is it known which operation serves.
    while (true) {
        const auto trial = start(false);
        options_ = trial.options();
        std::string operation(trial.operation());
        const bool needs_jerks = options_.integrator == nbody::Integrator::hermite;
        if (operation.empty()) operation = needs_jerks ? "nbody.jerks" : "nbody.accelerations";
        if (operation == operation_) return options_.dt;
        operation_ = session_.main_operation(operation).name;
        if (session_.pinned_provider().empty()) return options_.dt;
    }
}

void Job::choose_step(double suggested) {
    const bool is_free = has_free_steps(options_);
    options_.dt = is_free ? std::copysign(suggested, span_.time.value_or(suggested))
                          : span_.fitted(suggested);
    if (span_.dt) return;
    const auto integrator = name_of(options_.integrator, nbody::integrator_names);
    if (is_free)
        session_.console().note(
            message("no --dt was given: {} chooses each step, and tries {} first", integrator,
                    options_.dt));
    else
        session_.console().note(
            message("no --dt was given: took {} for {}, from the bodies' time scales at the start",
                    options_.dt, integrator));
}

void Job::take_up(const SavedState& state) {
    if (!state.has("command.fingerprint"))
        throw InvalidArgument("{} was saved by a program of its own, not by quern nbody",
                              state.source);
    file_ = formats::BodiesFile::restored(state);
    require_same_job(state);
    const auto& masses = state.get<Tensor>("masses");
    dtype_ = masses.dtype();
    if (const auto asked = session_.precision().value_or(dtype_); asked != dtype_)
        throw InvalidArgument("--precision is {}, but was {} in the run that {} holds", asked,
                              dtype_, state.source);
    choose_device(masses.size(), bodies_with_mass(masses));
    settle_on_operation();
    require_same_method(options_, session_.arguments(), state.source);
}

void Job::require_same_job(const SavedState& state) {
    fingerprint_ = state.get<std::string>("command.fingerprint");
    requested_dt_ = state.get<double>("command.dt");
    if (span_.dt && requested_dt_ != 0 && std::abs(*span_.dt) != std::abs(requested_dt_))
        throw InvalidArgument("--dt is {}, but was {} in the run that {} holds", *span_.dt,
                              requested_dt_, state.source);
    if (span_.dt && requested_dt_ == 0)
        throw InvalidArgument("--dt is {}, but was left out in the run that {} holds", *span_.dt,
                              state.source);
    if (const auto units = requested_units(session_.arguments());
        units && units->G != file_.units.G)
        throw InvalidArgument("G is {}, but was {} in the run that {} holds", units->G,
                              file_.units.G, state.source);

    std::vector<std::string> texts;
    while (state.has(force_key(texts.size())))
        texts.push_back(state.get<std::string>(force_key(texts.size())));
    if (!force_texts_.empty() && force_texts_ != texts)
        throw InvalidArgument("--force is '{}', but was '{}' in the run that {} holds",
                              join(force_texts_), join(texts), state.source);
    if (force_texts_.empty())
        for (const auto& text : texts) options_.forces.push_back(force_from(text));
    force_texts_ = texts;

    if (const auto origin = read_origin(session_); origin && origin->fingerprint != fingerprint_)
        throw InvalidArgument(
            "{} holds a run that began with other bodies than those of {}. To go on with "
            "it, name no bodies; to start anew, do not resume",
            state.source, origin->file.source);
}

nbody::Simulation Job::start(bool is_last) {
    const auto on_device = [&] {
        return device().is_host() ? file_.bodies : file_.bodies.copy_to(device(), dtype_);
    };
    auto simulation = resumed_
                          ? nbody::Simulation(*resumed_, device(), options_.forces)
                          : nbody::Simulation(on_device(), options_, session_.control("starting"));
    if (is_last) {
        file_.bodies = {};
        resumed_.reset();
        session_.runtime().host().trim_pool();
    }
    return simulation;
}

void Job::save(SavedState& state) const {
    file_.save(state);
    state.items["command.fingerprint"] = fingerprint_;
    state.items["command.dt"] = requested_dt_;
    for (std::size_t i = 0; i < force_texts_.size(); ++i)
        state.items[force_key(i)] = force_texts_[i];
}

} // namespace quern::command::gravity
