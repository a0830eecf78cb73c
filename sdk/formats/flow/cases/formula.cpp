#include "formula.hpp"

#include <quern/formats/expression.hpp>
#include <quern/formats/number.hpp>
#include <quern/formats/suggestion.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace quern::formats::cases {
namespace {

using expression::fail;
using expression::Node;
using expression::Token;

constexpr std::size_t most_slots = 1024;
/// In place of a count of arguments.
constexpr std::size_t many = 0;

struct NamedOperation {
    std::string_view name;
    std::size_t arguments;
    Formula::Operation operation;
};

double truth(bool is_true) { return is_true ? 1 : 0; }

constexpr std::array<NamedOperation, 14> operators{{
    {"+", 2, [](double a, double b) { return a + b; }},
    {"-", 2, [](double a, double b) { return a - b; }},
    {"*", 2, [](double a, double b) { return a * b; }},
    {"/", 2, [](double a, double b) { return a / b; }},
    {"%", 2, [](double a, double b) { return a - b * std::floor(a / b); }},
    {"**", 2, [](double a, double b) { return b == 2 ? a * a : std::pow(a, b); }},
    {"<", 2, [](double a, double b) { return truth(a < b); }},
    {"<=", 2, [](double a, double b) { return truth(a <= b); }},
    {">", 2, [](double a, double b) { return truth(a > b); }},
    {">=", 2, [](double a, double b) { return truth(a >= b); }},
    {"==", 2, [](double a, double b) { return truth(a == b); }},
    {"!=", 2, [](double a, double b) { return truth(a != b); }},
    {"and", 2, [](double a, double b) { return truth(a != 0 && b != 0); }},
    {"or", 2, [](double a, double b) { return truth(a != 0 || b != 0); }},
}};

constexpr std::array<NamedOperation, 22> functions{{
    {"sin", 1, [](double a, double) { return std::sin(a); }},
    {"cos", 1, [](double a, double) { return std::cos(a); }},
    {"tan", 1, [](double a, double) { return std::tan(a); }},
    {"asin", 1, [](double a, double) { return std::asin(a); }},
    {"acos", 1, [](double a, double) { return std::acos(a); }},
    {"atan", 1, [](double a, double) { return std::atan(a); }},
    {"sinh", 1, [](double a, double) { return std::sinh(a); }},
    {"cosh", 1, [](double a, double) { return std::cosh(a); }},
    {"tanh", 1, [](double a, double) { return std::tanh(a); }},
    {"exp", 1, [](double a, double) { return std::exp(a); }},
    {"log", 1, [](double a, double) { return std::log(a); }},
    {"log10", 1, [](double a, double) { return std::log10(a); }},
    {"sqrt", 1, [](double a, double) { return std::sqrt(a); }},
    {"erf", 1, [](double a, double) { return std::erf(a); }},
    {"abs", 1, [](double a, double) { return std::abs(a); }},
    {"sign", 1, [](double a, double) { return a > 0   ? 1
                                              : a < 0 ? -1
                                                      : a; }},
    {"floor", 1, [](double a, double) { return std::floor(a); }},
    {"radians", 1, [](double a, double) { return a * std::numbers::pi / 180; }},
    {"atan2", 2, [](double a, double b) { return std::atan2(a, b); }},
    {"hypot", many, [](double a, double b) { return std::hypot(a, b); }},
    {"min", many, [](double a, double b) { return std::isnan(b) ? b : std::min(a, b); }},
    {"max", many, [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); }},
}};

Formula::Operation operator_of(const Token& token) {
    for (const auto& each : operators)
        if (each.name == token.text) return each.operation;
    fail(token.place, "a formula has no operator '{}'", token.text);
}

} // namespace

void Constants::define(std::string name, Rule rule) {
    constants_.push_back({std::move(name), std::move(rule)});
}

std::vector<std::string> Constants::names() const {
    std::vector<std::string> all;
    all.reserve(constants_.size());
    for (const auto& constant : constants_) all.push_back(constant.name);
    return all;
}

std::optional<double> Constants::value(std::string_view name) {
    for (auto& constant : constants_) {
        if (constant.name != name || constant.is_pending) continue;
        constant.is_pending = true;
        if (!constant.value) constant.value = constant.rule();
        constant.is_pending = false;
        return constant.value;
    }
    return std::nullopt;
}

/// What needs no variable is worked out at once.
class Formula::Compiler {
public:
    Compiler(Formula& formula, std::string_view variables, Constants& constants)
        : formula_(formula), variables_(variables), constants_(constants) {}

    void compile(const Node& node) {
        formula_.result_ = slot_of(term_of(node));
        if (formula_.slots_.size() > most_slots)
            fail(node.place, "a formula may have at most {} numbers and operations", most_slots);
    }

private:
    /// A constant, unless it has a slot.
    struct Term {
        double value = 0;
        std::optional<std::size_t> slot{};
    };

    std::size_t slot_of(const Term& term) {
        if (term.slot) return *term.slot;
        formula_.slots_.push_back(term.value);
        return formula_.slots_.size() - 1;
    }

