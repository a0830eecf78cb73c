#pragma once

#include "lbm/kernels/loads.hpp"
#include "lbm/kernels/transfers.hpp"
#include "portable/lbm/stepper.hpp"

#include <quern/provider.hpp>

#include <bit>

namespace quern::portable::flow {

/// The steps of `lbm.block`. S is what a population is kept as.
template <class S> class BlockState final : public State {
public:
    BlockState(const Call& call, const lbm::Scheme& scheme, const kernels::Form& form,
               KernelShelf& shelf)
        : block_(call, scheme, form), stepper_(make_stepper<S>(block_, shelf)),
          read_(shelved<S>(shelf, "read", form, kernels::read_moments<S>)),
          export_(shelved<S>(shelf, "export", form, kernels::export_populations<S>)),
          import_(shelved<S>(shelf, "import", form, kernels::import_populations<S>)),
          batch_loads_(shelved<S>(shelf, "batch loads", form, kernels::batch_loads<S>)),
          group_loads_(shelved<S>(shelf, "group loads", form, kernels::group_loads<T>)) {}

    void step(std::string_view name, const Call& call) override {
        if (name == "advance") return advance(call);
        if (name == "read") return read(call);
        if (name == "save") return give(call, block_.checks().save(call), {});
        if (name == "load") return load(call);
        if (name == "loads") return loads(call);
        if (name == "fault") return fault(call);
        if (name == "sweep") return sweep(call);
        if (name == "send") return send(call);
        if (name == "receive") return receive(call);
        if (name == "finish") return finish(call);
        throw InternalError("lbm.block has no step {}", name);
    }

private:
    using T = kernels::RealOf<S>;
    /// With none, a transfer is of all the populations before collision.
    using Side = std::optional<std::size_t>;

    void advance(const Call& call) {
        block_.checks().advance();
        const auto scales = call.input(0);
        stepper_->advance(call, kernel::view(scales, scales.shape(), scales.strides()));
        has_loads_ = has_loads_ || scales.extent(0) > 0;
    }

    void sweep(const Call& call) {
        const auto region = block_.checks().sweep(call);
        if (region.size() > 0) stepper_->sweep(call, region);
    }

    void finish(const Call& call) {
        block_.checks().finish();
        const auto scales = call.input(0);
        stepper_->finish(call, kernel::view(scales, {1, scales.extent(0)}, {0, scales.stride(0)}),
                         0);
        has_loads_ = true;
    }

    void read(const Call& call) {
        const auto [region, every] = block_.checks().read(call);
        const lbm::Cell counts{divide_up(region.extent(0), every),
                               divide_up(region.extent(1), every),
                               divide_up(region.extent(2), every)};
        const auto fields = call.allocate_output(0, {counts[2], counts[1], counts[0], 4});
        if (fields.size() == 0) return;
        const auto& [x, y, z] = region.begin;
        const auto& force = block_.scheme().force;
        read_.launch(call, kernels::groups_over(counts), block_.words(), block_.layout(),
                     block_.solid(), x, y, z, counts[0], every, force[0], force[1], force[2],
                     fields);
    }

    void load(const Call& call) {
        take(call, block_.checks().load(call), {});
        has_loads_ = false;
    }
    void send(const Call& call) {
        const auto [region, side] = block_.checks().send(call);
        give(call, region, side);
    }
    void receive(const Call& call) {
        const auto [region, side] = block_.checks().receive(call);
        take(call, region, side);
    }

    void give(const Call& call, const lbm::Region& region, Side side) {
        const auto populations = call.allocate_output(
            0, {region.extent(2), region.extent(1), region.extent(0), std::popcount(chosen(side))});
        if (region.size() == 0) return;
        const auto& [x, y, z] = region.begin;
        export_.launch(call, groups_for(region), block_.words(), block_.layout(), block_.solid(), x,
                       y, z, chosen(side), side ? 1 : 0, populations);
    }

    void take(const Call& call, const lbm::Region& region, Side side) {
        if (region.size() == 0) return;
        const auto& [x, y, z] = region.begin;
        import_.launch(call, groups_for(region), block_.words(), block_.layout(), x, y, z,
                       chosen(side), side ? 1 : 0, call.input(0));
    }

    void loads(const Call& call) {
        block_.checks().loads();
        const Index count = has_loads_ ? block_.part_count() : 0;
        const auto parts = call.scratch(count * kernels::load_components * sizeof(T));
        if (count > 0) {
            auto last = block_.layout();
            last.parity ^= 1;
            batch_loads_.launch(call, {block_.batch_count(), 1, 1}, block_.words(), last,
                                block_.batches(), block_.sites(), call.input(0), parts);
        }
        group_loads_.in_groups(block_.scheme().groups)
            .on(call)(parts, block_.part_starts(), call.output(0));
    }

    void fault(const Call& call) const {
        const auto found = block_.fault(call);
        const auto result = call.output(0);
        call.context().upload(call.queue(), result.memory(), result.byte_offset(), found.data(),
                              sizeof found);
    }

    /// A bit for each direction.
    unsigned chosen(Side side) const {
        const auto& set = block_.layout().set;
        unsigned directions = 0;
        for (std::size_t j = 0; j < set.size(); ++j)
            if (!side || set.leaves(j, *side)) directions |= 1U << j;
        return directions;
    }
    static lbm::Cell groups_for(const lbm::Region& region) {
        return kernels::groups_over({region.extent(0), region.extent(1), region.extent(2)});
    }

    ResidentBlock block_;
    std::unique_ptr<Stepper<S>> stepper_;
    kernels::ReadKernel<S> read_;
    kernels::ExportKernel<S> export_;
    kernels::ImportKernel<S> import_;
    kernels::BatchLoadKernel<S> batch_loads_;
    kernels::GroupLoadKernel<T> group_loads_;
    bool has_loads_ = false;
};

} // namespace quern::portable::flow
