#include "core/workbench.hpp"
#include "support/forked_child.hpp"
#include "support/scoped_variable.hpp"
#include "support/skip.hpp"

#include <quern/json.hpp>

#include <csignal>
#include <dlfcn.h>
#include <fstream>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <list>
#include <sys/prctl.h>
#include <sys/syscall.h>

namespace quern::testing {
namespace {

struct Sealed : Workbench {
    Sealed() {
        options.sealed = options.use_default_paths = options.use_environment = true;
        options.plugin_paths.clear();
    }
};

/// As a sandbox would: from now on, starting a program has this outcome.
bool forbid_programs(std::uint32_t outcome) {
    std::array<sock_filter, 4> rules{
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 0, 1), BPF_STMT(BPF_RET | BPF_K, outcome),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{rules.size(), rules.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/// Whether it has only `cpu`, and there the bundled providers but not the one in `stranger`.
bool keeps_to_cpu(const Runtime& runtime, const std::filesystem::path& stranger) {
    const auto device = runtime.device("auto");
    const auto y = vector_on(device, {1});
    dense::axpy(2.0, vector_on(device, {3}), y, {.provider = "portable"});
    return ids_of(runtime.devices()) == "cpu" && y.item<double>() == 7 &&
           report_on(runtime, stranger).state == PluginState::rejected;
}

} // namespace

TEST_CASE_METHOD(Sealed,
                 "a sealed runtime takes nothing from the environment or the user's folders") {
    const TemporaryFolder home;
    create_directories(home / "quern/plugins");
    copy(install("plain-c", "plain"), home / "quern/plugins");
    std::list<ScopedVariable> variables;
    for (const char* name : {"HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "TMPDIR", "PATH",
                             "QUERN_CC", "QUERN_CACHE_DIR", "QUERN_DUMP_KERNELS", "QUERN_SIMD",
                             "QUERN_THREADS", "QUERN_DEVICE", "GCC_EXEC_PREFIX"})
        variables.emplace_back(name, home.path());
    variables.emplace_back("QUERN_PLUGIN_PATH", folder.path());
    variables.emplace_back("QUERN_DISABLE", "portable");
    options.cache_directory.clear();
    // A driver reads its own settings.
    options.disabled = {"opencl"};
    // With no cache, the doctor would compile the kernels of all their self-tests.
    for (const char* domain :
         {"linalg", "sparse", "sparse-algebra", "fft", "vision", "nbody", "nbody-tree", "lbm"})
        options.disabled.push_back(message("portable-{}", domain));
    const auto stamp = last_write_time(home.path());
    const auto runtime = Runtime::start_global(options);

    CHECK(run_job(default_device()) != "plain-c");
    runtime.pin("dense.axpy", "portable");
    CHECK(run_job(default_device()) == "portable");
    CHECK_THAT(to_json(runtime.plugins()), !Contains("plain"));
    CHECK_THAT(doctor_json(runtime),
               Contains(R"("problems":0)") && Contains("was given no folder"));
    CHECK(last_write_time(home.path()) == stamp);
    CHECK(std::distance(std::filesystem::directory_iterator(home / "quern"), {}) == 1);
    for (const auto& warning : warnings) CHECK_THAT(warning, Contains("OpenBLAS"));
}

TEST_CASE_METHOD(Sealed, "without the probe a sealed runtime keeps to cpu, and says why") {
    const auto stranger = install("plain-c", "plain");
    options.plugin_paths = {stranger};
    options.probe = false;
    const auto runtime = start();
    CHECK(keeps_to_cpu(runtime, stranger));
    CHECK_THAT(report_on(runtime, stranger).status, Contains("only bundled and embedded"));
    for (const auto& backend : runtime.backends())
        if (backend->id() != "cpu")
            CHECK_THROWS_WITH(runtime.device(backend->id()), Contains("starts no driver"));
    CHECK_THAT(doctor_json(runtime), Contains("without the probe"));
}

TEST_CASE_METHOD(Sealed, "a sealed runtime computes in a sandbox that forbids starting programs") {
    SKIP_UNLESS(ForkedChild([] { return forbid_programs(SECCOMP_RET_ALLOW); }).has_succeeded(),
                "this system has no seccomp filters");
    const auto stranger = install("plain-c", "plain");
    options.plugin_paths = {stranger};
    CHECK(ForkedChild([&] {
              return forbid_programs(SECCOMP_RET_ERRNO | EPERM) && keeps_to_cpu(start(), stranger);
          }).has_succeeded());

    options.probe = false;
    CHECK(ForkedChild([&] {
              signal(SIGCHLD, [](int) { _exit(1); });
              return keeps_to_cpu(start(), stranger);
          }).has_succeeded());
}

TEST_CASE_METHOD(Workbench, "a plugin in C can be part of the program") {
    void* const library = dlopen(QUERN_BUILD_DIR "/tests/plugins/plain-c.so", RTLD_NOW);
    const auto entry =
        reinterpret_cast<decltype(&quern_get_plugin)>(dlsym(library, "quern_get_plugin"));
    options.embedded = {{.entry = entry()}};
    CHECK(run_job(start().host()) == "plain-c");
    options.embedded = {{.name = "hollow"}};
    CHECK_THROWS_WITH(start(), Contains("'hollow' has neither"));
}

TEST_CASE_METHOD(Workbench, "reports stay JSON whatever bytes a file's name has") {
    std::ofstream(folder / "a\"\n\xff.so") << "no library";
    CHECK_THAT(doctor_json(start()), Contains("a\\\"\\n\uFFFD.so") && Contains(R"("problems":1)"));
}

} // namespace quern::testing
