// The judge of the regime, on signals whose fate is known. Times are in beats.
#include "lbm/simulation/judge.hpp"

#include <catch2/catch.hpp>
#include <numbers>
#include <random>

namespace quern::testing::regimes {
namespace {

using lbm::Regime;
using namespace lbm::simulation;
using Signal = std::function<double(double)>;

double wave(double time, double period) { return std::sin(2 * std::numbers::pi * time / period); }

struct Story {
    Signal drag = [](double /*time*/) { return 1; };
    Signal lift = [](double /*time*/) { return 0; };
    /// The velocities follow the drag and the lift, and this is added to them and to the density.
    Signal sound = [](double /*time*/) { return 0; };
    Criteria criteria{};
};

Judge judged(Story story, Index most_beats, bool until_settled = true) {
    story.criteria.signals = 3;
    story.criteria.has_bodies = true;
    story.criteria.points = 1;
    Judge judge(story.criteria);
    while (judge.beats() < most_beats && !(until_settled && judge.regime() != Regime::developing)) {
        const auto time = static_cast<double>(judge.beats() + 1);
        const double sound = story.sound(time);
        const std::array signals{story.drag(time) + sound, story.lift(time), 0.};
        if ((judge.beats() + 1) % beats_per_glance == 0)
            judge.glance(std::span(signals).first(2), std::array{sound});
        judge.beat(signals);
    }
    return judge;
}

} // namespace

TEST_CASE("a flow is steady once it is within the tolerance of its end, and soon after") {
    const double life = GENERATE(30., 300., 3000.);
    const auto judge = judged({.drag = [&](double t) { return 1 - std::exp(-t / life); }}, 100'000);
    REQUIRE(judge.regime() == Regime::steady);
    const auto beats = static_cast<double>(judge.beats());
    CHECK(std::exp(-beats / life) < 1e-4);
    CHECK(beats < 1.3 * life * std::log(1e4) + 150);
}

TEST_CASE("a slow drift is not steady, also behind a quick start") {
    const auto drift = [](double t) { return 1 - std::exp(-t / 30) + 1e-7 * t; };
    CHECK(judged({.drag = drift}, 10'000).regime() == Regime::developing);
}

TEST_CASE(
    "a flow is not steady before its ramp is over, nor before a drive that is yet to change") {
    CHECK(judged({}, 1000).beats() <= 250);
    CHECK(judged({.criteria = {.start = 700}}, 2000).beats() > 700);
    const auto late = [](double t) { return t < 1500 ? 1. : 2.; };
    const auto judge = judged({.drag = late, .criteria = {.modulations = {late}}}, 5000);
    CHECK(judge.regime() == Regime::steady);
    CHECK(judge.beats() > 1500);
}

TEST_CASE("a wake whose lift grows from nothing ends periodic, with its extremes between samples") {
    const double period = GENERATE(21.3, 170.7);
    const double seed = GENERATE(1e-14, 1e-3);
    const auto size = [&](double t) {
        return 1 / std::sqrt(1 + std::exp(-t / period) / (seed * seed));
    };
    const auto lift = [&](double t) { return 0.2 + size(t) * wave(t, period); };
    const auto drag = [&](double t) { return 3 + 0.03 * size(t) * size(t) * wave(t, period / 2); };
    const auto judge =
        judged({.drag = drag, .lift = lift, .criteria = {.shedding_time = 2 * period}}, 40'000);
    REQUIRE(judge.regime() == Regime::periodic);
    CHECK(judge.period(1, 0).value_or(0) == Approx(period).epsilon(3e-4));
    CHECK(judge.swing(1, 0).most == Approx(1.2).epsilon(1e-3));
    CHECK(judge.swing(1, 0).least == Approx(-0.8).epsilon(2e-3));
    CHECK(judge.swing(1, 0).mean == Approx(0.2).margin(1e-3));
}

TEST_CASE("cycles are found with strong harmonics, and when they outlast the recent samples") {
    const double period = GENERATE(211.7, 2345.6);
    const auto lift = [&](double t) { return 0.4 * wave(t, period) + wave(t + 9, period / 2); };
    const auto judge = judged({.lift = lift}, 30'000);
    CHECK(judge.regime() == Regime::periodic);
    CHECK(static_cast<double>(judge.beats()) < 8 * period);
}

TEST_CASE("swings that die away, beat or follow a drifting drive are not periodic") {
    const auto fading = [](double t) { return wave(t, 90.3) * std::exp(-t / 1e6); };
    CHECK(judged({.lift = fading}, 8000).regime() == Regime::developing);
    const auto beating = [](double t) { return wave(t, 90.3) + 0.05 * wave(t, 143.1); };
    CHECK(judged({.lift = beating}, 8000).regime() == Regime::developing);
    const auto steady_swing = [](double t) { return wave(t, 90.3); };
    const auto drifting = [](double t) { return 1 + 1e-5 * t; };
    CHECK(judged({.lift = steady_swing, .criteria = {.modulations = {drifting}}}, 3000).regime() ==
          Regime::developing);
    CHECK(judged({.lift = steady_swing, .criteria = {.modulations = {steady_swing}}}, 3000)
              .regime() == Regime::periodic);
}

TEST_CASE("faint sound and rounding noise do not keep a steady flow running, but loud sound does") {
    const auto ringing = [](double size) {
        return Story{.sound = [size](double t) { return size * wave(t, 37.3); }};
    };
    CHECK(judged(ringing(3e-3), 20'000).regime() == Regime::steady);
    CHECK(judged(ringing(0.1), 8000).regime() == Regime::developing);
    std::mt19937 random(GENERATE(1U, 2U, 3U));
    const auto noise = [&](double /*time*/) {
        return 4e-3 * (static_cast<double>(random()) / 0x1p31 - 1);
    };
    const auto drag = [&](double t) { return 1 + noise(t); };
    CHECK(judged({.drag = drag, .lift = noise, .criteria = {.noise = 2e-3}}, 5000).regime() ==
          Regime::steady);
}

TEST_CASE("the history of a long run stays small, and keeps its extremes") {
    const auto lift = [](double t) { return wave(t, 20.7) * (t < 30'000 ? 5 : 1 + t / 1e5); };
    auto judge = judged({.lift = lift}, 64'000, false);
    CHECK(judge.swing(1, 32'000).most == Approx(1.64).epsilon(1e-3));
    CHECK(judge.swing(1, 32'000).mean == Approx(0).margin(1e-3));
    CHECK(judge.swing(1, 0).least == Approx(-5).epsilon(1e-3));
    SavedState state{"lbm"};
    judge.keep(Archive(state, default_host()));
    Index numbers = 0;
    for (const auto& [name, item] : state.items)
        if (const auto* tensor = std::get_if<Tensor>(&item)) numbers += tensor->size();
    CHECK(numbers < 18'000);
}

} // namespace quern::testing::regimes
