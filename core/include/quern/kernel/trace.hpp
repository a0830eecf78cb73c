// Records instructions while a kernel's C++ runs. The typed classes are thin layers over this.
#pragma once

#include <quern/device_info.hpp>
#include <quern/kernel/ir.hpp>

#include <atomic>
#include <bit>
#include <span>
#include <utility>

namespace quern::kernel::detail {

using ir::Place;
using ir::Type;

/// A recorded value or variable.
struct Node {
    ir::Id id = -1;
    std::uint32_t trace = 0;
};

class Trace {
public:
    Trace(ir::Program& program, const quern_kernel_builder& builder, int line_width, bool has_tail)
        : program_(program), builder_(builder), line_width_(line_width), has_tail_(has_tail),
          outer_(std::exchange(active(), this)) {}
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;
    ~Trace() { active() = outer_; }

    static Trace& current() {
        if (!active()) throw InvalidArgument("traced values exist only inside a kernel's function");
        return *active();
    }

    const ir::Program& program() const { return program_; }
    const quern_kernel_builder& builder() const { return builder_; }
    /// The width that the launcher picked, and whether a buffer ends in a part of a line.
    int line_width() const { return line_width_; }
    bool has_tail() const { return has_tail_; }
    /// A kernel that looks across a line's lanes would see the padding of a partial one.
    bool crosses_lanes = false;

    const ir::Instruction& at(Node node) const {
        if (node.trace != serial_)
            throw InvalidArgument(
                "kernel {} uses a traced value from another kernel or an earlier launch",
                program_.name);
        return program_[node.id];
    }

    Node add(ir::Instruction instruction, std::span<const Node> operands) {
        constexpr ir::Id longest = 1 << 20;
        if (program_.size() >= longest)
            throw InvalidArgument(
                "kernel {} has over {} instructions: a plain C++ loop is unrolled, "
                "so use `loop` for a long one",
                program_.name, longest);
        for (const auto operand : operands) {
            at(operand);
            instruction.operands.push_back(operand.id);
        }
        program_.code.push_back(std::move(instruction));
        return {program_.size() - 1, serial_};
    }

private:
    static Trace*& active() {
        thread_local Trace* trace = nullptr;
        return trace;
    }
    static std::uint32_t next_serial() {
        static std::atomic<std::uint32_t> count{0};
        return ++count;
    }

    ir::Program& program_;
    const quern_kernel_builder& builder_;
    int line_width_;
    bool has_tail_;
    Trace* outer_;
    std::uint32_t serial_ = next_serial();
};

inline Node emit(quern_opcode opcode, Type type = {}, std::initializer_list<Node> operands = {},
                 std::uint64_t immediate = 0, Place place = {}, std::string name = {}) {
    return Trace::current().add({opcode, type, {}, immediate, std::move(name), place}, operands);
}

inline Type type_of(Node node) { return Trace::current().at(node).type; }

/// A variable's value as it is now. Any other value itself.
inline Node read(Node node) {
    const auto& instruction = Trace::current().at(node);
    return instruction.opcode == QUERN_OP_VARIABLE ? emit(QUERN_OP_GET, instruction.type, {node})
                                                   : node;
}

inline void check_width(std::size_t lanes) {
    if (!std::has_single_bit(lanes) || lanes > QUERN_MAX_LANES)
        throw InvalidArgument("a line has 1, 2, 4, 8 or 16 lanes, not {}", lanes);
}

inline Node pack(std::span<const Node> lanes) {
    check_width(lanes.size());
    if (lanes.size() == 1) return lanes[0];
    return Trace::current().add(
        {QUERN_OP_PACK, {type_of(lanes[0]).scalar, static_cast<int>(lanes.size())}}, lanes);
}

inline Node lane_of(Node line, int lane) {
    const auto type = type_of(line);
    if (lane < 0 || lane >= type.lanes) throw InvalidArgument("{} has no lane {}", type, lane);
    return type.lanes == 1 ? line : emit(QUERN_OP_LANE, type.lane(), {line}, lane);
}

inline Node widen(Node node, int lanes) {
    const auto type = type_of(node);
    if (type.lanes == lanes) return node;
    if (type.lanes != 1) throw InvalidArgument("{} meets one of {} lanes", type, lanes);
    check_width(lanes);
    return pack(std::vector(lanes, node));
}

/// An instruction that works lane by lane. Single values are widened to the others' lanes.
inline Node lanewise(quern_opcode opcode, DType result, std::initializer_list<Node> operands,
                     const char* name = "") {
    int lanes = 1;
    for (const auto operand : operands) lanes = std::max(lanes, type_of(operand).lanes);
    std::vector<Node> widened(operands);
    for (auto& operand : widened) operand = widen(operand, lanes);
    return Trace::current().add({opcode, {result, lanes}, {}, 0, name}, widened);
}

inline Node arithmetic(quern_opcode opcode, Node a, Node b) {
    return lanewise(opcode, type_of(a).scalar, {a, b});
}

inline Node converted(Node node, DType dtype) {
    return type_of(node).scalar == dtype ? node : lanewise(QUERN_OP_CAST, dtype, {node});
}

/// A number as a constant's `immediate`.
template <class Number> std::uint64_t immediate_of(DType dtype, Number number) {
    if (dtype.is_inexact()) return std::bit_cast<std::uint64_t>(static_cast<double>(number));
    return dtype == boolean ? number != Number{} : static_cast<std::uint64_t>(number);
}

template <class Number> Node constant(DType dtype, Number number) {
    return emit(QUERN_OP_CONSTANT, {dtype}, {}, immediate_of(dtype, number));
}

} // namespace quern::kernel::detail
