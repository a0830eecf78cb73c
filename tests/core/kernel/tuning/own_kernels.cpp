#include "core/workbench.hpp"
#include "support/kernel_device.hpp"

#include <quern/kernel.hpp>

#include <thread>

namespace quern::testing {
namespace {

using kernel::In;
using kernel::InOut;
using kernel::Out;
using kernel::Variants;

void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(10)); }

std::string states_of(const TuningReport& report) {
    std::vector<Timing::State> states(report.timings.size());
    std::ranges::transform(report.timings, states.begin(), &Timing::state);
    return join(states);
}

} // namespace

TEST_CASE("a user's own kernel takes its fastest right variant once it is tuned") {
    ON_EVERY_DEVICE();
    using namespace kernel;
    const Kernel scale{"scale", [](In<float> x, Out<float> y, Expr<float> factor) {
                           const auto i = global_id();
                           when(i < x.size(), [&] { y[i] = factor * x[i]; });
                       }};
    const auto right = [&](const auto& x, const auto& y, float factor) {
        scale.over(x.size())(x, y, factor);
    };
    const Variants<In<float>, Out<float>, float> scaled{
        "test.scaled",
        {{"often",
          [&](const auto&... given) {
              for (int i = 0; i < 50; ++i) right(given...);
          }},
         {"idle", [](const auto&...) {}},
         {"off", [&](const auto& x, const auto& y, float factor) { right(x, y, factor * 1.01F); }},
         {"once", right}}};

    device.runtime().forget_tuning(device, "test.scaled");
    const auto x = ones({1000}, f32, device);
    const auto y = zeros({1000}, f32, device);
    CHECK(scaled.chosen(x, y, 2).name == "often");
    scaled(x, y, 2);
    const auto report = scaled.tune(x, y, 2);
    CHECK(states_of(report) == "timed, failed, failed, timed");
    CHECK_THAT(report.timings[1].message, Contains("argument 2: element 0 is"));
    CHECK(scaled.chosen(x, y, 3).name == "once");
    scaled(x, y, 3);
    CHECK(y.to_vector<float>() == std::vector<float>(1000, 3));
    CHECK(device.runtime().forget_tuning(device, "test.scaled") == 1);
    CHECK(scaled.chosen(x, y, 3).name == "often");
}

TEST_CASE("tuning leaves a user's tensors alone and gives variants their layout") {
    const Workbench bench;
    const auto cpu = bench.start().host();
    const auto whole = vector_on(cpu, {1, 2, 3, 4, 5, 6});
    const auto x = whole.slice(0, 1, 6, 2);
    const auto counter = vector_on(cpu, {7});
    const auto y = vector_on(cpu, {8, 9});
    bool was_fresh = true;
    const auto right = [&](const Tensor& from, const Tensor& count, const Tensor& to) {
        was_fresh &= from.strides() == x.strides() && from.offset() == x.offset() &&
                     from.to_vector<double>() == Numbers{2, 4, 6} && count.item<double>() == 7;
        ++*count.data<double>();
        *to.data<double>() = *from.data<double>();
    };
    const Variants<In<double, 1>, InOut<double>, Out<double>> job{
        "job",
        {{"right", right},
         {"vandal",
          [&](const auto& from, const auto& count, const auto& to) {
              right(from, count, to);
              *from.template data<double>() = 0;
          }},
         {"throws", [](const auto&...) { throw std::runtime_error("no luck"); }},
         {"also right", right}}};
    const auto report = job.tune(x, counter, y);
    CHECK(states_of(report) == "timed, failed, failed, timed");
    CHECK(was_fresh);
    CHECK(whole.to_vector<double>() == Numbers{1, 2, 3, 4, 5, 6});
    CHECK(counter.item<double>() == 7);
    CHECK(y.to_vector<double>() == Numbers{8, 9});
    std::ostringstream text;
    text << report;
    CHECK_THAT(text.str(), Contains("throws: failed: no luck") && Contains(" ms, chosen"));
}

TEST_CASE("a user's timings hold for one class of sizes and outlast the runtime") {
    const Workbench bench;
    const auto make = [] {
        return Variants<In<double, 2>, int>{
            "job", {{"slow", [](const auto&...) { dawdle(); }}, {"quick", [](const auto&...) {}}}};
    };
    make().tune(zeros({60, 60}, f64, bench.start().host()), 8);

    const auto job = make();
    const auto cpu = bench.start().host();
    const auto x = zeros({70, 50}, f64, cpu);
    CHECK(job.chosen(x, 9).name == "quick");
    CHECK(job.chosen(x, 16).name == "slow");
    CHECK(job.chosen(x.transpose(), 8).name == "slow");
    CHECK(job.chosen(zeros({128, 64}, f64, cpu), 8).name == "slow");
    CHECK(job.chosen(zeros({64, 64}, f32, cpu), 8).name == "slow");
}

TEST_CASE("variants agree within a tolerance and integers exactly") {
    const Workbench bench;
    const auto cpu = bench.start().host();
    const auto states = [&]<class T>(T expected, T actual, double tolerance) {
        const auto giving = [](T value) {
            return [value](const Tensor& y) { *y.data<T>() = value; };
        };
        const Variants<Out<T>> job{
            "job", {{"a", giving(expected)}, {"b", giving(actual)}}, tolerance};
        return job.tune(zeros({1}, dtype_of<T>, cpu)).timings[1].state;
    };
    CHECK(states(1.0, 1 + 1e-9, -1) == Timing::State::timed);
    CHECK(states(1.0, 1 + 1e-6, -1) == Timing::State::failed);
    CHECK(states(1.0, 1 + 1e-6, 1e-5) == Timing::State::timed);
    CHECK(states(1.0, 1 + 1e-15, 0) == Timing::State::failed);
    CHECK(states(Index{1} << 60, (Index{1} << 60) + 1, -1) == Timing::State::failed);
}

TEST_CASE("variants need names of their own and a default that works") {
    using Job = Variants<In<double>>;
    const auto nothing = [](const auto&...) {};
    CHECK_THROWS_AS(Job("job", {}), InvalidArgument);
    CHECK_THROWS_WITH(Job("job", {{"a", nothing}, {"A", nothing}}), Contains("'A'"));
    const Job job{"job",
                  {{"a", [](const auto&...) { throw ComputationFailed("no"); }}, {"b", nothing}}};
    CHECK(job["B"].name == "b");
    CHECK_THROWS_WITH(job["c"], Contains("a, b"));
    const Workbench bench;
    CHECK_THROWS_AS(job.tune(zeros({1}, f64, bench.start().host())), ComputationFailed);
}

} // namespace quern::testing
