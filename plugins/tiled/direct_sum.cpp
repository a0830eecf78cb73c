#include "tiled/plans.hpp"

#include <quern/nbody/pair_schedule.hpp>

namespace quern::tiled {
namespace {

/// Where a launch writes, in elements.
struct Destination {
    void* memory;
    Index offset;
    Index stride;
    Index component_stride;
};

/// What the first pass leaves for the second, and the second for later launches.
struct Workspace {
    Scratch parts;
    Scratch reactions;
    Scratch pending;
};

template <class T> class DirectSumPlan final : public Plan {
public:
    explicit DirectSumPlan(const Request& request)
        : count_(request.input(1).size()), components_(request.output(0).rank() == 2 ? 3 : 1),
          softening2_(static_cast<T>(std::pow(request.attribute<double>("softening"), 2))),
          scale_(static_cast<T>(request.attribute<double>("G") * (components_ == 3 ? 1 : -1))),
          schedule_(request.device(), dtype_of<T>, count_,
                    tiling_for(request.device(), dtype_of<T>, count_)) {
        const std::string_view dialect = request.context().dialect();
        sum_ = compile(request,
                       direct_sum_source(dialect, dtype_of<T>, components_, schedule_.tiling()));
        if (!schedule_.is_whole_at_once())
            add_ = compile(request,
                           add_parts_source(dialect, dtype_of<T>, schedule_.adding_group_size()));
    }

    void run(const Call& call) const override {
        const auto out = call.output(0);
        const auto room = [&](Index size) { return call.scratch(size * components_ * sizeof(T)); };
        const auto& sizes = schedule_.workspace();
        const Workspace workspace{room(add_ ? sizes.parts : 0), room(sizes.reactions),
                                  room(sizes.pending)};
        schedule_.run(call, [&](const nbody::PairLaunch& launch) {
            const Destination result{out.memory(), out.offset() + launch.first * out.stride(0),
                                     out.stride(0), components_ == 3 ? out.stride(1) : 0};
            const Destination parts{workspace.parts.memory(), 0, 1, launch.targets()};
            sum(call, launch, workspace, add_ ? parts : result);
            if (add_) add(call, launch, workspace, result);
        });
    }

private:
    void sum(const Call& call, const nbody::PairLaunch& launch, const Workspace& workspace,
             const Destination& to) const {
        const auto positions = call.input(0);
        const auto masses = call.input(1);
        call.launch(sum_, linear_grid(launch.blocks * launch.slices, schedule_.tiling().group_size),
                    {bind_memory(positions.memory()),
                     bind_value(positions.offset()),
                     bind_value(positions.stride(0)),
                     bind_value(positions.stride(1)),
                     bind_memory(masses.memory()),
                     bind_value(masses.offset()),
                     bind_value(masses.stride(0)),
                     bind_value(count_),
                     bind_value(launch.first),
                     bind_value(launch.end),
                     bind_value(launch.blocks),
                     bind_value(launch.slices),
                     bind_value(launch.slice_length),
                     bind_value(softening2_),
                     bind_value(scale_),
                     bind_memory(to.memory),
                     bind_value(to.offset),
                     bind_value(to.stride),
                     bind_value(to.component_stride),
                     bind_memory(workspace.reactions.memory())});
    }

    void add(const Call& call, const nbody::PairLaunch& launch, const Workspace& workspace,
             const Destination& to) const {
        const auto& tiling = schedule_.tiling();
        const auto group_size = schedule_.adding_group_size();
        const Index bodies = schedule_.added_bodies(launch);
        call.launch(
            add_, linear_grid(components_ * divide_up(bodies, group_size), group_size),
            {bind_memory(workspace.parts.memory()), bind_memory(workspace.reactions.memory()),
             bind_memory(workspace.pending.memory()), bind_value(components_), bind_value(count_),
             bind_value(launch.first), bind_value(launch.end), bind_value(launch.slice_length),
             bind_value(tiling.is_mutual ? tiling.block() : Index{0}), bind_memory(to.memory),
             bind_value(to.offset), bind_value(to.stride), bind_value(to.component_stride)});
    }

    Index count_;
    Index components_;
    T softening2_;
    T scale_;
    nbody::PairSchedule schedule_;
    KernelHandle sum_ = nullptr;
    /// Null where the first pass gives whole sums.
    KernelHandle add_ = nullptr;
};

} // namespace

std::unique_ptr<Plan> plan_direct_sum(const Request& request) {
    return visit_real(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<DirectSumPlan<T>>(request);
    });
}

} // namespace quern::tiled
