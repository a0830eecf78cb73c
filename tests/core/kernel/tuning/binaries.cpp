#include "core/workbench.hpp"
#include "plugins/opencl/setting.hpp"
#include "support/kernel_device.hpp"

#include <quern/kernel.hpp>
#include <quern/profile.hpp>

#include <future>
#include <latch>
#include <sys/stat.h>
#include <thread>

namespace quern::testing {
namespace {

namespace fs = std::filesystem;

/// A back end whose binary is its source backwards, and whose kernel is its source.
struct Forge : Workbench {
    class Device final : public Context {
    public:
        explicit Device(Forge& forge) : forge_(forge) {}

        void* allocate(QueueHandle, std::size_t) override { throw OutOfMemory("it has none"); }
        void free(QueueHandle, void*, std::size_t) noexcept override {}
        void upload(QueueHandle, void*, std::size_t, const void*, std::size_t) override {}
        void download(QueueHandle, void*, void*, std::size_t, std::size_t) override {}
        void copy(QueueHandle, void*, std::size_t, void*, std::size_t, std::size_t) override {}

        std::string identify_compiler() override { return forge_.compiler; }
        KernelHandle compile(const std::string& source, const std::string& /*entry*/) override {
            ++forge_.compilations;
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            return keep(source);
        }
        KernelHandle compile_binary(const std::string& source, const std::string& entry,
                                    std::string& binary) override {
            binary.assign(source.rbegin(), source.rend());
            return compile(source, entry);
        }
        KernelHandle load_binary(const std::string& binary, const std::string& /*entry*/) override {
            if (forge_.refuses_binaries) throw DeviceFailure("not one of mine");
            return keep({binary.rbegin(), binary.rend()});
        }

    private:
        KernelHandle keep(const std::string& source) {
            return reinterpret_cast<KernelHandle>(&kernels_.emplace_back(source));
        }

        Forge& forge_;
        std::deque<std::string> kernels_;
    };

    class Driver final : public Backend {
    public:
        Driver(Host host, Forge* forge) : Backend(host), forge_(*forge) {}

        std::string_view id() const override { return forge_.id; }
        std::string_view name() const override { return "Forge"; }
        std::string_view description() const override { return "A compiler for tests"; }
        BackendType type() const override { return BackendType::other; }
        AcceleratorType accelerator_type() const override { return AcceleratorType::other; }
        int priority() const override { return 1; }
        bool is_available() const override { return true; }
        std::string status_message() const override { return "ready"; }
        std::vector<DeviceInfo> devices() const override { return {forge_.info}; }
        std::unique_ptr<Context> create_context(int /*index*/) override {
            return std::make_unique<Device>(forge_);
        }

    private:
        Forge& forge_;
    };

    Forge() {
        options.embedded.push_back({"forge", [this](Plugin& plugin) { plugin.add<Driver>(this); }});
    }

    static bool gives_back(const quern::Device& device, const std::string& source) {
        return *reinterpret_cast<std::string*>(device.lend().context.compile(source, "main")) ==
               source;
    }
    /// Whether a new runtime has to compile it.
    bool compiles(const std::string& source = "a kernel") {
        const int before = compilations;
        CHECK(gives_back(start().device(id), source));
        return compilations > before;
    }
    fs::path section() const { return options.cache_directory / "gpu-kernels"; }
    std::vector<fs::path> entries() const { return {fs::directory_iterator(section()), {}}; }

