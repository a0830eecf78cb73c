#pragma once

#include "core/kernel/random/numbers.hpp"

#include <functional>
#include <random>

namespace quern::testing {

using ir::Id;
using ir::Type;

inline constexpr std::array stored_dtypes{i8, i16, i32, i64, u8, u16, u32, u64, f32, f64};
inline constexpr Type index_type{ir::index_dtype};
inline constexpr Type truth_type{boolean};

/// Appends random expressions to a program. Their values have the same bits on every device, but
/// for those of a NaN.
class RandomExpressions {
public:
    /// The elements of each buffer that is only read.
    static constexpr int input_size = 256;

    RandomExpressions(ir::Program& program, std::uint64_t seed) : program_(program), bits_(seed) {}

    // The standard's distributions differ between libraries, so they are not used.
    int below(std::size_t count) { return static_cast<int>(bits_() % count); }
    bool one_in(std::size_t count) { return below(count) == 0; }
    template <class Range> auto pick(const Range& range) { return range[below(std::size(range))]; }
    /// Often an edge of its type. A floating-point number is given as a double's bits.
    Bits any_immediate(DType dtype);
    /// Mostly one of the program's own few types, so that its values meet.
    DType any_dtype();
    Type any_type();
    void start_program();

    Id emit(quern_opcode opcode, Type type = {}, std::vector<Id> operands = {}, Bits immediate = 0,
            std::string_view name = {});
    Type type_of(Id id) const { return program_[id].type; }
    Id number(Type type, double value);
    Id apply(quern_opcode opcode, Id a, Id b);
    Id with(Id a, quern_opcode opcode, double b) { return apply(opcode, a, number(type_of(a), b)); }
    Id cast(DType dtype, Id x) { return emit(QUERN_OP_CAST, type_of(x).with(dtype), {x}); }
    Id without_nan(Id x);

    /// An index is so small that the product of two fits in 32 bits. A uniform value is the same in
    /// the whole group.
    Id value(Type type, int depth = 2, bool is_uniform = false);
    /// Notes the size that an index does not pass, and cuts the index down if that is large.
    Id bounded(Id id, std::int64_t bound);
    /// From 0 up to a power of two.
    Id index_below(int count, bool is_uniform = false);
    /// Lets later expressions use a value, variable, parameter or input, until `forget_from`.
    Id offer(Id id);
    void mark_uniform(Id id) { notes_[id].is_uniform = true; }
    /// Gives the variables, and the values that nothing has used.
    std::vector<Id> forget_from(Id first);
    /// Of the offers, one of the latest that is as wanted.
    std::optional<Id> find(const std::function<bool(const ir::Instruction&, Id)>& is_wanted);

    /// Whether the whole group runs the present block together.
    bool is_converged = true;

private:
    static constexpr std::int64_t index_limit = 1 << 15;

    struct Note {
        bool is_uniform = false;
        bool is_used = false;
        std::int64_t bound = index_limit;
    };

    Id leaf(Type type, bool is_uniform);
    Id converted(DType dtype, Id x);
    Id truth(Type type, int depth, bool is_uniform);
    Id index(Type type, int depth, bool is_uniform);
    Id integer(Type type, int depth, bool is_uniform);
    Id real(Type type, int depth, bool is_uniform);

    ir::Program& program_;
    std::mt19937_64 bits_;
    std::vector<Note> notes_;
    std::vector<Id> offers_;
    std::array<DType, 3> favourites_;
};

} // namespace quern::testing
