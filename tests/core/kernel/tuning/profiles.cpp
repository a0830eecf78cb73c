#include "core/kernel/tuning/varied_provider.hpp"
#include "plugins/opencl/setting.hpp"
#include "support/kernel_device.hpp"

#include <quern/kernel.hpp>
#include <quern/profile.hpp>

#include <nlohmann/json.hpp>

#include <set>

namespace quern::testing {
namespace {

Profile::Total total_of(const Profile& profile, Activity activity, const std::string& name,
                        const std::string& by = "") {
    for (const auto& total : profile.totals)
        if (total.activity == activity && total.name == name && (by.empty() || total.by == by))
            return total;
    return {};
}

std::size_t axpy_calls_in(const std::filesystem::path& trace) {
    const auto events = nlohmann::json::parse(std::ifstream(trace)).at("traceEvents");
    return std::ranges::count_if(events, [](auto& event) { return event["name"] == "dense.axpy"; });
}

struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\1"; }
};

} // namespace

TEST_CASE("a profile holds the operations of all threads with their variants") {
    Workbench bench;
    CHECK_THROWS_WITH(bench.start().profile(), Contains("QUERN_PROFILE"));
    bench.options.profile = true;
    const auto runtime = bench.start();
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads)
        thread = std::jthread([&] {
            const auto x = vector_on(runtime.host(), {1, 2, 3});
            for (int i = 0; i < 100; ++i) invoke("dense.axpy", {x, x});
        });
    threads.clear();
    const auto profile = runtime.profile();
    CHECK(total_of(profile, Activity::operation, "dense.axpy", "reference").count == 400);
    CHECK(total_of(profile, Activity::allocation, "allocate", "pool").bytes ==
          sizeof(double) * 3 * 404);
    std::set<int> seen;
    for (const auto& event : profile.events) seen.insert(event.thread);
    CHECK(seen.size() == 4);

    add_varied(bench, "varied", 50, {{"", {}}, {"slow", {.milliseconds = 5}}});
    const auto other = bench.start();
    other.pin("dense.axpy", "varied:slow");
    run_job(other.host());
    CHECK(total_of(other.profile(), Activity::operation, "dense.axpy", "varied:slow").seconds >=
          5e-3);
}

TEST_CASE("a profile holds the steps of a state") {
    Workbench bench;
    bench.options.profile = true;
    bench.install("new-operations", "new-operations");
    const auto runtime = bench.start();
    StateHandle counter("sample.counter", {vector_on(runtime.host(), {1, 2})});
    for (int i = 0; i < 3; ++i) counter.step("add", {1.0});
    CHECK(counter.step("read").at(0).to_vector<double>() == Numbers{4, 5});
    const auto profile = runtime.profile();
    CHECK(total_of(profile, Activity::operation, "sample.counter", "slipping").count == 1);
    CHECK(total_of(profile, Activity::operation, "sample.counter/add").count == 3);
}

TEST_CASE("a profile waits for a GPU's transfers and counts their bytes") {
    Workbench bench;
    bench.options.profile = true;
    bench.add_gpu({.on_copy = [](char byte) {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
        return byte;
    }});
    const auto runtime = bench.start();
    const auto x = vector_on(runtime.device("lazy"), {1, 2, 3}).clone();
    CHECK(total_of(runtime.profile(), Activity::transfer, "copy").seconds >= 24e-4);
    CHECK(x.slice(0, 0, 2).to_vector<double>() == Numbers{1, 2});
    const auto profile = runtime.profile();
    CHECK(total_of(profile, Activity::transfer, "upload").bytes == 24);
    CHECK(total_of(profile, Activity::transfer, "download").bytes == 16);
    CHECK(total_of(profile, Activity::allocation, "allocate", "driver").count == 2);
}

