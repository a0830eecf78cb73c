#pragma once

#include "lbm/kernels/loads.hpp"
#include "lbm/kernels/transfers.hpp"
#include "portable/lbm/tiled_stepper.hpp"

#include <quern/provider.hpp>

namespace quern::portable::flow {

/// The steps of `lbm.block`. S is what a population is kept as.
template <class S> class BlockState final : public State {
public:
    BlockState(const Call& call, const lbm::Scheme& scheme, const kernels::Form& form,
               KernelShelf& shelf, Index cache_bytes)
        : block_(call, scheme, form), stepper_(make_stepper<S>(call, block_, shelf, cache_bytes)),
          read_(reader(shelf, form, kernels::row_group)),
          read_spaced_(reader(shelf, form, kernels::team_size(form))),
          export_(shelved<S>(shelf, "export", form, kernels::export_populations<S>)),
          import_(shelved<S>(shelf, "import", form, kernels::import_populations<S>)),
          batch_loads_(shelved<S>(shelf, "batch loads", form, kernels::batch_loads<S>)),
          group_loads_(shelved<S>(shelf, "group loads", form, kernels::group_loads<T>)) {}

    void step(std::string_view name, const Call& call) override {
        block_.start(call);
        if (name == "advance") return advance(call);
        if (name == "read") return read(call);
        if (name == "save") return give(call, block_.checks().save(call), all);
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
    /// The list of columns that is not a side's.
    static constexpr std::size_t all = lbm::side_count;

    static kernels::ReadKernel<S> reader(KernelShelf& shelf, const kernels::Form& form,
                                         Index group) {
        return shelved<S>(shelf, message("read {}", group), form, [&](const kernels::Form& same) {
            return kernels::read_moments<S>(same, group);
        });
    }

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
        const Index group = every == 1 ? kernels::row_group : kernels::team_size(block_.form());
        (every == 1 ? read_ : read_spaced_)
            .launch(call, {divide_up(counts[0], group), counts[1], counts[2]}, block_.words(),
                    block_.layout(), block_.solid(), x, y, z, counts[0], every, force[0], force[1],
                    force[2], fields);
    }

    void load(const Call& call) {
        take(call, block_.checks().load(call), all);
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

    void give(const Call& call, const lbm::Region& region, std::size_t list) {
        const auto width = std::ssize(kernels::Columns::directions(block_.layout().set, list));
        const auto populations =
            call.allocate_output(0, {region.extent(2), region.extent(1), region.extent(0), width});
        transfer(call, export_, region, list, block_.solid(), populations);
    }
    void take(const Call& call, const lbm::Region& region, std::size_t list) {
        transfer(call, import_, region, list, call.input(0));
    }
    template <class Kernel, class... Rest>
    void transfer(const Call& call, const Kernel& kernel, const lbm::Region& region,
                  std::size_t list, const Rest&... rest) {
        if (region.size() == 0) return;
        const auto& [x, y, z] = region.begin;
        kernel.launch(call, {1, region.extent(1), region.extent(2)}, block_.words(),
                      block_.layout(), block_.columns(), list, x, y, z, rest...);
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

    ResidentBlock block_;
    std::unique_ptr<Stepper<S>> stepper_;
    kernels::ReadKernel<S> read_;
    kernels::ReadKernel<S> read_spaced_;
    kernels::ExportKernel<S> export_;
    kernels::ImportKernel<S> import_;
    kernels::BatchLoadKernel<S> batch_loads_;
    kernels::GroupLoadKernel<T> group_loads_;
    bool has_loads_ = false;
};

} // namespace quern::portable::flow
