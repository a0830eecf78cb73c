#include "core/kernel/compiled/setting.hpp"

#include <latch>
#include <thread>

namespace quern::kernel::testing {

namespace files = std::filesystem;

TEST_CASE("a kernel is compiled once for each source and compiler and instruction set") {
    const Setting setting;
    const ScopedVariable best("QUERN_SIMD", "");
    setting.run_compiled();
    setting.run_compiled();
    CHECK(setting.starts() == 1);
    setting.run_compiled(5);
    CHECK(setting.starts() == 2);
    setting.install(message("# The next release\n{}", Setting::real_compiler));
    setting.run_compiled();
    CHECK(setting.starts() == 3);
#ifdef __x86_64__
    // Both have vectors of 16 bytes, so only the compiler's options tell them apart.
    if (!__builtin_cpu_supports("avx2")) return;
    for (const char* set : {"sse4", "baseline", "sse4"}) {
        const ScopedVariable ceiling("QUERN_SIMD", set);
        setting.run_compiled();
    }
    CHECK(setting.starts() == 5);
#endif
}

TEST_CASE("a cached kernel that is cut short or damaged or open to others is rebuilt") {
    const Setting setting;
    setting.run_compiled();
    const auto entry = setting.entries().at(0);
    const auto size = files::file_size(entry);
    const std::vector<std::function<void()>> harms{
        [&] { files::resize_file(entry, size - 4000); }, [&] { files::resize_file(entry, 0); },
        [&] {
            std::fstream file(entry, std::ios::in | std::ios::out | std::ios::binary);
            file.seekp(-4000, std::ios::end) << "damage";
        },
        [&] { files::permissions(entry, files::perms::others_write, files::perm_options::add); }};
    for (std::size_t starts = 1; const auto& harm : harms) {
        harm();
        setting.run_compiled();
        setting.run_compiled();
        CHECK(setting.starts() == ++starts);
    }
}

TEST_CASE("cached kernels are private to the user and need no right to be run") {
    const Setting setting;
    setting.run_compiled();
    const auto entry = setting.entries().at(0);
    CHECK(files::status(entry).permissions() ==
          (files::perms::owner_read | files::perms::owner_write));
    CHECK(files::status(entry.parent_path()).permissions() == files::perms::owner_all);

    // What is loaded is a copy, so the cache may be on a noexec mount, or be emptied meanwhile.
    const auto cpu = setting.open();
    CHECK(cpu.multiplies_by(3));
    files::resize_file(entry, 0);
    CHECK(cpu.multiplies_by(3));
    CHECK(setting.starts() == 1);
}

TEST_CASE("a cache that cannot be written or that others can write is done without") {
    const Setting setting;
    if (GENERATE(true, false)) {
        // Permissions would not stop root.
        setting.folder.write(setting.cache.filename(), "not a folder");
    } else {
        files::create_directories(setting.cache / "cpu-kernels");
        files::permissions(setting.cache / "cpu-kernels", files::perms::all);
    }
    setting.run_compiled();
    setting.run_compiled();
    CHECK(setting.starts() == 2);
}

TEST_CASE("with no temporary folder kernels are built beside the cache or else interpreted") {
    const Setting setting;
    const ScopedVariable temporary("TMPDIR", setting.folder / "missing");
    setting.run_compiled();
    files::remove_all(setting.cache);
    setting.folder.write(setting.cache.filename(), "not a folder");
    const auto cpu = setting.open();
    CHECK(cpu.multiplies_by(3));
    CHECK_THAT(cpu.warnings(), Contains("no folder can hold compiled code") && Contains("TMPDIR"));
}

TEST_CASE("eight threads that make the same first call compile it once") {
    const Setting setting;
    const auto cpu = setting.open();
    std::latch start(8);
    std::atomic<int> right{0};
    std::vector<std::jthread> threads(8);
    for (auto& thread : threads)
        thread = std::jthread([&] {
            start.arrive_and_wait();
            right += cpu.multiplies_by(3) ? 1 : 0;
        });
    threads.clear();
    CHECK(right == 8);
    CHECK(setting.starts() == 1);
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEST_CASE("forked processes run the parent's kernels and fill one cache together") {
    const Setting setting;
    const auto cpu = setting.open();
    REQUIRE(cpu.multiplies_by(3));
    const auto work = [&] {
        return cpu.multiplies_by(3) && cpu.multiplies_by(5) && cpu.warnings().empty();
    };
    std::array children{ForkedChild(work), ForkedChild(work), ForkedChild(work)};
    for (auto& child : children) CHECK(child.has_succeeded());
    CHECK(setting.entries().size() == 2);
    const auto starts = setting.starts();
    CHECK(work());
    CHECK(setting.starts() == starts);
}

TEST_CASE("a child that is forked while a kernel compiles makes that kernel itself") {
    // The first start waits until the second has begun.
    const Setting setting(R"(until [ $(wc -l < "${0%/*}/starts") -gt 1 ]; do sleep 0.01; done
                             exec cc "$@")");
    const auto cpu = setting.open();
    const auto work = [&] { return cpu.multiplies_by(3) && cpu.warnings().empty(); };
    bool is_right = false;
    std::jthread thread([&] { is_right = work(); });
    while (setting.starts() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    CHECK(ForkedChild(work).has_succeeded());
    thread.join();
    CHECK(is_right);
}

} // namespace quern::kernel::testing
