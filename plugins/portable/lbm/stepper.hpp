#pragma once

#include "lbm/kernels/sweep.hpp"
#include "portable/dense/kernel_shelf.hpp"
#include "portable/lbm/resident_block.hpp"

namespace quern::portable::flow {

/// The kernel `make(form)`, which blocks of all sizes share. It is compiled at its first launch.
template <class S, class Make>
auto shelved(KernelShelf& shelf, std::string_view name, const kernels::Form& form,
             const Make& make) {
    return shelf.get(message("{} {} {} {}", name, sizeof(kernels::WordOf<S>),
                             static_cast<int>(form.lattice), form.is_host),
                     [&] { return make(form); });
}

inline std::string name_of(const kernels::Recipe& recipe) {
    return message("{} {} {}", static_cast<int>(recipe.collision), recipe.has_eddies,
                   recipe.has_force);
}

/// Takes a block's steps with two launches each: the sweep, and the links. A schedule that does
/// better on some device derives from it, and gives the same bits.
template <class S> class Stepper {
public:
    /// A view of steps x groups.
    using Scales = kernel::detail::Argument;

    Stepper(ResidentBlock& block, KernelShelf& shelf)
        : block_(block), sweep_(sweep_kernel(block, shelf)),
          links_(shelved<S>(shelf, "links", block.form(), kernels::apply_links<S>)) {}
    virtual ~Stepper() = default;

    virtual void advance(const Call& call, const Scales& scales) {
        for (Index row = 0; row < scales.shape[0]; ++row) {
            sweep(call, block_.whole());
            finish(call, scales, row);
        }
    }

    /// The region is not empty.
    virtual void sweep(const Call& call, const lbm::Region& region) {
        const auto& scheme = block_.scheme();
        const auto& [x, y, z] = region.begin;
        sweep_.launch(call, kernels::sweep_groups<S>(block_.form(), region), block_.words(),
                      block_.layout(), block_.solid(), block_.marks(), block_.stamp(), x, y, z,
                      region.end[0], 3 * scheme.viscosity + 0.5, scheme.magic, scheme.smagorinsky,
                      scheme.force[0], scheme.force[1], scheme.force[2]);
    }

    void finish(const Call& call, const Scales& scales, Index row) {
        if (block_.batch_count() > 0)
            links_.launch(call, {block_.batch_count(), 1, 1}, block_.words(), block_.layout(),
                          block_.batches(), block_.sites(), block_.values(), scales, row);
        block_.count_steps(call, 1);
    }

protected:
    ResidentBlock& block() const { return block_; }

private:
    static kernels::SweepKernel<S> sweep_kernel(const ResidentBlock& block, KernelShelf& shelf) {
        const auto recipe = kernels::Recipe::of(block.scheme());
        return shelved<S>(
            shelf, "sweep " + name_of(recipe), block.form(),
            [&](const kernels::Form& form) { return kernels::sweep<S>(form, recipe); });
    }

    ResidentBlock& block_;
    kernels::SweepKernel<S> sweep_;
    kernels::LinkKernel<S> links_;
};

} // namespace quern::portable::flow
