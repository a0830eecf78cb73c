#include "nbody/force_expression.hpp"

#include "eval/evaluator.hpp"
#include "eval/results.hpp"

#include <quern/tensor/elementwise.hpp>
#include <quern/tensor/reductions.hpp>
#include <quern/tensor/shaping.hpp>

namespace quern::command::gravity {
namespace {

bool mentions(const eval::Node& node, std::string_view name) {
    if (node.kind == eval::Node::Kind::leaf)
        return node.token.kind == eval::Token::Kind::name && node.token.text == name;
    return std::ranges::any_of(node.parts, [&](const auto& part) { return mentions(part, name); });
}

template <class Work> auto within_force(const std::string& text, const Work& work) try {
    return work();
} catch (const eval::PlacedError& error) {
    // Only `quern eval` takes inputs from files.
    std::string cause = error.what();
    if (const auto advice = cause.find(" Give it as "); advice != std::string::npos)
        cause = cause.substr(0, advice) + " A force may use x, v, m, r and t";
    throw_error(error.kind(),
                "--force: " + eval::pointing_at(text, {Error(error.kind(), cause), error.place}));
}

Tensor accelerations_by(const eval::Node& expression, double time, const nbody::Bodies& bodies) {
    const auto& x = bodies.positions;
    const ScopedDevice scope(x.device());
    eval::Inputs inputs{{"x", {x}},
                        {"v", {bodies.velocities}},
                        {"m", {bodies.masses.reshape({-1, 1})}},
                        {"t", {time}}};
    if (mentions(expression, "r")) inputs["r"] = {sqrt(sum(x * x, 1)).reshape({-1, 1})};
    const auto arrays = eval::arrays_of(eval::evaluate(expression, inputs, {x.dtype()}), {});
    const auto& found = arrays.front();
    if (arrays.size() == 1 && found.shape() == x.shape()) return found;
    if (arrays.size() == 1 && (found.shape() == Shape{3} || found.shape() == Shape{1, 3}))
        return broadcast_to(found, x.shape());
    eval::fail(expression.place, "an acceleration must be {}, or 3 numbers for all bodies, not {}",
               x.shape(), arrays.size() == 1 ? message("{}", found.shape()) : "several arrays");
}

} // namespace

nbody::Force force_from(const std::string& text) {
    const auto trimmed = text.substr(std::min(text.find_first_not_of(' '), text.size()));
    const auto expression = within_force(trimmed, [&] { return eval::parse(trimmed); });
    return {.name = trimmed,
            .on_tensors =
                [=](double time, const nbody::Bodies& bodies) {
                    return within_force(trimmed,
                                        [&] { return accelerations_by(expression, time, bodies); });
                },
            .depends_on_velocity = mentions(expression, "v")};
}

} // namespace quern::command::gravity
