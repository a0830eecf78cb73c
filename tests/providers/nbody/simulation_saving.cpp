#include "providers/nbody/simulated.hpp"
#include "support/skip.hpp"

#include <quern/formats/checkpoint.hpp>
#include <quern/nbody/generators.hpp>

namespace quern::testing::simulated {
namespace {

/// A runtime that keeps its notes.
struct Noting {
    std::shared_ptr<std::string> notes = std::make_shared<std::string>();
    Runtime runtime{{.log = [notes = notes](LogLevel level, std::string_view text) {
        if (level == LogLevel::note) notes->append(text);
    }}};
};

std::uint64_t calls_of(const Runtime& runtime, std::string_view provider) {
    std::uint64_t calls = 0;
    for (const auto& usage : runtime.usage())
        if (usage.operation == "nbody.accelerations" && usage.provider == provider)
            calls += usage.calls;
    return calls;
}

} // namespace

TEST_CASE("a saved simulation goes on bit for bit, with its events") {
    WITH_EVERY_INTEGRATOR();
    const auto action = GENERATE(OnEncounter::report, OnEncounter::merge, OnEncounter::stop);
    const auto dtype = GENERATE(f64, f32);
    auto list = planets();
    list.push_back({1e-4, {-1.01, 0, 0}, {0, 1.04, 0.02}});
    const SimulationOptions options{.integrator = integrator,
                                    .dt = 0.02,
                                    .encounters = {0.2, action},
                                    .escapes = {3.45, OnEscape::report}};
    Simulation straight(nbody::bodies_from(list, default_device(), dtype), options);
    Simulation resumed(straight.save(), default_device());
    for (int look = 1; look <= 40; ++look) {
        const double time = 0.05 * look;
        CHECK(straight.advance_to(time).has_value() == resumed.advance_to(time).has_value());
        resumed = Simulation(resumed.save(), default_device());
        check_same(resumed, straight);
    }
    CHECK(straight.events().size() >= 2);
    CHECK(resumed.add(Body{}) == 5);
}

TEST_CASE("a saved cluster goes on bit for bit") {
    const auto summation = GENERATE(Summation::direct, Summation::tree);
    Simulation straight(nbody::plummer(300, 1), {.summation = summation, .dt = 0.02});
    straight.advance_to(0.21);
    Simulation resumed(straight.save(), default_device());
    straight.advance_to(1);
    resumed.advance_to(1);
    check_same(resumed, straight);
    CHECK(straight.event_count(Kind::unresolved) > 0);
}

TEST_CASE("a resumed simulation keeps its provider, or says that it cannot") {
    const Noting first;
    first.runtime.set_priority("reference", 1000);
    Simulation straight(nbody::plummer(100, 1, first.runtime.host()), {.dt = 0.01});
    straight.advance_steps(5);
    auto state = straight.save();

    const Noting second;
    Simulation resumed(state, second.runtime.host());
    resumed.advance_steps(5);
    CHECK(calls_of(second.runtime, "reference") >= 5);
    CHECK_THAT(*second.notes, !Catch::Contains("within rounding"));

    const Noting third;
    const std::string absent = GENERATE("absent:default", "reference:absent");
    state.items["provider.nbody.accelerations"] = absent;
    Simulation otherwise(state, third.runtime.host());
    otherwise.advance_steps(5);
    CHECK_THAT(*third.notes, Catch::Contains(absent) && Catch::Contains("within rounding"));

    straight.advance_steps(5);
    check_same(resumed, straight);
    CHECK(gap(list_of(otherwise), list_of(straight)) < 1e-11);
}

TEST_CASE("a simulation that was saved on the cpu goes on within rounding on OpenCL") {
    const Noting other;
    const auto devices = other.runtime.devices();
    const auto opencl = std::ranges::find(devices, "opencl", &Device::backend);
    SKIP_UNLESS(opencl != devices.end(), "there is no OpenCL device");
    WITH_EVERY_INTEGRATOR();
    if (integrator != Integrator::leapfrog && !std::getenv("QUERN_TEST_FULL")) return;
    auto straight =
        simulate(planets(), {.integrator = integrator, .dt = 0.01, .encounters = {1.5}});
    straight.advance_to(0.505);
    Simulation resumed(straight.save(), *opencl);
    CHECK_THAT(*other.notes, Catch::Contains("within rounding"));
    straight.advance_to(2);
    resumed.advance_to(2);
    CHECK(resumed.bodies().positions.device() == *opencl);
    CHECK(gap(list_of(resumed), list_of(straight)) < 1e-11);
    CHECK(resumed.events().size() == straight.events().size());
}

TEST_CASE("checkpoints of version 1 keep opening") {
    WITH_EVERY_INTEGRATOR();
    // Each holds this simulation at the time 0.505, within an encounter. Never write them anew.
    auto fresh = simulate(planets(), {.integrator = integrator, .dt = 0.01, .encounters = {1.5}});
    const auto path = message("{}/tests/providers/nbody/version1/{}.checkpoint", QUERN_SOURCE_DIR,
                              nbody::integrator_names.at(static_cast<std::size_t>(integrator)));
    Simulation resumed(formats::read_checkpoint(path), default_device());
    CHECK(resumed.time() == 0.505);
    CHECK(resumed.options().integrator == integrator);
    fresh.advance_to(2);
    resumed.advance_to(2);
    CHECK(gap(list_of(resumed), list_of(fresh)) < 1e-10);
    CHECK(resumed.events().size() == fresh.events().size());
}

TEST_CASE("a saved simulation needs its forces again") {
    const nbody::Force wind{"wind", [](double time, const auto&, auto a) { a[1][0] += time; }};
    auto straight = simulate(planets(), {.dt = 0.01, .forces = {wind}});
    straight.advance_steps(7);
    CHECK_THROWS_WITH(Simulation(straight.save(), default_device()), Catch::Contains("'wind'"));
    Simulation resumed(straight.save(), default_device(), {wind});
    straight.advance_steps(7);
    resumed.advance_steps(7);
    check_same(resumed, straight);
}

TEST_CASE("a saved state of another kind or a later version is refused") {
    const auto simulation = simulate(planets(), {});
    auto state = simulation.save();
    state.version = 2;
    CHECK_THROWS_WITH(Simulation(state, default_device()), Catch::Contains("has version 2"));
    state.kind = "lbm";
    CHECK_THROWS_WITH(Simulation(state, default_device()), Catch::Contains("kind 'lbm'"));
}

TEST_CASE("no damage to an item of a saved state does worse than throw") {
    WITH_EVERY_INTEGRATOR();
    auto simulation =
        simulate(planets(), {.integrator = integrator, .dt = 0.01, .encounters = {2}});
    simulation.advance_to(0.105);
    const auto sound = simulation.save();
    const double nan = std::nan("");
    for (const auto& [name, item] : sound.items) {
        CAPTURE(name);
        std::vector<SavedState::Item> damages{Index{-7}, std::numeric_limits<Index>::max(), nan,
                                              std::string("?"), zeros({3, 1, 2})};
        if (const auto* tensor = std::get_if<Tensor>(&item))
            for (const int value : {-9, 1 << 30})
                damages.emplace_back(full(tensor->shape(), value, tensor->dtype()));
        for (const auto& damage : damages) {
            auto state = sound;
            state.items[name] = damage;
            try {
                Simulation(state, default_device()).advance_steps(2);
                CHECK((damage.index() == item.index() || name.starts_with("stepper.")));
            } catch (const InvalidArgument& error) {
                CHECK_THAT(error.what(), Catch::Contains("the saved state"));
            } catch (const ComputationFailed&) { // NOLINT(bugprone-empty-catch): as it should
            }
        }
    }
}

} // namespace quern::testing::simulated
