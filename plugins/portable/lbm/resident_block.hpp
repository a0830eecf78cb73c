#pragma once

#include "portable/lbm/link_table.hpp"

#include <quern/lbm/block_checks.hpp>

namespace quern::portable::flow {

/// All that a block keeps on its device.
class ResidentBlock {
public:
    /// From the inputs of `lbm.block`.
    ResidentBlock(const Call& call, const lbm::Scheme& scheme, const kernels::Form& form);
    /// Puts it at rest, the first time. Until then the populations take no pages of the host, so
    /// they are never there together with the caller's lists of links.
    void start(const Call& call);

    const lbm::Scheme& scheme() const { return scheme_; }
    const kernels::Form& form() const { return form_; }
    /// With the parity of the step that comes next.
    const kernels::Layout<Index>& layout() const { return layout_; }
    lbm::Region whole() const { return {{}, layout_.cells}; }
    lbm::BlockChecks& checks() { return *checks_; }

    const Scratch& words() const { return *words_; }
    const Scratch& solid() const { return *solid_; }
    /// Those of `kernels::FaultLog`, and its stamp for the step that comes next.
    const Scratch& marks() const { return *marks_; }
    std::uint32_t stamp() const;

    /// The table of `kernels::Columns`.
    const Scratch& columns() const { return *columns_; }

    // The arrays of the `LinkTable`.
    const Scratch& batches() const { return *batches_; }
    const Scratch& sites() const { return *sites_; }
    const Scratch& values() const { return *values_; }
    const Scratch& part_starts() const { return *part_starts_; }
    const std::vector<std::int32_t>& layer_starts() const { return layer_starts_; }
    Index batch_count() const { return layer_starts_.back(); }
    Index part_count() const { return part_count_; }

    /// After they were queued. Once in 2^30 steps it waits, to let the stamps start again.
    void count_steps(const Call& call, Index steps);
    /// The step and the cell, or -1 twice. It waits.
    std::array<Index, 2> fault(const Call& call) const;

private:
    template <class T> void take_inputs(const Call& call);

    lbm::Scheme scheme_;
    kernels::Form form_;
    kernels::Layout<Index> layout_;
    std::unique_ptr<lbm::BlockChecks> checks_;
    std::unique_ptr<Scratch> words_, solid_, marks_, columns_, batches_, sites_, values_,
        part_starts_;
    std::vector<std::int32_t> layer_starts_;
    Index part_count_ = 0;
    bool has_started_ = false;
    Index steps_ = 0;
    /// The step from which the stamps count, and what was known of faults by then.
    Index epoch_ = 0;
    std::array<Index, 2> earlier_fault_{-1, -1};
};

} // namespace quern::portable::flow
