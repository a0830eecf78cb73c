#pragma once

#include "lbm/kernels/links.hpp"

namespace quern::portable::flow {

namespace kernels = lbm::kernels;

/// A block's links as its kernels take them.
struct LinkTable {
    using Batch = kernels::LinkBatch<std::int32_t>;

    std::vector<Batch> batches;
    std::vector<std::int32_t> sites;
    /// The weight and drive of each link that is no copy.
    std::vector<double> values;
    /// Where each group's parts of the loads start, and at last their number.
    std::vector<std::int32_t> part_starts;
    /// The same for the batches of each layer of cells across z. Only `cpu` keeps layers apart;
    /// elsewhere all are in the first.
    std::vector<std::int32_t> layer_starts;
};

/// The links have been checked. Where x is periodic but does not wrap, copies are added for it.
LinkTable tabulate_links(const lbm::Scheme& scheme, const kernels::Form& form,
                         const kernels::Layout<Index>& layout, std::span<const std::uint8_t> solid,
                         std::span<const lbm::Link> links);

} // namespace quern::portable::flow
