#pragma once

#include "kernel/engine.hpp"
#include "kernel/interpreter/lanes.hpp"
#include "kernel/interpreter/plan.hpp"
#include "kernel/interpreter/ramp.hpp"

namespace quern::kernel::interpreter {

class Checker;

/// What an instruction gave in every thread. Its form is found anew each time that it runs.
struct Value {
    enum class Form : std::uint8_t { uniform, ramp, varying };

    /// A uniform value is the first bytes of `ramp.first`, and has no slopes.
    Ramp ramp;
    /// A varying value, by thread: in `storage`, or in a variable or memory that outlasts it.
    const std::byte* data = nullptr;
    /// Its register, or the elements of a buffer or array.
    std::byte* storage = nullptr;
    /// For a variable, how many threads declared it.
    std::size_t owners = 0;
    std::uint8_t bytes = 1;
    Form form = Form::uniform;

    bool is_uniform() const { return form == Form::uniform; }
    bool is_varying() const { return form == Form::varying; }
    bool holds() const { return (ramp.first & 1U) != 0; }
    void set(const Ramp& to) {
        ramp = to;
        form = to.is_flat() ? Form::uniform : Form::ramp;
    }
    void point_at(const std::byte* lanes) {
        data = lanes;
        form = Form::varying;
    }
    /// For an index that is not varying.
    Ramp as_ramp() const {
        if (form == Form::ramp || bytes == 8) return ramp;
        return {static_cast<std::uint64_t>(static_cast<std::int32_t>(ramp.first))};
    }
};
static_assert(std::endian::native == std::endian::little);

/// Runs groups one after another, each with all its threads in step.
class Group {
public:
    /// `checker` may be null. Otherwise it sees each step first.
    Group(const Plan& plan, const quern::detail::GroupCounts& counts,
          std::span<const quern_argument> arguments, Checker* checker);

    /// Groups are numbered with the first axis fastest.
    void run(std::uint64_t first, std::uint64_t count);

    /// An integer's value in one thread, extended to 64 bits by its sign if it has one.
    std::int64_t integer(Id id, std::size_t lane) const;

private:
    // control_flow.cpp
    /// Threads that break out leave `lanes`.
    void run_block(const Step* step, const Step* end, Lanes& lanes);
    void branch(const Step& step, Lanes& lanes);
    void repeat(const Step& step, const Lanes& lanes);
    Lanes no_lanes(std::size_t depth, std::size_t which) const;

    // values.cpp
    void compute(const Step& step, const Lanes& lanes);
    bool compute_ramp(quern_opcode opcode, Value& result, const Value& a, const Value& b) const;
    void compute_lanes(const LaneLoop& loop, Value& result, std::byte* target,
                       std::span<const Value* const> operands, const Lanes& lanes);
    /// The value from the first of `lanes` on. `spare` is the scratch register that it may take.
    LaneOperand operand_of(const Value& value, const Lanes& lanes, std::size_t spare);
    /// The value for each of `lanes`, from thread 0 on: where it is, or else written to `room`.
    const std::byte* spread(const Value& value, const Lanes& lanes, std::byte* room) const;
    static void copy(Value& target, const Value& source, const Lanes& lanes);
    void set_variable(const Step& step, const Lanes& lanes);
    void shuffle(const Step& step, const Lanes& lanes);
    void ballot(const Step& step, const Lanes& lanes);

    // memory.cpp
    /// Where each thread's element is, counted from the start of the memory, unless that varies.
    std::optional<Ramp> ramp_in_memory(const Step& access) const;
    const std::int64_t* places_in_memory(const Step& access, const Lanes& lanes);
    /// Where thread 0's element is, if each thread's follows its neighbour's. Otherwise null.
    std::byte* run_in_memory(const Step& access, const Ramp& places) const;
    void load(const Step& step, const Lanes& lanes);
    void store(const Step& step, const Lanes& lanes);
    void atomic(const Step& step, const Lanes& lanes);

    /// Calls `visit(first lane, count, first index)` for each part of a row that `lanes` span.
    template <class Visit>
    void for_each_row(const Ramp& ramp, const Lanes& lanes, const Visit& visit) const {
        const auto& size = plan_.program.group_size;
        std::size_t x = lanes.begin % size[0];
        std::size_t y = lanes.begin / size[0] % size[1];
        std::size_t z = lanes.begin / size[0] / size[1];
        for (auto lane = lanes.begin; lane < lanes.end; x = 0) {
            const auto count = std::min(size[0] - x, lanes.end - lane);
            visit(lane, count,
                  ramp.first + x * ramp.slopes[0] + y * ramp.slopes[1] + z * ramp.slopes[2]);
            lane += count;
            if (++y < size[1]) continue;
            y = 0;
            ++z;
        }
    }
    std::byte* scratch(std::size_t which) const { return scratch_ + which * plan_.register_bytes; }

    static constexpr std::size_t scratch_registers = 4;

    const Plan& plan_;
    quern::detail::GroupCounts counts_;
    quern::detail::GroupCounts position_{};
    Checker* checker_;
    /// Each thread's number in the group.
    Ramp thread_;
    std::vector<Value> values_;
    std::unique_ptr<std::byte[]> workspace_;
    std::byte* scratch_;
};

} // namespace quern::kernel::interpreter
