// Builds a tree on the device. The host learns only how many cells and flocks it has.
#pragma once

#include "nbody/kernels/tree/cells.hpp"
#include "portable/dense/kernel_shelf.hpp"
#include "portable/nbody/tree/variants.hpp"
#include "portable/sparse/arrays.hpp"

#include <quern/nbody/pair_schedule.hpp>

namespace quern::portable::tree {

namespace kernels = nbody::kernels::tree;
using csr::DeviceArray;

struct Tree {
    /// Each sorted body's index in the input.
    DeviceArray order;
    DeviceArray bodies;
    DeviceArray links;
    DeviceArray flocks;
    DeviceArray cells;
};

/// The share of a call's progress that building stands for.
inline constexpr double building_share = 0.1;

/// The shelf's kernel of that name, compiled for the request's device.
template <class Make, class... Settings>
auto compiled(const Request& request, KernelShelf& shelf, const std::string& name, const Make& make,
              const Settings&... settings) {
    auto kept =
        shelf.get(message("{} {}", name, request.dtype()), [&] { return make(settings...); });
    kept.compile(request.context());
    return kept;
}

/// For at least one body.
template <class T> class Builder {
public:
    Builder(const Request& request, const Variant& variant, KernelShelf& shelf)
        : count_(request.input(1).size()), variant_(variant),
          merge_share_(request.device().kind == DeviceKind::gpu ? 8 : 64),
          scale_(static_cast<T>(std::abs(request.attribute<double>("G")))),
          theta_(request.attribute<double>("theta")),
          merge_(step(request, shelf, "merge", kernels::merge_runs<T>)),
          gather_(step(request, shelf, "gather", kernels::gather_bodies<T>)),
          link_(step(request, shelf, "link", kernels::link_cells<T>)),
          sum_(step(request, shelf, "blocks", kernels::sum_blocks<T>)),
          describe_(step(request, shelf, "cells", kernels::describe_cells<T>)) {}

    /// Its masses are times the size of G.
    Tree build(const Call& call) const {
        Tree tree;
        tree.order = sorted_order(call);
        tree.bodies = DeviceArray(call, dtype_of<T>, count_ * nbody::kernels::body_width);
        gather_.over(count_).on(call)(call.input(0), call.input(1), tree.order.argument(), scale_,
                                      tree.bodies.argument());
        link(call, tree);
        describe(call, tree);
        return tree;
    }

private:
    template <class Make>
    static auto step(const Request& request, KernelShelf& shelf, std::string_view name,
                     const Make& make) {
        // On `cpu`, threads that search and sum at their own pace gain nothing from sharing a
        // register. Those that merge keep in step.
        const auto device = request.device();
        const bool is_alone = device.kind == DeviceKind::cpu && name != "merge";
        const auto threads =
            static_cast<int>(std::min(is_alone ? 1U : 64U, device.limits.max_group_size));
        return compiled(request, shelf, message("{} {}", name, threads), make, threads);
    }

    DeviceArray sorted_order(const Call& call) const {
        DeviceArray order(call, i32, count_);
        DeviceArray spare(call, i32, count_);
        nbody::Throttle throttle(call);
        // Even one body takes a pass, which writes its index.
        const int passes =
            std::countr_zero(std::bit_ceil<std::uint64_t>(std::max<Index>(count_, 2)));
        for (int pass = 0; pass < passes; ++pass) {
            const Index width = Index{1} << pass;
            const Index share = std::min(2 * width, merge_share_);
            merge_.over(divide_up(count_, share))
                .on(call)(call.input(0), order.argument(), width, share, spare.argument());
            std::swap(order, spare);
            if (count_ < 1 << 19) continue;
            throttle.wait_for_all_but_the_last_launch();
            call.report(building_share * pass / passes);
        }
        return order;
    }

    /// Where nested clusters give too many cells for the memory promised, the leaves grow.
    void link(const Call& call, Tree& tree) const {
        const DeviceArray tallies(call, i64, count_);
        const DeviceArray sums(call, i64, count_);
        tree.links = DeviceArray(call, i32, 0);
        tree.flocks = DeviceArray(call, i32, 0);
        for (Index leaf_size = variant_.leaf_size;; leaf_size *= 2) {
            const auto run = [&](const DeviceArray& numbers) {
                link_.over(count_).on(call)(tree.bodies.argument(), leaf_size,
                                            variant_.flock.size(), numbers.argument(),
                                            tree.links.argument(), tree.flocks.argument());
            };
            run(tallies);
            scan(call, tallies, sums);
            const auto total = sums.read<std::int64_t>(call, count_ - 1);
            const Index cells = total & kernels::tally_mask;
            if (cells > 2 * count_ / 5 + 64) continue;
            tree.links = DeviceArray(call, i32, cells * kernels::link_width);
            tree.flocks = DeviceArray(call, i32, 2 * (total >> kernels::tally_bits));
            return run(sums);
        }
    }

    void scan(const Call& call, const DeviceArray& terms, const DeviceArray& sums) const {
        const std::array<Index, 3> shape{1, count_, 1};
        const std::array<Index, 3> strides{count_, 1, 1};
        const auto& on_device = call.input(0).raw().view;
        const auto operand = [&](const DeviceArray& array) {
            return quern_operand{.kind = QUERN_OPERAND_TENSOR,
                                 .view = {array.memory(), on_device.accelerator,
                                          on_device.device_index, 3, i64.raw(), shape.data(),
                                          strides.data(), 0}};
        };
        call.host().invoke(call.device(), "tensor.scan", {operand(terms)}, {operand(sums)}, {});
    }

    void describe(const Call& call, Tree& tree) const {
        const DeviceArray pyramid(call, dtype_of<T>,
                                  count_ / (kernels::block_size - 1) * kernels::moments_width);
        Index start = 0;
        for (Index span = kernels::block_size; span <= count_; span *= kernels::block_size) {
            sum_.over(count_ / span)
                .on(call)(tree.bodies.argument(), start, span, pyramid.argument());
            start += count_ / span;
        }
        // No body of a cell is further from its middle than √3/2 of its side.
        const T reach =
            theta_ > 1e-30 ? static_cast<T>(std::max(1 / theta_, 0.87)) : kernels::endless<T>;
        // A centre that is off by this much costs far less than the terms that are left out.
        const auto blur = static_cast<T>(1e-3 * std::pow(std::min(theta_, 1.0), 2));
        const Index cells = tree.links.size() / kernels::link_width;
        tree.cells = DeviceArray(call, dtype_of<T>, cells * kernels::cell_width);
        describe_.over(cells).on(call)(tree.bodies.argument(), pyramid.argument(), reach, blur,
                                       tree.links.argument(), tree.cells.argument());
    }

    Index count_;
    Variant variant_;
    Index merge_share_;
    T scale_;
    double theta_;
    decltype(kernels::merge_runs<T>(0)) merge_;
    decltype(kernels::gather_bodies<T>(0)) gather_;
    decltype(kernels::link_cells<T>(0)) link_;
    decltype(kernels::sum_blocks<T>(0)) sum_;
    decltype(kernels::describe_cells<T>(0)) describe_;
};

} // namespace quern::portable::tree
