#include "core/kernel/random/numbers.hpp"

#include <bit>
#include <cmath>
#include <map>

namespace quern::testing {
namespace {

using ir::Id;

struct Thread {
    std::array<Bits, 3> position;
    /// Every lane of every instruction's latest result.
    std::vector<Bits> lanes;
    std::map<Id, Contents> arrays;
    Id next = 0;
};

/// Threads take turns. Each runs until it must meet the others.
class Oracle {
public:
    explicit Oracle(const RandomKernel& kernel)
        : kernel_(kernel), program_(kernel.program), arguments_(kernel.arguments),
          partner_(program_.code.size()) {
        std::vector<Id> open;
        for (Id id = 0; id < program_.size(); ++id) {
            first_lane_.push_back(std::exchange(lanes_, lanes_ + program_[id].type.lanes));
            const auto opcode = program_[id].opcode;
            if (opcode == QUERN_OP_BREAK)
                partner_[id] = *std::find_if(open.rbegin(), open.rend(),
                                             [&](Id block) { return is_loop(block); });
            if (opcode == QUERN_OP_ELSE || opcode == QUERN_OP_END) {
                partner_[id] = open.back();
                partner_[open.back()] = id;
                open.pop_back();
            }
            if (opcode == QUERN_OP_IF || opcode == QUERN_OP_ELSE || is_loop(id)) open.push_back(id);
        }
    }

    std::vector<Contents> run() {
        const auto& counts = kernel_.groups;
        for (Bits group = 0; group < counts[0] * counts[1] * counts[2]; ++group) {
            group_ = position_of(group, counts);
            shared_.clear();
            threads_.clear();
            for (Bits thread = 0; thread < program_.threads(); ++thread)
                threads_.push_back(
                    {position_of(thread, program_.group_size), std::vector<Bits>(lanes_)});
            do
                for (auto& thread : threads_)
                    while (!waits(thread)) step(thread, thread.next++);
            while (meet());
        }
        return arguments_;
    }

private:
    static std::array<Bits, 3> position_of(Bits number, const auto& size) {
        return {number % size[0], number / size[0] % size[1], number / size[0] / size[1]};
    }
    bool is_loop(Id id) const {
        return program_[id].opcode == QUERN_OP_FOR || program_[id].opcode == QUERN_OP_LOOP;
    }
    bool waits(const Thread& thread) const {
        return thread.next == program_.size() || program_[thread.next].opcode >= QUERN_OP_BARRIER;
    }
    std::span<Bits> value(Thread& thread, Id id) const {
        return std::span(thread.lanes).subspan(first_lane_[id], program_[id].type.lanes);
    }

    /// False at the program's end.
    bool meet() {
        const auto id = threads_[0].next;
        for (auto& thread : threads_)
            if (thread.next++ != id) throw InternalError("threads part before instruction {}", id);
        if (id == program_.size()) return false;
        const auto& operands = program_[id].operands;
        const std::size_t size = program_.subgroup_size;
        for (std::size_t i = 0; i < threads_.size(); ++i) {
            const auto result = value(threads_[i], id);
            const auto in_lane = [&](Bits lane) {
                return value(threads_[i - i % size + lane % size], operands[0]);
            };
            if (program_[id].opcode == QUERN_OP_SHUFFLE)
                std::ranges::copy(in_lane(value(threads_[i], operands[1])[0]), result.begin());
            if (program_[id].opcode != QUERN_OP_BALLOT) continue;
            result[0] = 0;
            for (Bits lane = 0; lane < size; ++lane) result[0] += in_lane(lane)[0] << lane;
        }
        return true;
    }

    Bits& element(Thread& thread, const ir::Instruction& access, std::size_t lane) {
        const auto id = access.operands[0];
        const auto& memory = program_[id];
        auto& elements = memory.opcode == QUERN_OP_BUFFER   ? arguments_[id]
                         : memory.opcode == QUERN_OP_SHARED ? shared_[id]
                                                            : thread.arrays[id];
        if (elements.empty()) elements.resize(memory.immediate);
        return elements.at(value(thread, access.operands[1])[0] + lane);
    }

    static Bits number(ir::Type type, Bits immediate) {
        return type.is_float() ? real_as(type, std::bit_cast<double>(immediate))
                               : whole_as(type, static_cast<std::int64_t>(immediate));
    }

    /// Goes on behind a FOR, or behind its END.
    void test_counter(Thread& thread, Id loop) const {
        const auto counter = static_cast<std::int64_t>(value(thread, loop)[0]);
        const auto end = static_cast<std::int64_t>(value(thread, program_[loop].operands[1])[0]);
        thread.next = (counter < end ? loop : partner_[loop]) + 1;
    }

