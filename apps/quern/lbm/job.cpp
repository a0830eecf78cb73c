#include "lbm/job.hpp"

#include "lbm/case_source.hpp"

#include <cmath>

namespace quern::command::flows {
namespace {

/// A stream settles once it has flushed the domain a few times. Without one, momentum has to
/// diffuse.
double usual_settling_time(const lbm::Flow& flow) {
    const auto& domain = flow.domain;
    const double passage = flow.reference.length / flow.reference.speed;
    const double diffusion = passage * std::min(flow.reynolds() / 2, 250.);
    for (std::size_t side = 0; side < 2 * domain.dimensions; ++side)
        if (flow.sides[side].kind == lbm::Side::Kind::inlet)
            return 5 * static_cast<double>(domain.cells[side / 2]) * domain.spacing /
                   flow.reference.speed;
    return diffusion;
}

Duration duration_of(const Job& job) {
    const auto& run = job.described.run;
    if (run.steps || run.time) {
        const auto steps = run.steps ? *run.steps : job.steps_in(run.time.value_or(0));
        return {true, steps, steps};
    }
    // Sound, too, has to cross the domain many times before it has died away.
    const auto settling = std::max(job.steps_in(usual_settling_time(job.flow())),
                                   20 * std::ranges::max(job.flow().domain.cells));
    const auto usual = job.setup.ramp_steps + std::max<Index>(settling, 2000);
    const auto most = run.most_time ? job.steps_in(*run.most_time) : 10 * usual;
    return {false, most, std::min(usual, most)};
}

lbm::Setup named_setup(const lbm::Flow& flow, const std::string& source) try {
    return lbm::set_up(flow);
} catch (const InvalidArgument& error) {
    throw InvalidArgument("{}: {}", source, error.what());
}

} // namespace

Job::Job(Session& session)
    : described(read_case(session)),
      setup(named_setup(flow(), session.arguments().first_operand())), duration(duration_of(*this)),
      dtype(session.precision().value_or(f32)), device(session.runtime().host()) {
    if (dtype == f64 && setup.scheme.storage == lbm::Storage::half)
        throw InvalidArgument("16-bit storage computes in f32: leave out --precision f64");
    if (described.output.has_frame_pictures && !described.output.every)
        session.console().note("output.pictures is for the frames of a series: set output.every");
    session.main_operation(block_operation);
    constexpr double flops_in_a_cell = 200;
    const double updates = static_cast<double>(cells()) * static_cast<double>(duration.expected);
    // However many steps there are, a device takes longer to start one than the host takes for so
    // few cells.
    const double flops = cells() < 4096 ? 1 : 1 + flops_in_a_cell * updates;
    device = session.runtime().device(session.device_id(), {dtype, block_operation, flops});
}

Index Job::steps_in(double seconds) const {
    return std::llround(std::min(seconds / setup.dt, 1e17));
}

} // namespace quern::command::flows
