#pragma once

#include "kernel/passes.hpp"

namespace quern::kernel::ir {

/// Prints a lowered program in a language of the C family. A dialect overrides what differs. Types
/// have OpenCL's names, which the others define, and indices are `index_t`.
class SourcePrinter {
public:
    explicit SourcePrinter(const Program& program);
    SourcePrinter(const SourcePrinter&) = delete;
    SourcePrinter& operator=(const SourcePrinter&) = delete;
    virtual ~SourcePrinter() = default;

    /// Once. The entry point is `entry_name(program)`.
    std::string print();

protected:
    /// What comes before the helpers, and the function's head up to its brace. Asked for last.
    virtual std::string prelude() = 0;
    virtual std::string signature() = 0;
    /// For a BUFFER, SHARED or ARRAY, at the top of the function.
    virtual void declare_memory(Id id) = 0;
    /// An instruction's value. This class prints what plain C has: arithmetic, comparisons, casts,
    /// and variables and loads of one lane.
    virtual std::string expression(Id id);
    /// Prints an instruction that stands on its own. This class has those of plain C.
    virtual void statement(Id id);
    /// Gives a value its name.
    virtual void define(Id id, const std::string& value);
    virtual std::string_view unroll_pragma() const { return "unroll"; }
    virtual std::string type_name(Type type) const;
    virtual std::string literal(const Instruction& constant) const;
    /// A constant that has no digits: infinity, or else NaN.
    virtual std::string special_literal(Type type, bool is_infinite) const = 0;

    const Program& program() const { return program_; }
    /// How a value is referred to: by a name, or by its expression.
    const std::string& text(Id id) const { return texts_[id]; }
    /// The same, in parentheses unless it needs none.
    std::string term(Id id) const;
    const std::string& operand(Id id, std::size_t index) const {
        return text(program_[id].operands[index]);
    }
    std::string operand_list(Id id) const;
    /// The PARAMETERs and BUFFERs, in the order of the arguments.
    std::vector<Id> parameters() const;
    bool uses(DType dtype) const;
    std::string index_typedef() const;

    void line(const std::string& text);
    void open(const std::string& head);
    void close();
    /// Puts a definition before the function, once.
    void need(const std::string& definition);

private:
    std::string wrapping(Id id, std::string_view symbol) const;
    void plan_inlining();

    const Program& program_;
    std::vector<std::string> texts_;
    std::vector<int> uses_;
    /// Whether its one use follows with no statement between, so that it needs no name.
    std::vector<bool> may_inline_;
    std::vector<std::string> helpers_;
    std::string body_;
    int depth_ = 1;
};

inline bool is_expression(quern_opcode opcode) {
    return is_pure(opcode) || opcode == QUERN_OP_GET || opcode == QUERN_OP_LOAD;
}

inline std::string entry_name(const Program& program) { return "quern_" + program.name; }

std::string cuda_source(const Program& program);
std::string opencl_source(const Program& program);

} // namespace quern::kernel::ir
