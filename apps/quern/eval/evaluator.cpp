#include "eval/evaluator.hpp"
#include "arguments.hpp"
#include "eval/functions.hpp"
#include "eval/numbers.hpp"
#include "eval/subscripts.hpp"

namespace quern::command::eval {
namespace {

template <class... Objects> std::vector<Argument> positional(Objects... objects) {
    std::vector<Argument> arguments;
    (arguments.push_back({std::move(objects)}), ...);
    return arguments;
}

bool is_many(const Object& object) {
    return object.is<Tensor>() && object.as<Tensor>().size() != 1;
}

bool is_bitwise(std::string_view symbol) {
    return symbol == "&" || symbol == "|" || symbol == "^" || symbol == "~" || symbol == "<<" ||
           symbol == ">>";
}

/// As Python's `if` sees it.
bool truth_of(const Object& object, const Token& word) {
    const auto* advice = word.text == "and"   ? "(a) & (b)"
                         : word.text == "or"  ? "(a) | (b)"
                         : word.text == "not" ? "~(a)"
                                              : "where(condition, a, b)";
    if (is_many(object))
        fail(word.place, "'{}' needs one truth value. For arrays, write {}", word.text, advice);
    return to_number(object).complex() != 0.0;
}

/// Whether the object is or holds an array of this precision, or names a type.
bool asks_for(const Object& object, DType precision) {
    if (object.is<Tensor>()) return object.as<Tensor>().dtype().real() == precision;
    if (object.is<std::string>()) return dtype_quoted(object.as<std::string>()).has_value();
    return object.is<DType>() || (object.is<Sequence>() &&
                                  std::ranges::any_of(object.as<Sequence>().items, [&](auto& item) {
                                      return asks_for(item, precision);
                                  }));
}

class Evaluator {
public:
    Evaluator(const Inputs& inputs, const EvaluationOptions& options)
        : inputs_(inputs), options_(options) {}

    Object operator()(const Node& node) const {
        // An error that knows no better place is the operator's or the function's.
        const auto& blamed = node.kind == Node::Kind::call ? node.parts[0] : node;
        const auto place = blamed.kind == Node::Kind::attribute ? blamed.token.place : blamed.place;
        return {placing_errors(place, [&] { return value_of(node); }).value, node.place};
    }

private:
    Object value_of(const Node& node) const {
        using enum Node::Kind;
        if (const auto name = library_name(node, inputs_); !name.empty())
            return constant_named(name, node.place, inputs_);
        const auto& parts = node.parts;
        switch (node.kind) {
        case leaf: return leaf_value(node.token);
        case tuple:
        case list: return sequence_value(node);
        case slice: return slice_value(node);
        case unary: return unary_value(node);
        case arithmetic: return arithmetic_value(node);
        case comparison: return comparison_value(node);
        case logic: return logic_value(node);
        case conditional: return (*this)(parts[truth_of((*this)(parts[1]), node.token) ? 0 : 2]);
        case attribute: return attribute_value((*this)(parts[0]), node.token.text);
        case call: return call_value(node);
        case subscript: {
            auto object = (*this)(parts[0]);
            return subscripted(std::move(object), keeping_integers(true)(parts[1]));
        }
        case keyword:
        case nothing: break;
        }
        return {};
    }

    Evaluator keeping_integers(bool keeps) const {
        auto copy = *this;
        copy.keeps_integers_ |= keeps;
        return copy;
    }

    Object leaf_value(const Token& token) const {
        if (token.kind == Token::Kind::number) return number_literal(token.text);
        if (token.kind == Token::Kind::string) return {token.text};
        if (token.kind == Token::Kind::symbol) return {ellipsis};
        const auto& input = inputs_.at(token.text);
        if (!options_.precision || keeps_integers_ || !input.is<Tensor>()) return input;
        const auto& tensor = input.as<Tensor>();
        const bool is_integer = !tensor.dtype().is_inexact() && tensor.dtype() != boolean;
        return {is_integer ? tensor.astype(*options_.precision) : tensor};
    }

    Object sequence_value(const Node& node) const {
        Sequence sequence{{}, node.kind == Node::Kind::list};
        for (const auto& part : node.parts) sequence.items.push_back((*this)(part));
        return {std::move(sequence)};
    }

    Object slice_value(const Node& node) const {
        const auto bound = [&](std::size_t i) -> std::optional<Index> {
            auto object = (*this)(node.parts[i]);
            if (object.is<Integer>())
                object.value = std::clamp<Integer>(object.integer(), -INT64_MAX, INT64_MAX);
            return object.is<None>() ? std::nullopt : std::optional(to_index(object));
        };
        return {Slice{bound(0), bound(1), bound(2).value_or(1)}};
    }

