#pragma once

#include "nbody/kernels/direct_sum.hpp"
#include "portable/nbody/tilings.hpp"

#include <quern/nbody/pair_schedule.hpp>
#include <quern/provider.hpp>

namespace quern::portable {

/// For nbody.accelerations and nbody.potentials of at least one body.
template <class T> class DirectSumPlan final : public Plan {
public:
    DirectSumPlan(const Request& request, const nbody::Tiling& tiling)
        : count_(request.input(1).size()), components_(request.output(0).rank() == 2 ? 3 : 1),
          softening2_(static_cast<T>(std::pow(request.attribute<double>("softening"), 2))),
          scale_(static_cast<T>(request.attribute<double>("G") * (components_ == 3 ? 1 : -1))),
          schedule_(request.device(), dtype_of<T>, count_, tiling),
          sum_(nbody::kernels::sum_slices<T>(schedule_.tiling(), components_)),
          add_(nbody::kernels::add_slices<T>(schedule_.adding_group_size(), tiling.is_mutual)) {
        sum_.compile(request.context());
        add_.compile(request.context());
    }

    void run(const Call& call) const override {
        const auto out = call.output(0);
        const auto result = kernel::view(out, {count_, components_},
                                         {out.stride(0), components_ == 3 ? out.stride(1) : 0});
        const auto room = [&](Index size) { return call.scratch(size * components_ * sizeof(T)); };
        const auto& sizes = schedule_.workspace();
        const auto parts = room(sizes.parts);
        const auto reactions = room(sizes.reactions);
        const auto pending = room(sizes.pending);

        schedule_.run(call, [&](const nbody::PairLaunch& launch) {
            const auto& [first, end, blocks, slices, slice_length] = launch;
            sum_.in_groups(blocks, slices)
                .on(call)(call.input(0), call.input(1), softening2_, scale_, first, end,
                          slice_length, parts, reactions);
            add_.over(schedule_.added_bodies(launch), components_)
                .on(call)(parts, reactions, pending, first, end, slice_length,
                          schedule_.tiling().block(), result);
        });
    }

private:
    Index count_;
    int components_;
    T softening2_;
    T scale_;
    nbody::PairSchedule schedule_;
    decltype(nbody::kernels::sum_slices<T>({}, 0)) sum_;
    decltype(nbody::kernels::add_slices<T>(0, false)) add_;
};

inline std::unique_ptr<Plan> plan_direct_sum(const Request& request) {
    const Index count = request.input(1).size();
    if (count == 0) return make_plan([](const Call&) {});
    const auto tiling = choose_tiling(request.device(), request.dtype(), count, request.variant());
    return visit_real(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<DirectSumPlan<T>>(request, tiling);
    });
}

} // namespace quern::portable
