#include "core/kernel/tuning/varied_provider.hpp"

namespace quern::testing {

TEST_CASE("a provider lists the variants that suit a job") {
    Workbench bench;
    add_varied(bench, "varied", 50, {{"", {}}, {"Narrow", {}}, {"wide", {.least_size = 10}}});
    const auto runtime = bench.start();
    CHECK(join(runtime.variants(axpy_job(runtime), "Varied")) == "Narrow");
    CHECK(join(runtime.variants(axpy_job(runtime, 10), "varied")) == "Narrow, wide");
    CHECK(runtime.variants(axpy_job(runtime), "reference").empty());
    CHECK_THROWS_WITH(runtime.variants(axpy_job(runtime, 13), "varied"), Contains("unlucky"));
    CHECK_THROWS_AS(runtime.variants(axpy_job(runtime), "other"), Unavailable);
}

TEST_CASE("a pin may name a variant") {
    Workbench bench;
    const auto varied =
        add_varied(bench, "varied", 50, {{"", {}}, {"Narrow", {}}, {"wide", {.least_size = 10}}});
    const auto runtime = bench.start();
    const auto cpu = runtime.host();
    run_job(cpu);
    CHECK(varied->last_run.empty());

    runtime.pin("dense.axpy", "varied:NARROW");
    CHECK(run_job(cpu) == "varied");
    CHECK(varied->last_run == "Narrow");
    const auto chosen = runtime.explain("dense.axpy", {{f64, {3}}, {f64, {3}}}).chosen;
    CHECK(chosen.value_or(Candidate{}).variant == "Narrow");

    const auto x = vector_on(cpu, {1, 2, 3});
    invoke("dense.axpy", {x, x}, {}, {.provider = "varied:default"});
    CHECK(varied->last_run.empty());
    CHECK_THROWS_WITH(invoke("dense.axpy", {x, x}, {}, {.provider = "varied:wide"}),
                      Contains("no variant 'wide'") && Contains("default, Narrow"));
    CHECK_THROWS_AS(runtime.pin("dense.axpy", "other:narrow"), Unavailable);
    CHECK_THROWS_AS(runtime.pin("dense.axpy", ":narrow"), InvalidArgument);
}

} // namespace quern::testing
