// Whatever the compiler or the host program does, a kernel gives its result.
#include "core/kernel/compiled/setting.hpp"

#include <csignal>
#include <ctime>

namespace quern::kernel::testing {

TEST_CASE("with no compiler kernels are interpreted and one warning says why") {
    const TemporaryFolder empty;
    const auto [wanted, reason] = GENERATE(table<std::string, std::string>(
        {{"", "there is no C compiler on PATH. Install gcc or clang"},
         {"gcc", "QUERN_CC is 'gcc', which is no program"},
         {"/bin/true; /bin/true", "QUERN_CC is '/bin/true; /bin/true', which is no program"}}));
    const ScopedVariable path("PATH", empty.path());
    const ScopedVariable choice("QUERN_CC", wanted);
    const WatchedCpu cpu({.cache_directory = empty / "cache"});
    CHECK(cpu.multiplies_by(3));
    CHECK(cpu.multiplies_by(5));
    CHECK_THAT(cpu.warnings(), Contains("kernels on cpu are interpreted") && Contains(reason));
    CHECK(std::ranges::count(cpu.warnings(), '\n') == 1);
}

TEST_CASE("a compiler in the working directory is not found through a relative PATH") {
    const Setting setting;
    std::filesystem::copy_file(std::getenv("QUERN_CC"), setting.folder / "cc");
    const ScopedVariable path("PATH", ".::");
    const ScopedVariable choice("QUERN_CC", "");
    const auto before = std::filesystem::current_path();
    std::filesystem::current_path(setting.folder.path());
    const auto cpu = setting.open();
    CHECK(cpu.multiplies_by(3));
    std::filesystem::current_path(before);
    CHECK_THAT(cpu.warnings(), Contains("there is no C compiler"));
    CHECK(setting.starts() == 0);
}

TEST_CASE("a compiler that does not work is named with the cause and not started again") {
    const auto [script, reason] = GENERATE(table<std::string, std::string>(
        {{"echo 'a note' >&2; echo 'cc: error: no licence' >&2; exit 1", "error: no licence"},
         {"kill -KILL $$", "it ended on signal 9"},
         {"exit 0", "it made no library"},
         {R"(cc "$@" && truncate -s 5000 "$output")", "not a whole library"},
         {"exec sleep 100", "did not finish in"}}));
    CAPTURE(script);
    const Setting setting(script);
    const bool hangs = script.ends_with("100");
    const auto cpu = setting.open({.probe_timeout = std::chrono::milliseconds(hangs ? 50 : 0)});
    CHECK(cpu.multiplies_by(3));
    const auto starts = setting.starts();
    CHECK(cpu.multiplies_by(5));
    CHECK(setting.starts() == starts);
    CHECK_THAT(cpu.warnings(), Contains("my cc") && Contains(reason) && Contains("QUERN_CC"));
    CHECK(std::ranges::count(cpu.warnings(), '\n') == 1);
    CHECK_FALSE(std::filesystem::exists(setting.cache / "cpu-kernels"));
}

TEST_CASE("a compiler that fails on one kernel still serves the others") {
    const Setting setting(R"(grep -q times3 "$source" && echo 'internal error' >&2 && exit 4
                             exec cc "$@")");
    const auto cpu = setting.open();
    CHECK(cpu.multiplies_by(3));
    CHECK(cpu.multiplies_by(5));
    CHECK_THAT(cpu.warnings(), Contains("times3") && Contains("internal error"));
    CHECK(std::ranges::count(cpu.warnings(), '\n') == 1);
    CHECK(setting.entries().size() == 1);
}

TEST_CASE("a stop ends the wait for the compiler") {
    const Setting setting("exec sleep 100");
    const std::stop_source source;
    const auto cpu = setting.open({.stop = source.get_token()});
    source.request_stop();
    CHECK_THROWS_AS(cpu.multiplies_by(3), Cancelled);
}

TEST_CASE("kernels compile however the host treats its children and its signals") {
    const auto reap = [](int) {
        while (waitpid(-1, nullptr, WNOHANG) > 0) {
        }
    };
    const bool ignores = GENERATE(true, false);
    const Setting setting;
    const ForkedChild host([&] {
        std::signal(SIGCHLD, ignores ? SIG_IGN : +reap);
        // As a profiler's does, a timer interrupts every call that waits.
        struct sigaction on_timer{};
        on_timer.sa_handler = [](int) {};
        sigaction(SIGUSR1, &on_timer, nullptr);
        sigevent event{.sigev_signo = SIGUSR1, .sigev_notify = SIGEV_SIGNAL};
        timer_t timer{};
        const itimerspec period{{0, 500'000}, {0, 500'000}};
        if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return false;
        timer_settime(timer, 0, &period, nullptr);
        // A daemon has none of these.
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);

        const auto cpu = setting.open();
        if (!cpu.multiplies_by(3) || !cpu.warnings().empty()) return false;
        setting.install("echo 'error: no licence' >&2; exit 1");
        return cpu.multiplies_by(5) && cpu.warnings().find("no licence") != std::string::npos;
    });
    CHECK(host.has_succeeded());
}

TEST_CASE("compiling leaves no file and no child and no open descriptor behind") {
    const Setting setting;
    std::filesystem::create_directory(setting.folder / "for now");
    const ScopedVariable temporary("TMPDIR", setting.folder / "for now");
    const auto descriptors = [] {
        return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    };
    const auto before = descriptors();
    setting.run_compiled();
    CHECK(descriptors() == before);
    CHECK(std::filesystem::is_empty(setting.folder / "for now"));
    CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

TEST_CASE("a QUERN_SIMD that names nothing is ignored with a warning") {
    const ScopedVariable ceiling("QUERN_SIMD", "avx3");
    const WatchedCpu cpu;
    CHECK(cpu.multiplies_by(3));
    CHECK(cpu.warnings() ==
          "QUERN_SIMD is ignored: 'avx3' is none of baseline, sse4, avx2, avx512\n");
}

} // namespace quern::kernel::testing