    Object unary_value(const Node& node) const {
        const auto& symbol = node.token.text;
        auto x = keeping_integers(is_bitwise(symbol))(node.parts[0]);
        if (symbol == "not") return {!truth_of(x, node.token)};
        if (x.is_number()) return fold(symbol, x);
        return apply(function_for(symbol, true), positional(std::move(x)));
    }

    Object operate(const Token& sign, Object a, Object b) const {
        const auto& symbol = sign.text;
        const Place whole{a.place.begin, b.place.end};
        const auto is_inexact = [](const Object& x) {
            return x.is<Tensor>() ? x.as<Tensor>().dtype().is_inexact() : x.is<double>();
        };
        if (symbol.size() == 1 && is_bitwise(symbol) && (is_inexact(a) || is_inexact(b)))
            fail(sign.place, "{} takes integers and bools. {}", symbol,
                 symbol == "^" ? "A power is written **"
                               : "Comparisons need parentheses, as in (a > 0) & (b < 1)");
        auto result = placing_errors(sign.place, [&]() -> Object {
            if (a.is_number() && b.is_number()) return fold(symbol, a, b);
            if (a.is<Tensor>() || b.is<Tensor>())
                return apply(function_for(symbol), positional(std::move(a), std::move(b)));
            if (symbol != "+" || !a.is<Sequence>() || !b.is<Sequence>())
                throw InvalidArgument("{} does not take {} and {}. array([1, 2]) makes an array",
                                      symbol, kind_text(a), kind_text(b));
            std::ranges::move(b.as<Sequence>().items, std::back_inserter(a.as<Sequence>().items));
            return std::move(a);
        });
        return {std::move(result.value), whole};
    }

    Object arithmetic_value(const Node& node) const {
        const auto operand = keeping_integers(is_bitwise(node.token.text));
        auto result = operand(node.parts[0]);
        for (std::size_t i = 1; const auto& sign : node.operators)
            result = operate(sign, std::move(result), operand(node.parts[i++]));
        return result;
    }

    Object comparison_value(const Node& node) const {
        auto left = (*this)(node.parts[0]);
        for (std::size_t i = 0;; ++i) {
            const auto& sign = node.operators[i];
            if (i + 1 == node.operators.size())
                return operate(sign, std::move(left), (*this)(node.parts[i + 1]));
            auto right = is_many(left) ? left : (*this)(node.parts[i + 1]);
            if (is_many(right))
                fail(node.operators[i + 1].place,
                     "comparisons of arrays do not chain. Write each in parentheses, as in "
                     "(0 < a) & (a < 1)");
            auto result = operate(sign, std::move(left), right);
            if (!to_bool(result)) return result;
            left = std::move(right);
        }
    }

    Object logic_value(const Node& node) const {
        auto result = (*this)(node.parts[0]);
        for (std::size_t i = 1; const auto& word : node.operators) {
            if (truth_of(result, word) == (word.text == "or")) break;
            result = (*this)(node.parts[i++]);
        }
        return result;
    }

    Object attribute_value(Object object, const std::string& name) const {
        if (object.is_number() && (name == "real" || name == "imag")) {
            if (object.is_real()) return name == "real" ? object : fold("*", {false}, object);
            return {name == "real" ? object.complex().real() : object.complex().imag()};
        }
        if (!object.is<Tensor>())
            throw InvalidArgument("{} has no attribute '{}'", kind_text(object), name);
        if (name == "dtype") return {object.as<Tensor>().dtype()};
        const auto attributes = split("T mT real imag shape size ndim dtype", " ");
        if (std::ranges::count(attributes, name) > 0)
            return apply(name == "T"    ? "transpose"
                         : name == "mT" ? "matrix_transpose"
                                        : name,
                         positional(std::move(object)));
        if (std::ranges::count(method_names(), name) > 0)
            throw InvalidArgument("'{}' is a method: write .{}()", name, name);
        throw InvalidArgument("an array has no attribute '{}'. It has {}", name, join(attributes));
    }

