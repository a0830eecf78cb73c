// Formulas in a case file, compiled to a list of steps.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace quern::formats::cases {

/// Constants that are worked out when they are first needed, since each may need others.
class Constants {
public:
    /// It gives nothing if the value cannot be known yet.
    using Rule = std::function<std::optional<double>()>;

    void define(std::string name, Rule rule);
    std::vector<std::string> names() const;
    /// Nothing if it is not known yet, or is being worked out.
    std::optional<double> value(std::string_view name);

private:
    struct Constant {
        std::string name;
        Rule rule;
        std::optional<double> value{};
        bool is_pending = false;
    };
    std::vector<Constant> constants_;
};

/// Immutable, so any number of threads may call it.
class Formula {
public:
    using Point = std::array<double, 3>;
    using Operation = double (*)(double, double);

    explicit Formula(double value = 0) : slots_{0, 0, 0, value} {}
    /// `variables` has a letter for each entry of a point. Throws expression::PlacedError.
    Formula(std::string_view text, std::string_view variables, Constants& constants);

    bool is_constant() const { return steps_.empty() && result_ >= Point{}.size(); }
    double operator()(const Point& point = {}) const;

private:
    class Compiler;
    struct Step {
        Operation operation;
        std::size_t left, right, result;
    };

    /// The variables, then constants and room for results.
    std::vector<double> slots_;
    std::vector<Step> steps_;
    std::size_t result_ = 3;
};

} // namespace quern::formats::cases