    std::string id = "forge";
    DeviceInfo info{.name = "Anvil", .driver = "1.0", .dtypes = {f64}};
    std::string compiler = "hammer 1 -O2";
    bool refuses_binaries = false;
    std::atomic<int> compilations{0};
};

/// Runs a kernel in a new runtime, and says what made it ready.
std::string source_of_binary(const std::string& device_id, const fs::path& cache) {
    using namespace kernel;
    const Runtime runtime({.profile = true, .cache_directory = cache});
    const Kernel triple{"triple", [](InOut<float> x) {
                            const auto i = global_id();
                            when(i < x.size(), [&] { x[i] = 3 * x[i]; });
                        }};
    const auto x = Tensor::from<float>({1, 2, 3}, {3}, runtime.device(device_id, {f32}));
    triple.over(3)(x);
    CHECK(x.to_vector<float>() == std::vector<float>{3, 6, 9});
    std::vector<std::string> sources;
    for (const auto& total : runtime.profile().totals)
        if (total.activity == Activity::compilation) sources.push_back(total.by);
    return join(sources);
}

} // namespace

TEST_CASE_METHOD(Forge,
                 "a binary serves until its source or device or driver or compiler changes") {
    CHECK(compiles());
    CHECK_FALSE(compiles());
    CHECK(compiles("another kernel"));
    for (auto* part : {&compiler, &info.driver, &info.name, &info.architecture}) {
        *part += " changed";
        CHECK(compiles());
        CHECK_FALSE(compiles());
    }
}

TEST_CASE_METHOD(Forge, "a compiler with no identity keeps no binaries") {
    compiler.clear();
    CHECK(compiles());
    CHECK(compiles());
    CHECK_FALSE(fs::exists(section()));
}

TEST_CASE_METHOD(Forge, "a binary that is damaged or refused is compiled again") {
    compiles();
    const auto entry = entries().at(0);
    const auto size = fs::file_size(entry);
    for (const auto kept : {size - 1, size / 2, std::uintmax_t{0}}) {
        fs::resize_file(entry, kept);
        CHECK(compiles());
        CHECK_FALSE(compiles());
    }
    std::fstream(entry).seekp(-2, std::ios::end) << '#';
    CHECK(compiles());
    refuses_binaries = true;
    CHECK(compiles());
}

TEST_CASE_METHOD(Forge, "binaries are private and those that others could write are not trusted") {
    compiles();
    const auto entry = entries().at(0);
    CHECK(fs::status(options.cache_directory).permissions() == fs::perms::owner_all);
    CHECK(fs::status(section()).permissions() == fs::perms::owner_all);
    CHECK(fs::status(entry).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

    fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
    CHECK(compiles());
    CHECK_FALSE(compiles());
    fs::permissions(section(), fs::perms::group_write, fs::perm_options::add);
    CHECK(compiles());
    CHECK(compiles("another kernel"));
    CHECK(entries().size() == 1);
}

TEST_CASE_METHOD(Forge, "binaries in somebody else's folder are not trusted") {
    compiles();
    SKIP_UNLESS(chown(section().c_str(), geteuid() + 1, getegid()) == 0,
                "only root can give a folder away");
    CHECK(compiles());
}

TEST_CASE_METHOD(Forge, "kernels work where the cache cannot be written") {
    options.cache_directory = folder.write("a file", "") / "cache";
    CHECK(compiles());
    CHECK(compiles());
}

TEST_CASE_METHOD(Forge, "the binaries that were used longest ago make room") {
    options.kernel_cache_bytes = 20'000;
    const auto source = [](char letter) { return std::string(1000, letter); };
    compiles(source('A'));
    for (char letter = 'a'; letter <= 'z'; ++letter) {
        CHECK(compiles(source(letter)));
        CHECK_FALSE(compiles(source('A')));
        std::uintmax_t bytes = 0;
        for (const auto& entry : entries()) bytes += fs::file_size(entry);
        CHECK(bytes <= options.kernel_cache_bytes);
    }
    CHECK_FALSE(compiles(source('y')));
    CHECK(compiles(source('a')));
    CHECK(compiles(std::string(20'000, 'x')));
    CHECK_FALSE(compiles(source('A')));
}

TEST_CASE_METHOD(Forge, "eight threads that make the same first call compile once") {
    const auto device = start().device(id);
    std::atomic<int> right{0};
    std::vector<std::jthread> threads(8);
    for (auto& thread : threads)
        thread = std::jthread([&] { right += gives_back(device, "a kernel") ? 1 : 0; });
    threads.clear();
    CHECK(right == 8);
    CHECK(compilations == 1);
}

TEST_CASE_METHOD(Forge, "processes that fill and empty one cache at once get the right kernels") {
    // A child may not use a driver that its parent has started.
    id = "shared-forge";
    options.kernel_cache_bytes = 200'000;
    std::array<pid_t, 4> children{};
    for (auto& child : children) {
        child = fork();
        if (child != 0) continue;
        bool is_right = true;
        for (int round = 0; round < 100; ++round)
            is_right &= gives_back(start().device(id), std::string(10'000 + round % 12, 'k'));
        _exit(is_right ? 0 : 1);
    }
    for (const auto child : children) {
        int status = -1;
        waitpid(child, &status, 0);
        CHECK(status == 0);
    }
    for (const auto& entry : entries()) CHECK_FALSE(entry.has_extension());
}

TEST_CASE("a kernel outlives its device and eight threads start it on the next") {
    using namespace kernel;
    const auto name = GENERATE(from_range(KernelDevice::names()));
    CAPTURE(name);
    const Kernel triple{"triple", [](InOut<float> x) {
                            const auto i = global_id();
                            when(i < x.size(), [&] { x[i] = 3 * x[i]; });
                        }};
    for (int opening = 0; opening < 2; ++opening) {
        const KernelDevice opened(name);
        std::latch start(8);
        std::array<std::future<float>, 8> results;
        for (double value = 0; auto& result : results)
            result = std::async(std::launch::async, [&, own = value++] {
                start.arrive_and_wait();
                const auto x = full({3}, own, f32, opened.device());
                triple.over(3)(x);
                return x.to_vector<float>().back();
            });
        for (float value = 0; auto& result : results) CHECK(result.get() == 3 * value++);
    }
}

#ifdef QUERN_CUDA_STAND_IN_DIR
TEST_CASE("CUDA loads its binaries and shares its cache with the probe") {
    const CudaStandIn stand_in;
    const TemporaryFolder cache;
    CHECK(source_of_binary("cuda:0", cache.path()) == "compiler");
    // The other is the known-answer kernel.
    CHECK(std::distance(fs::directory_iterator(cache / "gpu-kernels"), {}) == 2);
    const TemporaryFolder compiled;
    const ScopedVariable sources("CUDA_STAND_IN_SOURCES", compiled.path());
    CHECK(source_of_binary("cuda:0", cache.path()) == "cache");
    CHECK(fs::is_empty(compiled.path()));
    const ScopedVariable other("CUDA_STAND_IN_ARCHITECTURE", "80");
    CHECK(source_of_binary("cuda:0", cache.path()) == "compiler");
}
#endif

TEST_CASE("OpenCL binaries without the driver's cache", "[.]") {
    const TemporaryFolder cache;
    CHECK(source_of_binary("opencl", cache.path()) == "compiler");
    CHECK(source_of_binary("opencl", cache.path()) == "cache");
}

TEST_CASE("OpenCL loads its binaries") {
    SKIP_WITHOUT_OPENCL();
    run_apart("OpenCL binaries without the driver's cache", {"POCL_KERNEL_CACHE=0"});
}

} // namespace quern::testing
