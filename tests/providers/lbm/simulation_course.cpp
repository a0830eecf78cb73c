#include "providers/lbm/flows.hpp"
#include "support/temporary_folder.hpp"

#include <quern/formats/checkpoint.hpp>
#include <quern/runtime.hpp>

#include <iostream>
#include <random>

namespace quern::testing::flows {
namespace {

using Catch::Contains;

void record_into(Simulation& simulation, std::vector<double>& numbers) {
    simulation.on_record([&numbers](const lbm::Record& record) {
        numbers.insert(numbers.end(), {static_cast<double>(record.step), record.time});
        for (const auto& load : record.loads)
            numbers.insert(numbers.end(), {load.force[0], load.force[1], load.torque[2]});
        for (const auto& reading : record.readings)
            numbers.insert(numbers.end(), {reading.velocity[0], reading.pressure});
    });
}

void check_same_bits(const Simulation& a, const Simulation& b) {
    CHECK(a.steps() == b.steps());
    CHECK(a.regime() == b.regime());
    CHECK(a.residual() == b.residual());
    CHECK(a.loads()[0].force == b.loads()[0].force);
    CHECK(a.coefficients(0).drag.mean == b.coefficients(0).drag.mean);
    for (const auto field :
         {Field::velocity, Field::pressure, Field::mean_pressure, Field::rms_velocity})
        CHECK(largest_gap(values(a, field), values(b, field)) == 0);
}

Simulation through_file(const Simulation& simulation, const Flow& flow, DType dtype = f32) {
    const TemporaryFolder folder;
    formats::write_checkpoint(folder / "flow.checkpoint", simulation.save());
    return {flow, formats::read_checkpoint(folder / "flow.checkpoint"), {.dtype = dtype}};
}

} // namespace

TEST_CASE("a flow is the same bit for bit, however it is divided, looked at and resumed") {
    auto flow = post();
    flow.watch.sample_every = GENERATE(std::optional<double>(), 0.001, 0.013);
    Simulation straight(flow);
    Simulation divided(flow);
    std::vector<double> expected;
    std::vector<double> records;
    record_into(straight, expected);
    record_into(divided, records);
    REQUIRE(straight.settle(20'000) == Regime::steady);
    std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    // The first few stop at the start, and before, between and after the two steps of a sample.
    for (Index call = 0; divided.regime() == Regime::developing; ++call) {
        divided.settle(call < 5 ? (call == 1 ? 6 : std::min<Index>(call, 1))
                                : static_cast<Index>(random() % 500));
        const auto loads = divided.loads();
        divided.field(Field::vorticity);
        divided = through_file(divided, flow);
        CHECK(divided.loads()[0].force == loads[0].force);
        record_into(divided, records);
    }
    check_same_bits(divided, straight);
    CHECK(largest_gap(records, expected) == 0);
    Simulation unheard(flow);
    unheard.advance(straight.steps());
    check_same_bits(unheard, straight);
}

TEST_CASE("a record has the mean load of two steps, and the probes of the second") {
    Simulation simulation(post());
    std::vector<lbm::Record> records;
    simulation.on_record([&](const lbm::Record& record) { records.push_back(record); });
    simulation.advance(79);
    const double before = simulation.loads()[0].force[0];
    simulation.advance(1);
    REQUIRE(records.size() == 10);
    CHECK(records.back().time == Approx(0.08));
    CHECK(records.back().loads[0].force[0] ==
          Approx((before + simulation.loads()[0].force[0]) / 2));
    CHECK(records.back().readings[1].pressure == simulation.probe({0.05, 0.047, 0}).pressure);
    simulation.on_record([&](const lbm::Record& /*record*/) { simulation.advance(1); });
    CHECK_THROWS_WITH(simulation.advance(8), Contains("listener"));
}

TEST_CASE("a flow that is stopped stands at a whole step, and goes on") {
    Simulation stopped(post());
    std::stop_source source;
    const auto progress = [&](double done) {
        if (done > 0) source.request_stop();
    };
    CHECK_THROWS_AS(stopped.advance(Index{1} << 40, {source.get_token(), progress}), Cancelled);
    REQUIRE(stopped.steps() > 0);
    stopped.advance(300);
    Simulation straight(post());
    straight.advance(stopped.steps());
    check_same_bits(stopped, straight);
}

TEST_CASE("a saved flow goes on within rounding in another precision, storage or device") {
    auto flow = post();
    Simulation straight(flow, {.dtype = f64});
    straight.advance(250);
    lbm::SimulationOptions options;
    double allowed = 1e-5;
    SECTION("f32") {}
    SECTION("f16") {
        flow.method.storage = lbm::Storage::half;
        allowed = 5e-3;
    }
    SECTION("OpenCL") {
        const auto backends = Runtime().backends();
        const auto opencl = std::ranges::find(backends, "opencl", &Backend::id);
        if (!std::getenv("QUERN_TEST_FULL") || opencl == backends.end() ||
            !(*opencl)->is_available()) {
            std::cout << "Not run on OpenCL: it needs such a device, and QUERN_TEST_FULL\n";
            return;
        }
        options.device = Runtime().device("opencl");
    }
    Simulation resumed(flow, straight.save(), options);
    straight.advance(250);
    resumed.advance(250);
    for (const auto field : {Field::velocity, Field::mean_velocity, Field::rms_velocity})
        CHECK(largest_gap(values(resumed, field), values(straight, field)) < allowed);
}

TEST_CASE("the state of another flow is refused by what differs, but its watch may change") {
    Simulation simulation(post());
    simulation.advance(300);
    auto state = simulation.save();
    const auto refusal = [&](const std::function<void(Flow&)>& change) -> std::string {
        auto flow = post();
        change(flow);
        try {
            Simulation(flow, state).advance(1);
        } catch (const InvalidArgument& error) {
            return error.what();
        }
        return "none";
    };
    CHECK_THAT(refusal([](Flow& f) { f.domain.cells[0] = 21; }),
               Contains("20 x 10 there, and 21 x 10"));
    CHECK_THAT(refusal([](Flow& f) { f.domain.spacing = 0.0101; }), Contains("spacing"));
    CHECK_THAT(refusal([](Flow& f) { f.method.mach = 0.05; }), Contains("time step"));
    CHECK_THAT(refusal([](Flow& f) { f.fluid.viscosity = 4e-3; }), Contains("viscosity"));
    CHECK_THAT(refusal([](Flow& f) { f.sides[3].kind = Kind::slip; }),
               Contains("top side is wall"));
    CHECK_THAT(refusal([](Flow& f) { f.sides[0].velocity[0] = 0.4; }),
               Contains("of the left side"));
    CHECK_THAT(refusal([](Flow& f) { f.sides[0].modulation = [](double t) { return t; }; }),
               Contains("modulation"));
    CHECK_THAT(refusal([](Flow& f) { f.bodies[0].position[0] += 1e-5; }), Contains("body 'post'"));
    CHECK_THAT(refusal([](Flow& f) { f.bodies[0].spin[2] = 1; }), Contains("spin"));
    CHECK_THAT(refusal([](Flow& f) { f.bodies[0].scale = 1.0001; }), Contains("shape"));
    CHECK_THAT(refusal([](Flow& f) { f.sides[1].pressure = 0.1; }), Contains("0 there, and 0.1"));
    CHECK_THAT(refusal([](Flow& f) { f.bodies.clear(); }), Contains("bodies"));
    CHECK_THAT(refusal([](Flow& f) { f.watch.average_from = 0.1; }),
               Contains("no averages from 0.1 s"));
    CHECK(refusal([](Flow& f) { f.watch = {.steady_tolerance = 1e-3, .sample_every = 0.5}; }) ==
          "none");
    CHECK(refusal([](Flow& f) { f.watch.average_from = 0.3; }) == "none");

    const auto whole = state;
    for (const auto& [name, item] : whole.items) {
        if (!std::holds_alternative<Index>(item)) continue;
        state.items[name] = Index{-1};
        CHECK_THAT(refusal([](Flow& /*flow*/) {}), Contains("damaged"));
        state = whole;
    }
    simulation.advance(1);
    CHECK_THAT(refusal([](Flow& /*flow*/) {}), Contains("state of step 300 is gone"));
    state.version = 2;
    CHECK_THAT(refusal([](Flow& /*flow*/) {}), Contains("version 2"));
    state.kind = "nbody";
    CHECK_THAT(refusal([](Flow& /*flow*/) {}), Contains("'nbody'"));
}

TEST_CASE("a state is refused if the formula of an inlet has changed") {
    const auto with_inflow = [](double slope) {
        auto flow = post();
        flow.sides[0].profile = lbm::Profile::uniform;
        flow.sides[0].velocity = {};
        flow.sides[0].velocity_at = [slope](const Vector& p) { return Vector{0.4 + slope * p[1]}; };
        return flow;
    };
    const Simulation simulation(with_inflow(1));
    CHECK_NOTHROW(Simulation(with_inflow(1), simulation.save()));
    CHECK_THROWS_WITH(Simulation(with_inflow(1.001), simulation.save()),
                      Contains("the velocity of the left side differs"));
}

TEST_CASE("a flow's checkpoint of version 1 keeps opening") {
    // It holds `post()` at step 303, between the two steps of a sample. Never write it anew.
    Simulation resumed(post(), formats::read_checkpoint(
                                   QUERN_SOURCE_DIR "/tests/providers/lbm/version1.checkpoint"));
    CHECK(resumed.steps() == 303);
    Simulation fresh(post());
    fresh.advance(500);
    resumed.advance(197);
    for (const auto field : {Field::velocity, Field::mean_velocity})
        CHECK(largest_gap(values(resumed, field), values(fresh, field)) < 1e-5);
    CHECK(resumed.coefficients(0).drag.mean ==
          Approx(fresh.coefficients(0).drag.mean).epsilon(1e-4));
}

TEST_CASE("an unstable flow stops with its step, its place and advice, and stays stopped") {
    auto flow = post();
    flow.fluid.viscosity = 1e-7;
    flow.method = {.collision = lbm::Collision::bgk, .mach = 0.25};
    const auto failure = [](Simulation& simulation, Index steps) -> std::string {
        try {
            for (int call = 0; call < 5000; ++call) simulation.advance(steps);
        } catch (const ComputationFailed& error) {
            return error.what();
        }
        return "none";
    };
    Simulation stepwise(flow);
    const auto text = failure(stepwise, 1);
    CHECK_THAT(text, Contains(message("at step {} (", stepwise.steps() - 1)) &&
                         Contains(") m, near ") && Contains("method.collision") &&
                         Contains("domain.cells"));
    CHECK(failure(stepwise, 1) == text);
    CHECK_THROWS_AS(stepwise.save(), ComputationFailed);
    Simulation early(flow);
    early.advance(5);
    auto resumed = through_file(early, flow);
    CHECK(failure(resumed, 1000) == text);
}

TEST_CASE("a flow that cannot start says why") {
    auto flow = vortices(8);
    flow.method.mach = 0.1;
    const auto refusal = [&](const auto& matcher) { CHECK_THROWS_WITH(Simulation(flow), matcher); };
    flow.domain.spacing = 1;
    flow.start.velocity = [](const Vector& p) { return Vector{1e-3 / (p[0] - 2.5), 0, 0}; };
    refusal(Contains("velocity at the start is not finite at (2.5, "));
    flow.start.velocity = [](const Vector& p) {
        return Vector{p[0] > 7 && p[1] > 7 ? 1. : 0, 0, 0};
    };
    refusal(Contains("too fast at (7.5, 7.5) m"));
    flow.start = {.pressure = [](const Vector& /*position*/) { return 101325; }};
    refusal(Contains("1.01e+05 Pa"));
    flow.start = {};
    flow.bodies = {{.form = lbm::Box{{100, 100, 100}}}};
    refusal(Contains("no fluid"));
    flow.domain = {3, {10'000, 10'000, 5000}, 1};
    CHECK_THROWS_AS(Simulation(flow), OutOfMemory);
    flow = post();
    flow.watch.probes[0].position = flow.bodies[0].position;
    refusal(Contains("the probe 'wake' at (0.07, 0.047) m is inside a solid"));
}

TEST_CASE("a modulation that fails stops the flow at its time, and not before") {
    auto flow = post();
    flow.sides[0].modulation = [](double time) { return std::sqrt(0.5 - time); };
    Simulation simulation(flow);
    simulation.advance(500);
    CHECK_THROWS_WITH(simulation.advance(1), Contains("left"));
    CHECK(simulation.steps() == 500);
}

} // namespace quern::testing::flows