TEST_CASE("a profile holds kernels and their compilation on every device") {
    setenv("QUERN_PROFILE", "/dev/null", 1);
    const std::shared_ptr<void> unset(nullptr, [](void*) { unsetenv("QUERN_PROFILE"); });
    ON_EVERY_DEVICE();
    using namespace kernel;
    const Kernel triple{"triple", [](InOut<float> x) {
                            const auto i = global_id();
                            when(i < x.size(), [&] { x[i] = 3 * x[i]; });
                        }};
    const auto x = ones({3}, f32, device);
    for (int i = 0; i < 2; ++i) triple.over(3)(x);
    CHECK(x.to_vector<float>() == std::vector<float>(3, 9));
    std::vector<std::string> seen;
    for (const auto& total : device.runtime().profile().totals)
        if (total.name == "triple") seen.push_back(message("{} {}", total.activity, total.count));
    CHECK(join(seen) == "compilation 1, kernel 2");
}

TEST_CASE("a long profile keeps its first events and all its totals") {
    Workbench bench;
    bench.options.profile = true;
    const auto runtime = bench.start();
    const auto cpu = runtime.host();
    for (std::size_t i = 0; i < Profile::most_events + 99; ++i) Tensor::empty({1}, f64, cpu);
    const auto profile = runtime.profile();
    CHECK(profile.events.size() == Profile::most_events);
    CHECK(profile.dropped_events == 100);
    CHECK(total_of(profile, Activity::allocation, "allocate", "pool").count ==
          Profile::most_events + 99);
    CHECK_THAT(to_string(profile), Contains("lacks 100 later"));
}

TEST_CASE("a trace is JSON whatever the names and the locale") {
    const std::string name = "\"{}\\\n\x01 größe";
    const Profile profile{{{Activity::kernel, name, "cpu", "bad \xff", 1, 1.5, 1.5}},
                          {{0, name, 12345, 0.25, 1.5, 4096}}};
    const auto plain = profile.trace() + to_string(profile);
    const auto previous = std::locale::global({std::locale(), new DecimalComma});
    const auto local = profile.trace() + to_string(profile);
    std::locale::global(previous);
    CHECK(local == plain);
    CHECK(std::ranges::count(to_string(profile), '\n') == 2);

    const auto event = nlohmann::json::parse(profile.trace()).at("traceEvents").at(0);
    const nlohmann::json expected{
        {"ph", "X"},
        {"cat", "kernel"},
        {"name", name},
        {"pid", getpid()},
        {"tid", 12345},
        {"ts", 250'000},
        {"dur", 1.5e6},
        {"args", {{"device", "cpu"}, {"by", "bad \uFFFD"}, {"detail", name}, {"bytes", 4096}}}};
    const bool is_as_expected = event == expected;
    CAPTURE(event.dump());
    CHECK(is_as_expected);
}

TEST_CASE("the trace is written and the summary logged when the runtime ends") {
    Workbench bench;
    std::string notes;
    bench.options.log = [&](LogLevel, std::string_view text) { notes += text; };
    bench.options.profile_file = bench.folder / "link.json";
    const auto file = bench.folder.write("trace.json", "old");
    std::filesystem::create_symlink(file, bench.options.profile_file);
    run_job(bench.start().host());
    CHECK(axpy_calls_in(file) == 1);
    CHECK_THAT(notes, Contains("ACTIVITY") && Contains("operation   dense.axpy"));
    bench.start();
    CHECK(axpy_calls_in(file) == 1);

    bench.options.profile_file = bench.folder / "missing/trace.json";
    CHECK_THROWS_AS(bench.start(), FileError);
    CHECK_THROWS_AS(Profile().write_trace(bench.options.profile_file), FileError);
}

TEST_CASE("a trace that cannot be put in place leaves nothing behind") {
    const TemporaryFolder folder;
    std::filesystem::create_directory(folder / "taken");
    CHECK_THROWS_WITH(Profile().write_trace(folder / "taken"), Contains("taken"));
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("two jobs on the global runtime", "[.]") {
    for (int i = 0; i < 2; ++i) run_job(Runtime::global().host());
}

TEST_CASE("QUERN_PROFILE gets its trace at exit and nothing is printed") {
    const TemporaryFolder folder;
    const auto file = folder / "trace.json";
    CHECK(stray_lines(
              run_apart("two jobs on the global runtime", {message("QUERN_PROFILE={}", file)}))
              .empty());
    CHECK(axpy_calls_in(file) == 2);
}

} // namespace quern::testing
