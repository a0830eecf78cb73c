#pragma once

#include "kernel/compiled/blocks.hpp"

namespace quern::kernel::ir {

/// How a value differs between the threads of a gang that compute it together.
enum class Spread : std::uint8_t {
    uniform,
    /// An index that is `base + lane * stride`.
    affine,
    varying,
};

/// Finds which values and blocks differ within a gang: a run of `gang` neighbours along the first
/// axis, which share the lanes of vectors (Pharr and Mark, ispc, 2012).
class Divergence {
public:
    Divergence(const Program& program, const Blocks& blocks, int gang);

    Spread spread(Id value) const { return facts_[value].spread; }
    bool has_unit_stride(Id index) const { return facts_[index].has_unit_stride; }
    /// Whether threads that enter a block together may part ways in it.
    bool diverges(Id block) const { return diverges_[block]; }
    /// Whether a SET may be reached by only some of the threads that still need its variable.
    bool is_partial(Id set) const;
    /// Whether a branch holds a BREAK that leaves it, or a loop one that ends it.
    bool has_break(Id block) const { return has_break_[block]; }

private:
    struct Facts {
        Spread spread = Spread::uniform;
        /// Of an index that is not varying: whether the stride is 1, how many of the base's last
        /// bits are surely 0, and whether no lane is negative.
        bool has_unit_stride = false;
        int zeros = 0;
        bool is_natural = false;
    };

    /// True if it learned something that earlier instructions depend on.
    bool visit(Id id);
    bool visit_break(Id id);
    Facts facts_of(Id id) const;
    Facts facts_of_index(const Instruction& instruction, Spread widest) const;
    Facts facts_of_digits(const Instruction& instruction, Spread widest) const;

    const Program& program_;
    const Blocks& blocks_;
    int gang_;
    std::vector<Facts> facts_;
    std::vector<bool> diverges_;
    std::vector<bool> has_break_;
    /// For each variable.
    std::vector<Id> last_read_;
};

} // namespace quern::kernel::ir