    Object call_value(const Node& node) const {
        const auto& callee = node.parts[0];
        const bool is_plain = callee.kind == Node::Kind::leaf;
        auto name = library_name(callee, is_plain ? Inputs() : inputs_);
        const bool is_method = name.empty() && callee.kind == Node::Kind::attribute;
        if (name.empty() && !is_method)
            fail(node.token.place, "only a function can be called. A product is written with *");
        std::vector<Argument> arguments;
        if (is_method) arguments = positional((*this)(callee.parts[0]));
        if (is_method) name = callee.token.text;
        require_callable(name, is_method);

        const auto* function = function_named(name);
        const auto operand = keeping_integers(!function || name == "astype" ||
                                              function->trait == Trait::takes_integers);
        for (const auto& part : std::span(node.parts).subspan(1))
            arguments.push_back(
                part.kind == Node::Kind::keyword
                    ? Argument{operand(part.parts[0]), part.token.text, part.token.place}
                    : Argument{operand(part)});
        if (is_method && (name == "reshape" || name == "transpose")) gather_extents(arguments);
        return function ? apply(name, std::move(arguments)) : cast(name, std::move(arguments));
    }

    void require_callable(const std::string& name, bool is_method) const {
        if (is_method && std::ranges::count(method_names(), name) == 0)
            throw InvalidArgument("an array has no method '{}'.{}", name,
                                  function_named(name) ? message(" Write {}(a)", name)
                                                       : suggestion(name, method_names()));
        if (function_named(name) || dtype_named(name)) return;
        // The nearest name would be one that does not pass over NaN.
        if (name.starts_with("nan") && function_named(name.substr(3)))
            throw InvalidArgument("there is no function '{}'. Write {}(a[~isnan(a)])", name,
                                  name.substr(3));
        throw InvalidArgument("there is no function '{}'.{}", name,
                              inputs_.contains(name)
                                  ? " A product is written with *, and an index with []"
                                  : suggestion(name, function_names()));
    }

    /// `a.reshape(2, 3)` is `a.reshape((2, 3))`.
    static void gather_extents(std::vector<Argument>& arguments) {
        if (arguments.size() < 3 || !arguments.back().keyword.empty()) return;
        Object tuple{Sequence{},
                     {arguments[1].object.place.begin, arguments.back().object.place.end}};
        for (auto& argument : std::span(arguments).subspan(1))
            tuple.as<Sequence>().items.push_back(std::move(argument.object));
        arguments.resize(2);
        arguments[1] = {std::move(tuple)};
    }

    /// `float32(x)` gives an array, and Python's own `float(x)` a weak number.
    Object cast(const std::string& name, std::vector<Argument> arguments) const {
        if (arguments.size() != 1 || !arguments[0].keyword.empty())
            throw InvalidArgument("{} takes one argument", name);
        const bool is_weak =
            name == "bool" || name == "int" || name == "float" || name == "complex";
        arguments.push_back({constant_named(name, {}, {})});
        auto result = apply("array", std::move(arguments));
        return is_weak && result.as<Tensor>().rank() == 0 ? to_number(result) : result;
    }

    Object apply(const std::string& name, std::vector<Argument> arguments) const {
        const auto& function = *function_named(name);
        if (options_.before_call) options_.before_call(function.trait, arguments);
        const auto precision = options_.precision.value_or(f64);
        const bool converts =
            options_.precision && std::ranges::none_of(arguments, [&](const Argument& each) {
                return asks_for(each.object, precision == f32 ? f64 : f32);
            });
        auto result = Call(name, function, std::move(arguments), precision).run();
        if (!converts || !result.is<Tensor>()) return result;
        const auto dtype = result.as<Tensor>().dtype();
        if (!dtype.is_inexact() || dtype.real().size() < 4) return result;
        return {result.as<Tensor>().astype(dtype.is_complex() ? promote_types(precision, c64)
                                                              : precision)};
    }

    const Inputs& inputs_;
    const EvaluationOptions& options_;
    /// Within an index, or an operation on bits.
    bool keeps_integers_ = false;
};

} // namespace

Object evaluate(const Node& expression, const Inputs& inputs, const EvaluationOptions& options) {
    return Evaluator(inputs, options)(expression);
}

std::string_view leading_operation(const Node& expression) {
    constexpr std::string_view product = "dense.matmul";
    const Function* called = nullptr;
    if (expression.kind == Node::Kind::call) {
        const auto& callee = expression.parts[0];
        const auto name = library_name(callee, {});
        called = function_named(name.empty() ? callee.token.text : name);
    }
    auto main = called ? called->operation : "";
    if (std::ranges::count(expression.operators, "@", &Token::text) > 0) main = product;
    for (const auto& part : expression.parts)
        if (const auto inner = leading_operation(part);
            !inner.empty() && (main.empty() || main == product))
            main = inner;
    return main;
}

} // namespace quern::command::eval
