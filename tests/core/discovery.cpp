#include "core/workbench.hpp"

#include <quern/conformance.hpp>

#include <unistd.h>

namespace quern::testing {
namespace {

namespace fs = std::filesystem;

/// How often the misbehaving plugin reached a moment, in this process or in others.
int times(const fs::path& plugin, const std::string& moment, bool is_here) {
    std::ifstream log(fs::path(plugin).replace_extension(".log"));
    int count = 0;
    std::string when;
    for (int process = 0; log >> when >> process;)
        count += when == moment && (process == getpid()) == is_here;
    return count;
}

struct Variable {
    const char* name;
    Variable(const char* key, const std::string& value) : name(key) {
        setenv(name, value.c_str(), 1);
    }
    ~Variable() { unsetenv(name); }
};

} // namespace

TEST_CASE("with no plugin a program is right and is told that it is slow") {
    Workbench bench;
    const auto runtime = bench.start();
    CHECK(run_job(runtime.device("auto")) == "reference");
    CHECK(run_job(runtime.device("auto")) == "reference");
    REQUIRE(bench.warnings.size() == 1);
    CHECK_THAT(bench.warnings[0], Contains("slow"));
}

TEST_CASE("a provider in C with a shorter plan table passes the conformance cases") {
    Workbench bench;
    bench.install("plain-c", "c");
    const auto summary = conformance::check(bench.start());
    CHECK(summary.passed == 3);
    CHECK(summary.failures.empty());
    CHECK_THAT(summary.skipped.at(0).message, Contains("vectors only"));
}

TEST_CASE("plugins load in rank order only until one accepts") {
    Workbench bench;
    const auto moody = bench.install("misbehaving", "sound");
    bench.install("plain-c", "c");
    bench.options.priorities = {{"plain-c", 1000}};
    const auto runtime = bench.start();
    CHECK(run_job(runtime.device("auto", {.flops = 1e3})) == "plain-c");
    CHECK(times(moody, "starting", true) == 0);
    CHECK(times(moody, "listing", false) == 0);

    CHECK(ids_of(runtime.devices()) == "moody:0, cpu");
    CHECK(times(moody, "starting", true) == 0);
    CHECK(run_job(runtime.device("moody")) == "lazy-axpy");
    CHECK(times(moody, "starting", true) == 1);
}

TEST_CASE("findings are cached until the plugin or its environment changes") {
    Workbench bench;
    const auto file = bench.install("misbehaving", "sound");
    const auto probes_of_next_start = [&] {
        const int before = times(file, "starting", false);
        CHECK(ids_of(bench.start().devices()) == "moody:0, cpu");
        return times(file, "starting", false) - before;
    };
    CHECK(probes_of_next_start() == 3);
    CHECK(probes_of_next_start() == 0);

    SECTION("the file is replaced") {
        fs::remove(file);
        bench.install("misbehaving", "sound");
        CHECK(probes_of_next_start() == 3);
    }
    SECTION("a variable that the driver reads is set") {
        const Variable variable("LAZY_GPU_VISIBLE", "0");
        CHECK(probes_of_next_start() == 2);
    }
    SECTION("the entries are damaged") {
        const bool is_cut = GENERATE(true, false);
        for (const auto& entry : fs::directory_iterator(bench.folder / "cache/probes")) {
            if (is_cut)
                resize_file(entry, file_size(entry) / 2);
            else
                std::fstream(entry.path()).seekp(-20, std::ios::end) << "garbage";
        }
        CHECK(probes_of_next_start() == 3);
        CHECK(probes_of_next_start() == 0);
    }
    SECTION("others can write to the cache") {
        permissions(bench.folder / "cache/probes", fs::perms::all);
        CHECK(probes_of_next_start() == 3);
    }
    SECTION("the cache cannot be made") {
        bench.options.cache_directory = file / "cache";
        CHECK(probes_of_next_start() == 3);
        CHECK(bench.start().diagnose().back().subject == "cache");
    }
    SECTION("a refresh is asked for") {
        bench.options.refresh = true;
        CHECK(probes_of_next_start() == 3);
    }
}

TEST_CASE("a plugin that changes after its probe is not loaded") {
    Workbench bench;
    const auto file = bench.install("plain-c", "c");
    const auto runtime = bench.start();
    CHECK(report_on(runtime, file).state == PluginState::ready);
    resize_file(file, 3000);
    CHECK(run_job(runtime.host()) == "reference");
    CHECK_THAT(join(bench.warnings), Contains("has changed since it was probed"));
}

TEST_CASE("the program's paths come before the environment's and the user's folder") {
    Workbench bench;
    const Workbench variable_folder;
    const Workbench home;
    const auto first = bench.install("plain-c", "c");
    const auto second = variable_folder.install("plain-c", "c");
    create_directories(home.folder / "quern/plugins");
    const auto third = home.install("plain-c", "quern/plugins/c");
    const Variable path("QUERN_PLUGIN_PATH",
                        message("{}:{}", variable_folder.folder.path(), bench.folder.path()));
    const Variable data("XDG_DATA_HOME", home.folder.path());
    bench.options.use_environment = bench.options.use_default_paths = true;
    bench.options.disabled = {"cuda", "opencl", "portable"};

    const auto reports = bench.start().plugins();
    CHECK(reports.at(0).path == first);
    CHECK(reports.at(0).state == PluginState::ready);
    CHECK(reports.at(1).path == second);
    CHECK(reports.at(2).path == third);
    CHECK(reports.at(2).state == PluginState::rejected);
}

TEST_CASE("the working directory is never searched") {
    Workbench bench;
    bench.install("plain-c", "c");
    const auto previous = fs::current_path();
    fs::current_path(bench.folder.path());
    const Variable path("QUERN_PLUGIN_PATH", "::");
    bench.options.plugin_paths.clear();
    bench.options.use_environment = true;
    CHECK(bench.start().plugins().empty());
    fs::current_path(previous);
}

TEST_CASE("the environment disables and ranks in any letter case") {
    Workbench bench;
    bench.install("plain-c", "c");
    bench.install("misbehaving", "sound");
    bench.options.use_environment = true;
    SECTION("QUERN_DISABLE") {
        const Variable disable("QUERN_DISABLE", "Moody, nothing");
        const auto runtime = bench.start();
        CHECK(run_job(runtime.device("auto")) == "plain-c");
        CHECK(runtime.backend("MOODY")->is_explicitly_disabled());
        CHECK_THAT(join(bench.warnings), Contains("'nothing' names no") && Contains("plain-c"));
    }
    SECTION("QUERN_PRIORITY") {
        const Variable priority("QUERN_PRIORITY", "Plain-C=900,moody=5");
        CHECK(run_job(bench.start().device("auto")) == "plain-c");
    }
    SECTION("QUERN_THREADS") {
        const Variable threads("QUERN_THREADS", "3");
        CHECK(bench.start().threads() == 3);
    }
    SECTION("nonsense is refused") {
        const char* name =
            GENERATE("QUERN_THREADS", "QUERN_STRICT", "QUERN_PRIORITY", "QUERN_PROBE_TIMEOUT");
        const Variable nonsense(name, "many");
        CHECK_THROWS_WITH(bench.start(), Contains(name) && Contains("many"));
    }
}

} // namespace quern::testing