    Term apply(Operation operation, const Term& left, const Term& right) {
        if (!left.slot && !right.slot) return {operation(left.value, right.value)};
        formula_.steps_.push_back({operation, slot_of(left), slot_of(right), slot_of({})});
        return {0, formula_.steps_.back().result};
    }
    Term apply(const char* symbol, const Term& left, const Term& right) {
        return apply(operator_of({Token::Kind::symbol, symbol, {}}), left, right);
    }

    Term term_of(const Node& node) {
        switch (node.kind) {
        case Node::Kind::leaf: return leaf(node.token);
        case Node::Kind::unary: return unary(node);
        case Node::Kind::arithmetic:
        case Node::Kind::logic: return chain(node);
        case Node::Kind::comparison: return comparison(node);
        case Node::Kind::conditional: return conditional(node);
        case Node::Kind::call: return call(node);
        case Node::Kind::tuple:
            fail(node.place, "one value is needed here. A decimal comma must be a point");
        default: fail(node.place, "this has no meaning in a formula");
        }
    }

    Term leaf(const Token& token) {
        if (token.kind == Token::Kind::name) return named(token);
        if (const auto number = parse_real(token.text)) return {*number};
        if (token.text.find_first_not_of("0123456789.eE+-") == std::string::npos)
            fail(token.place, "{}", why_no_number(token.text));
        fail(token.place, "'{}' is not a number. A product needs its *", token.text);
    }

    Term named(const Token& token) {
        const auto& name = token.text;
        if (name == "pi" || name == "\u03C0") return {std::numbers::pi};
        if (name.size() == 1 && variables_.find(name) < variables_.size())
            return {0, variables_.find(name)};
        if (const auto value = constants_.value(name)) return {*value};
        auto known = constants_.names();
        if (std::ranges::count(known, name) > 0)
            fail(token.place, "'{}' cannot be used here, since it depends on this value.{}", name,
                 name == "U"   ? " Give reference.speed"
                 : name == "L" ? " Give reference.length"
                               : "");
        known.emplace_back("pi");
        for (const char letter : variables_) known.emplace_back(1, letter);
        const auto advice = name == "t"       ? " Only a side's modulation changes with time."
                            : name.size() > 1 ? suggestion(name, known)
                                              : "";
        fail(token.place, "'{}' is not known here.{} The names are: {}", name, advice, join(known));
    }

    Term unary(const Node& node) {
        const auto operand = term_of(node.parts[0]);
        if (node.token.text == "not") return apply("==", operand, {});
        return apply(operator_of(node.token), {}, operand);
    }

    Term chain(const Node& node) {
        auto result = term_of(node.parts[0]);
        for (std::size_t i = 1; i < node.parts.size(); ++i)
            result = apply(operator_of(node.operators[i - 1]), result, term_of(node.parts[i]));
        return result;
    }

    /// a < b < c holds if both do.
    Term comparison(const Node& node) {
        Term result{1};
        auto left = term_of(node.parts[0]);
        for (std::size_t i = 1; i < node.parts.size(); ++i) {
            const auto right = term_of(node.parts[i]);
            result = apply("and", result, apply(operator_of(node.operators[i - 1]), left, right));
            left = right;
        }
        return result;
    }

    /// The branch that is not taken may be no number.
    Term conditional(const Node& node) {
        const auto condition = term_of(node.parts[1]);
        const auto taken = apply([](double value, double c) { return c != 0 ? value : 0; },
                                 term_of(node.parts[0]), condition);
        const auto other = apply([](double value, double c) { return c != 0 ? 0 : value; },
                                 term_of(node.parts[2]), condition);
        return apply("+", taken, other);
    }

    Term call(const NamedOperation& function, const Node& node) {
        const auto given = node.parts.size() - 1;
        if (function.arguments == many ? given < 2 : given != function.arguments)
            fail(node.place, "{} takes {}", function.name,
                 std::array{"two arguments or more", "one argument",
                            "two arguments"}[function.arguments]);
        auto result = term_of(node.parts[1]);
        if (given == 1) return apply(function.operation, result, result);
        for (std::size_t i = 2; i <= given; ++i)
            result = apply(function.operation, result, term_of(node.parts[i]));
        return result;
    }

    Term call(const Node& node) {
        const auto& callee = node.parts[0];
        if (callee.kind != Node::Kind::leaf || callee.token.kind != Token::Kind::name)
            fail(node.token.place, "a * is needed before this bracket");
        const auto& name = callee.token.text;
        std::vector<std::string> known;
        for (const auto& function : functions) {
            known.emplace_back(function.name);
            if (function.name == name) return call(function, node);
        }
        fail(callee.place, "there is no function '{}'.{} The functions are: {}", name,
             suggestion(name, known), join(known));
    }

    Formula& formula_;
    std::string_view variables_;
    Constants& constants_;
};

Formula::Formula(std::string_view text, std::string_view variables, Constants& constants)
    : slots_(Point{}.size()) {
    Compiler(*this, variables, constants).compile(parse(text, expression::Caret::power));
}

double Formula::operator()(const Point& point) const {
    std::array<double, most_slots> room;
    double* const slots = room.data();
    std::memcpy(slots, slots_.data(), slots_.size() * sizeof(double));
    std::memcpy(slots, point.data(), sizeof point);
    for (const auto& step : steps_)
        slots[step.result] = step.operation(slots[step.left], slots[step.right]);
    return slots[result_];
}

} // namespace quern::formats::cases
