#include "core/kernel/tuning/varied_provider.hpp"

namespace quern::testing {
namespace {

using enum Timing::State;

/// Long enough that no load on the machine turns the order round.
const VariedAxpy::Way slow_way{.milliseconds = 10};
const VariedAxpy::Way quick_way{};

VariedAxpy::Way wrong_way(Index least_size = 0) {
    return {.after_running = [least_size](const Call& call) {
        if (const auto y = call.output(0); y.size() >= least_size) y.at<double>(y.size() - 1) += 1;
    }};
}

std::string winner_of(const TuningReport& report) {
    return report.winner.value_or(Timing{}).name();
}

Candidate chosen_for(const Runtime& runtime, Index size = 3) {
    return runtime.explain("dense.axpy", {{f64, {size}}, {f64, {size}}}, {}, "cpu")
        .chosen.value_or(Candidate{});
}

/// Replaces the only record with a sound entry that holds other text.
void rewrite_record(const std::filesystem::path& cache, const std::string& from,
                    const std::string& to) {
    const auto file = std::filesystem::directory_iterator(cache / "tuning")->path();
    std::ostringstream bytes;
    bytes << std::ifstream(file).rdbuf();
    const auto entry = bytes.str();
    const auto start = entry.find('{');
    auto record = entry.substr(start);
    record.replace(record.find(from), from.size(), to);
    std::uint64_t hash = 0xcbf29ce484222325U;
    for (const unsigned char byte : record) hash = (hash ^ byte) * 0x100000001b3U;
    std::ofstream stream(file);
    stream << entry.substr(0, start - 16);
    for (unsigned shift = 0; shift < 64; shift += 4) stream << std::hex << (hash >> shift & 15U);
    stream << record;
}

} // namespace

TEST_CASE("the fastest variant serves jobs of about that shape and later runtimes") {
    Workbench bench;
    const auto varied = add_varied(bench, "varied", 50, {{"", slow_way}, {"quick", quick_way}});
    const auto runtime = bench.start();
    run_job(runtime.host());
    CHECK(varied->last_run.empty());

    std::vector<double> progress;
    const auto report = runtime.tune(axpy_job(runtime),
                                     {.progress = [&](double done) { progress.push_back(done); }});
    REQUIRE(report.timings.size() == 2);
    CHECK(report.timings[0].seconds >= 0.01);
    CHECK(winner_of(report) == "varied:quick");
    CHECK(report.is_saved);
    CHECK((std::ranges::is_sorted(progress) && progress.back() == 1));

    for (const auto& each : {runtime, bench.start()}) {
        varied->last_run = "none";
        run_job(each.host());
        CHECK(varied->last_run == "quick");
        CHECK(chosen_for(each, 5).variant == "quick");
        CHECK(chosen_for(each, 6).variant.empty());
    }
    CHECK(runtime.forget_tuning(runtime.host(), "nbody") == 0);
    CHECK(runtime.forget_tuning(runtime.host(), "Dense") == 1);
    run_job(runtime.host());
    CHECK(varied->last_run.empty());
}

TEST_CASE("a timing beats priority and a pin beats both") {
    Workbench bench;
    add_varied(bench, "famous", 100, {{"", slow_way}});
    const auto modest = add_varied(bench, "modest", 50, {{"", slow_way}, {"quick", quick_way}});
    const auto runtime = bench.start();
    CHECK(run_job(runtime.host()) == "famous");
    runtime.tune(axpy_job(runtime));
    CHECK(run_job(runtime.host()) == "modest");
    const auto candidates = runtime.explain("dense.axpy", {{f64, {3}}, {f64, {3}}}).candidates;
    CHECK_THAT(candidates.at(0).reason, Contains("measured as the fastest"));
    CHECK_THAT(candidates.at(1).reason, Contains("modest was measured as"));
    CHECK(candidates.at(1).seconds >= 0.01);

    runtime.pin("dense.axpy", "famous");
    CHECK(run_job(runtime.host()) == "famous");
    CHECK(chosen_for(runtime).reason == "pinned");
    runtime.pin("dense.axpy", "modest");
    CHECK(chosen_for(runtime).variant == "quick");
    runtime.pin("dense.axpy", "modest:default");
    CHECK(chosen_for(runtime).variant.empty());

    add_varied(bench, "newcomer", 120, {{"", slow_way}});
    CHECK(chosen_for(bench.start()).provider == "newcomer");
    bench.options.disabled = {"newcomer"};
    CHECK(chosen_for(bench.start()).provider == "modest");
    bench.options.use_tuning = false;
    CHECK(chosen_for(bench.start()).provider == "famous");
}

TEST_CASE("tuning a pinned provider keeps what is known of the others") {
    Workbench bench;
    add_varied(bench, "famous", 100, {{"", slow_way}});
    add_varied(bench, "modest", 50, {{"", quick_way}});
    const auto runtime = bench.start();
    runtime.tune(axpy_job(runtime));
    runtime.pin("dense.axpy", "famous");
    CHECK(runtime.tune(axpy_job(runtime)).timings.size() == 1);
    CHECK(chosen_for(bench.start()).provider == "modest");
}

TEST_CASE("a wrong or failing variant is reported and never wins") {
    Workbench bench;
    add_varied(
        bench, "varied", 50,
        {{"", slow_way},
         {"a", wrong_way()},
         {"b", {.after_running = [](const Call& call) { call.output(0).data<double>()[3] = 0; }}},
         {"c", {.after_running = [](const Call&) { throw DeviceFailure("it broke"); }}},
         {"d", {.before_preparing = [] { throw Unavailable("too many registers"); }}}});
    const auto runtime = bench.start();
    const auto report = runtime.tune(axpy_job(runtime));
    CHECK(winner_of(report) == "varied");
    const std::array expected{std::pair(failed, "disagrees with the reference"),
                              std::pair(failed, "wrote outside"), std::pair(failed, "it broke"),
                              std::pair(skipped, "too many registers")};
    for (std::size_t i = 0; i < expected.size(); ++i) {
        CHECK(report.timings.at(i + 1).state == expected[i].first);
        CHECK_THAT(report.timings.at(i + 1).message, Contains(expected[i].second));
    }
}

TEST_CASE("a provider that is wrong in every way is ruled out for that shape") {
    Workbench bench;
    add_varied(bench, "wrong", 100, {{"", wrong_way()}});
    add_varied(bench, "right", 50, {{"", slow_way}});
    const auto runtime = bench.start();
    CHECK(winner_of(runtime.tune(axpy_job(runtime))) == "right");
    CHECK(run_job(runtime.host()) == "right");
    CHECK_THAT(runtime.explain("dense.axpy", {{f64, {3}}, {f64, {3}}}).candidates.at(0).reason,
               Contains("failed when it was tuned"));
    runtime.pin("dense.axpy", "wrong");
    CHECK(chosen_for(runtime).provider == "wrong");
}

TEST_CASE("what is wrong only at a size beyond the reference is outvoted") {
    constexpr Index size = 600'000;
    Workbench bench;
    add_varied(bench, "first", 100, {{"", wrong_way(size)}});
    add_varied(bench, "second", 80, {{"", quick_way}, {"large", {.least_size = size}}});
    add_varied(bench, "third", 50, {{"", quick_way}, {"wrong", wrong_way(size)}});
    add_varied(bench, "fourth", 40, {{"", quick_way}});
    const auto runtime = bench.start();
    std::vector<std::string> failures;
    for (const auto& timing : runtime.tune(axpy_job(runtime, size)).timings)
        if (timing.state != timed) {
            failures.push_back(timing.name());
            CHECK_THAT(timing.message, Contains("disagrees with second: element 599999"));
        }
    CHECK(join(failures) == "first, third:wrong");
}

TEST_CASE("a tuned variant that does not suit a job gives way to the default") {
    Workbench bench;
    bool is_broken = false;
    const auto prepare = [&] {
        if (is_broken) throw DeviceFailure("it does not compile");
    };
    const auto varied =
        add_varied(bench, "varied", 50,
                   {{"", slow_way}, {"quick", {.before_preparing = prepare, .least_size = 4}}});
    const auto runtime = bench.start();
    CHECK(winner_of(runtime.tune(axpy_job(runtime, 4))) == "varied:quick");
    CHECK(run_job(runtime.host()) == "varied");
    CHECK(varied->last_run.empty());
    is_broken = true;
    const auto chosen = chosen_for(runtime, 4);
    CHECK((chosen.provider == "varied" && chosen.variant.empty()));
}

TEST_CASE("an operation that makes a state is tuned through its steps") {
    Workbench bench;
    bench.install("new-operations", "new-operations");
    const auto runtime = bench.start();
    TuningJob job{"sample.counter", runtime.host(), {{f64, {3}}}};
    CHECK_THROWS_WITH(runtime.tune(job), Contains("give the job steps"));
    job.steps = {{"add", {Sample::scalar(1)}}, {"read"}};
    CHECK(winner_of(runtime.tune(job)) == "slipping");

    // The provider miscounts above 100.
    job.steps.insert(job.steps.begin(), {"add", {Sample::scalar(200)}});
    CHECK(runtime.tune(job).timings.at(0).state == failed);
    const auto chosen = runtime.explain("sample.counter", {{f64, {3}}}).chosen;
    CHECK(chosen.value_or(Candidate{}).provider == "reference");
}

TEST_CASE("a record of another version or build or number of threads is ignored") {
    Workbench bench;
    bench.options.threads = 1;
    add_varied(bench, "varied", 50, {{"", slow_way}, {"quick", quick_way}});
    const auto runtime = bench.start();
    runtime.tune(axpy_job(runtime));
    const auto& cache = bench.options.cache_directory;
    for (const auto& [from, to] : {std::pair(R"("version":1)", R"("version":2)"),
                                   std::pair(R"("stamp":")", R"("stamp":"old)"),
                                   std::pair(R"("seconds":)", R"("seconds"})")}) {
        rewrite_record(cache, from, to);
        CHECK(chosen_for(bench.start()).variant.empty());
        rewrite_record(cache, to, from);
        CHECK(chosen_for(bench.start()).variant == "quick");
    }
    bench.options.threads = 2;
    CHECK(chosen_for(bench.start()).variant.empty());
}

TEST_CASE("a GPU is timed until it has finished and its timings end with its driver") {
    const auto is_measured = [](const Workbench& bench) {
        const auto explanation =
            bench.start().explain("dense.axpy", {{f64, {3}}, {f64, {3}}}, {}, "lazy");
        return explanation.chosen.value_or(Candidate{}).seconds > 0;
    };
    Workbench bench;
    LazyGpuSetup setup;
    // The host copies y into the output before each run, and this GPU does it only when it must.
    setup.on_copy = [](char byte) {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
        return byte;
    };
    bench.add_gpu(setup);
    const auto runtime = bench.start();
    auto job = axpy_job(runtime);
    job.device = runtime.device("lazy");
    CHECK(runtime.tune(job).winner.value_or(Timing{}).seconds >= 3 * sizeof(double) * 1e-4);
    CHECK(is_measured(bench));
    bench.options.embedded.clear();
    setup.devices[0].driver = "updated";
    bench.add_gpu(setup);
    CHECK_FALSE(is_measured(bench));
}

TEST_CASE("timings that cannot be saved last as long as the runtime") {
    Workbench bench;
    bench.options.cache_directory = bench.folder.write("a file", "") / "cache";
    add_varied(bench, "varied", 50, {{"", slow_way}, {"quick", quick_way}});
    const auto runtime = bench.start();
    CHECK_FALSE(runtime.tune(axpy_job(runtime)).is_saved);
    CHECK(chosen_for(runtime).variant == "quick");
    CHECK(chosen_for(bench.start()).variant.empty());
    CHECK(runtime.forget_tuning(runtime.host()) == 1);
}

TEST_CASE("tuning that is stopped remembers nothing") {
    Workbench bench;
    add_varied(bench, "varied", 50, {{"", slow_way}, {"quick", quick_way}});
    const auto runtime = bench.start();
    std::stop_source stop;
    const auto stop_late = [&](double done) {
        if (done > 0.8) stop.request_stop();
    };
    CHECK_THROWS_AS(runtime.tune(axpy_job(runtime), {stop.get_token(), stop_late}), Cancelled);
    CHECK(chosen_for(runtime).variant.empty());
    CHECK(runtime.forget_tuning(runtime.host()) == 0);
}

TEST_CASE("tuning refuses a job that makes no sense") {
    Workbench bench;
    const auto runtime = bench.start();
    CHECK_FALSE(runtime.tune(axpy_job(runtime)).winner);
    CHECK_THROWS_AS(runtime.tune({"dense.axpy", runtime.host(), {{f64, {3}}}}), InvalidArgument);
    CHECK_THROWS_WITH(runtime.tune(axpy_job(bench.start())), Contains("another runtime"));
    runtime.set_cross_check(true);
    CHECK_THROWS_WITH(runtime.tune(axpy_job(runtime)), Contains("cross-checked"));
}

} // namespace quern::testing