    void step(Thread& thread, Id id) {
        const auto& instruction = program_[id];
        const auto result = value(thread, id);
        const auto operand = [&](std::size_t i) {
            return value(thread, instruction.operands[i < instruction.operands.size() ? i : 0]);
        };
        const auto immediate = instruction.immediate;
        switch (instruction.opcode) {
        case QUERN_OP_BUFFER:
        case QUERN_OP_SHARED:
        case QUERN_OP_ARRAY:
        case QUERN_OP_CHECK_INDEX:
        case QUERN_OP_LOOP: break;
        case QUERN_OP_CONSTANT: result[0] = number(instruction.type, immediate); break;
        case QUERN_OP_PARAMETER: result[0] = number(instruction.type, arguments_[id][0]); break;
        case QUERN_OP_LOCAL_ID: result[0] = thread.position[immediate]; break;
        case QUERN_OP_GROUP_ID: result[0] = group_[immediate]; break;
        case QUERN_OP_GROUP_COUNT: result[0] = kernel_.groups[immediate]; break;
        case QUERN_OP_VARIABLE:
        case QUERN_OP_GET: std::ranges::copy(operand(0), result.begin()); break;
        case QUERN_OP_SET: std::ranges::copy(operand(1), operand(0).begin()); break;
        case QUERN_OP_LOAD:
            for (std::size_t lane = 0; lane < result.size(); ++lane)
                result[lane] = element(thread, instruction, lane);
            break;
        case QUERN_OP_STORE:
            for (std::size_t lane = 0; lane < operand(2).size(); ++lane)
                element(thread, instruction, lane) = operand(2)[lane];
            break;
        case QUERN_OP_ATOMIC: {
            auto& cell = element(thread, instruction, 0);
            result[0] =
                std::exchange(cell, after_atomic(instruction, cell, operand(2)[0], operand(3)[0]));
            break;
        }
        case QUERN_OP_PACK:
            for (std::size_t lane = 0; lane < result.size(); ++lane)
                result[lane] = operand(lane)[0];
            break;
        case QUERN_OP_LANE: result[0] = operand(0)[immediate]; break;
        case QUERN_OP_IF: thread.next = (operand(0)[0] ? id : partner_[id]) + 1; break;
        case QUERN_OP_ELSE: thread.next = partner_[id] + 1; break;
        case QUERN_OP_BREAK: thread.next = partner_[partner_[id]] + 1; break;
        case QUERN_OP_FOR:
            result[0] = operand(0)[0];
            test_counter(thread, id);
            break;
        case QUERN_OP_END:
            if (const auto start = partner_[id]; program_[start].opcode == QUERN_OP_FOR) {
                value(thread, start)[0] += value(thread, program_[start].operands[2])[0];
                test_counter(thread, start);
            } else if (is_loop(start)) {
                thread.next = start;
            }
            break;
        default:
            for (std::size_t lane = 0; lane < result.size(); ++lane)
                result[lane] = evaluate(instruction, program_[instruction.operands[0]].type,
                                        {operand(0)[lane], operand(1)[lane], operand(2)[lane]});
        }
    }

    const RandomKernel& kernel_;
    const ir::Program& program_;
    std::vector<Contents> arguments_;
    /// For a block's start, where it ends. For an END or BREAK, its block's start.
    std::vector<Id> partner_;
    std::vector<std::size_t> first_lane_;
    std::size_t lanes_ = 0;
    std::array<Bits, 3> group_{};
    std::map<Id, Contents> shared_;
    std::vector<Thread> threads_;
};

bool agree(ir::Type type, Bits expected, Bits actual, int ulps) {
    if (!type.is_float()) return expected == actual;
    const bool is_nan = std::isnan(real_of(type, expected));
    if (is_nan || std::isnan(real_of(type, actual)))
        return is_nan == std::isnan(real_of(type, actual));
    // Neighbouring numbers have neighbouring bits, but for the two zeros.
    if (ulps > 0 && real_of(type, expected) == real_of(type, actual)) return true;
    return std::cmp_less_equal(std::max(expected, actual) - std::min(expected, actual), ulps);
}

} // namespace

std::vector<Contents> oracle(const RandomKernel& kernel) { return Oracle(kernel).run(); }

std::string differences(const RandomKernel& kernel, const std::vector<Contents>& expected,
                        const std::vector<Contents>& actual) {
    std::string found;
    for (const auto& [argument, begin, end, name, ulps] : kernel.regions) {
        const auto type = kernel.program.code[argument].type;
        const auto text = [&](Bits bits) {
            return type.is_float() ? to_text(static_cast<double>(real_of(type, bits)))
                                   : to_text(bits);
        };
        for (auto i = begin; i < end; ++i) {
            if (agree(type, expected[argument][i], actual[argument][i], ulps)) continue;
            found += message("seed {}, {} in {}: element {} + {} is {} instead of {}\n",
                             kernel.seed, name, type, begin, i - begin, text(actual[argument][i]),
                             text(expected[argument][i]));
            break;
        }
    }
    return found;
}

} // namespace quern::testing
