// The trees' reference, and the judge of their results.
#include <quern/nbody/generators.hpp>
#include <quern/nbody/gravity.hpp>
#include <quern/operation.hpp>
#include <quern/run_case.hpp>
#include <quern/runtime.hpp>
#include <quern/verify.hpp>

#include <catch2/catch.hpp>

namespace quern::testing {
namespace {

const CallOptions by_plain_tree{.provider = "reference"};

Device cpu_without_plugins() { return Runtime({.use_default_paths = false}).host(); }

std::vector<Value> inputs_of(const Case& recipe, const Device& cpu) {
    return {make_sample(recipe.inputs[0], cpu, 1), make_sample(recipe.inputs[1], cpu, 2)};
}

/// The same bodies, with the rod's drawn towards their centre of mass.
std::vector<Value> with_rod_scaled(const std::vector<Value>& inputs, double factor) {
    const auto& positions = inputs[0].tensor();
    auto x = positions.to_vector<double>();
    const auto m = inputs[1].tensor().to_vector<double>();
    nbody::Vector moment{};
    double total = 0;
    for (std::size_t i = 0; i < x.size(); ++i) moment[i % 3] += m[i / 3] * x[i];
    for (const double mass : m) total += mass;
    for (std::size_t i = 0; i < x.size(); ++i)
        if (m[i / 3] > 0) x[i] = std::lerp(moment[i % 3] / total, x[i], factor);
    return {
        Tensor::from<double>(x, positions.shape(), positions.device()).astype(positions.dtype()),
        inputs[1]};
}

} // namespace

TEST_CASE("the plain tree passes its own cases") {
    const auto cpu = cpu_without_plugins();
    for (const auto* name : {"nbody.tree_accelerations", "nbody.tree_potentials"}) {
        for (const auto& recipe : cpu.runtime().operation(name).cases(f64)) {
            CAPTURE(name, recipe.name);
            const auto inputs = inputs_of(recipe, cpu);
            const auto outputs = invoke(name, inputs, recipe.attributes, by_plain_tree);
            CHECK_NOTHROW(verify_outputs(name, inputs, outputs, recipe.attributes));
        }
    }
}

TEST_CASE("a tree's self-test refuses a missing or wrong quadrupole, and a lost body") {
    const auto cpu = cpu_without_plugins();
    const std::string name = GENERATE("nbody.tree_accelerations", "nbody.tree_potentials");
    const auto dtype = GENERATE(f32, f64);
    CAPTURE(name, to_string(dtype));
    const auto recipe = cpu.runtime().operation(name).cases(dtype).front();
    const auto inputs = inputs_of(recipe, cpu);
    const auto right = invoke(name, inputs, recipe.attributes);
    // Only the furthest bodies, which take the rod as one cell, get what the others would give.
    const auto judge = [&](const std::vector<Value>& others) {
        const Index n = right[0].shape()[0];
        const auto mixed = invoke(name, inputs, recipe.attributes);
        mixed[0]
            .slice(0, n - 150, n)
            .copy_from(invoke(name, others, recipe.attributes)[0].slice(0, n - 150, n));
        verify_outputs(name, inputs, mixed, recipe.attributes);
    };
    CHECK_NOTHROW(judge(with_rod_scaled(inputs, 1)));
    CHECK_THROWS_AS(judge(with_rod_scaled(inputs, 0)), CheckFailed);
    CHECK_THROWS_AS(judge(with_rod_scaled(inputs, std::sqrt(2.0))), CheckFailed);
    if (dtype == f64) CHECK_THROWS_AS(judge(with_rod_scaled(inputs, 1.05)), CheckFailed);

    const auto lighter = inputs_of(recipe, cpu);
    lighter[1].tensor().slice(0, 70, 71).copy_from(zeros({1}, dtype, cpu));
    CHECK_THROWS_AS(judge(lighter), CheckFailed);
}

TEST_CASE("a large result at the default theta is refused for a wrong G or one NaN") {
    const auto cpu = cpu_without_plugins();
    const auto bodies = nbody::plummer(4000, 3, cpu);
    const std::vector<Value> inputs{bodies.positions, bodies.masses};
    const std::string name = "nbody.tree_accelerations";
    const auto outputs = invoke(name, inputs);
    CHECK_NOTHROW(verify_outputs(name, inputs, outputs));
    CHECK_THROWS_AS(verify_outputs(name, inputs, outputs, {{"G", 1.25}}), CheckFailed);
    outputs[0].data<double>()[4] = std::nan("");
    CHECK_THROWS_WITH(verify_outputs(name, inputs, outputs), Catch::Contains("body 1 "));
}

TEST_CASE("an opening angle that is negative or not finite is refused") {
    const auto bodies = nbody::plummer(3, 1, cpu_without_plugins());
    for (const double theta : {-0.1, std::nan(""), HUGE_VAL})
        CHECK_THROWS_WITH(nbody::tree_potentials(bodies.positions, bodies.masses, {}, theta),
                          Catch::Contains("theta must be finite and at least 0"));
}

} // namespace quern::testing
