#pragma once

#include "nbody/kernels/point_sums.hpp"
#include "portable/dense/kernel_shelf.hpp"
#include "portable/nbody/tilings.hpp"

#include <quern/nbody/pair_schedule.hpp>
#include <quern/provider.hpp>

namespace quern::portable {

/// For nbody.field and nbody.jerks at one point or more. The kernels do not depend on the shapes,
/// and come from a shelf, so a new shape traces nothing.
template <class T> class PointSumPlan final : public Plan {
public:
    PointSumPlan(const Request& request, const Tiling& tiling, KernelShelf& shelf)
        : has_jerks_(request.output_count() == 2), points_(request.input(0).extent(0)),
          sources_(request.input(2).extent(0)), is_one_a_group_(points_ < 16),
          softening2_(static_cast<T>(std::pow(request.attribute<double>("softening"), 2))),
          scale_(static_cast<T>(request.attribute<double>("G"))),
          schedule_(make_schedule(request.device(), tiling)),
          sum_(shelf.get(message("sum {} {} {} {}", dtype_of<T>, name_of(schedule_.tiling()),
                                 has_jerks_, is_one_a_group_),
                         [&] {
                             return nbody::kernels::sum_at_points<T>(schedule_.tiling(), has_jerks_,
                                                                     is_one_a_group_);
                         })),
          add_(shelf.get(message("add {} {}", dtype_of<T>, schedule_.adding_group_size()), [&] {
              return nbody::kernels::add_point_slices<T>(schedule_.adding_group_size());
          })) {
        sum_.compile(request.context());
        if (launch_for(schedule_.launch_from(0)).slices > 1) add_.compile(request.context());
    }

    void run(const Call& call) const override {
        const Index components = has_jerks_ ? 6 : 3;
        const auto last = call.output(call.output_count() - 1);
        const auto jerks = kernel::view(last, {has_jerks_ ? points_ : 0, 3}, last.strides());
        const auto input = [&](int moving, int resting) {
            return call.input(has_jerks_ ? moving : resting);
        };
        schedule_.run(call, [&](const nbody::PairLaunch& planned) {
            const auto [first, end, blocks, slices, slice_length] = launch_for(planned);
            const auto parts =
                call.scratch(slices > 1 ? slices * components * (end - first) * sizeof(T) : 0);
            sum_.in_groups(blocks, slices)
                .on(call)(input(0, 0), input(1, 0), input(2, 1), input(3, 1), input(4, 2),
                          softening2_, scale_, first, end, slice_length, parts, call.output(0),
                          jerks);
            if (slices == 1) return;
            add_.over(end - first, components)
                .on(call)(parts, first, end, slices, call.output(0), jerks);
        });
    }

private:
    nbody::PairSchedule make_schedule(const DeviceInfo& device, Tiling tiling) const {
        // A tile of velocities takes as much shared memory as a mutual sum's reactions.
        auto as_mutual = tiling;
        as_mutual.is_mutual = has_jerks_;
        tiling.group_size = as_mutual.fitted_to(device, dtype_of<T>).group_size;
        return {device, dtype_of<T>, points_, std::max<Index>(sources_, 1), tiling};
    }

    nbody::PairLaunch launch_for(const nbody::PairLaunch& planned) const {
        if (!is_one_a_group_) return planned;
        // Each thread needs several sources to pay for the sum over its group.
        const Index length =
            std::max(planned.slice_length, Index{8} * schedule_.tiling().group_size);
        return {planned.first, planned.end, planned.targets(),
                std::max<Index>(divide_up(sources_, length), 1), length};
    }

    bool has_jerks_;
    Index points_;
    Index sources_;
    bool is_one_a_group_;
    T softening2_;
    T scale_;
    nbody::PairSchedule schedule_;
    decltype(nbody::kernels::sum_at_points<T>({}, false, false)) sum_;
    decltype(nbody::kernels::add_point_slices<T>(0)) add_;
};

inline std::unique_ptr<Plan> plan_point_sum(const Request& request, KernelShelf& shelf) {
    if (request.input(0).size() == 0) return make_plan([](const Call&) {});
    const auto tilings = tilings_for(request.device().kind, request.dtype());
    const auto named = std::ranges::find(tilings, request.variant(), name_of);
    const auto& tiling = named == tilings.end() || named->is_mutual ? tilings[0] : *named;
    return visit_real(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<PointSumPlan<T>>(request, tiling, shelf);
    });
}

} // namespace quern::portable
