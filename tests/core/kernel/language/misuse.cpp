#include "core/kernel/language/language.hpp"
#include "support/lazy_gpu.hpp"

namespace quern::kernel::testing {
namespace {

/// What launching the function on a few floats throws.
template <class Function> std::string complaint(Function function, const Options& options = {}) {
    const KernelDevice cpu("interpreted");
    try {
        Kernel("faulty", options, function).over(1)(zeros({4}, f32, cpu.device()));
    } catch (const Error& error) {
        return error.what();
    }
    return "nothing";
}

} // namespace

TEST_CASE("a kernel that breaks a rule is refused with the cause") {
    using X = const InOut<float>&;
    CHECK_THAT(complaint([](X x) {
                   std::vector<Expr<float>> escaped;
                   when(x.size() > 1, [&] { escaped.push_back(x[0] + 1); });
                   x[1] = escaped.back();
               }),
               Contains("outside the branch or loop") && Contains("misuse.cpp:"));
    CHECK_THAT(complaint([](X) { break_loop(); }), Contains("outside any loop"));
    CHECK_THAT(complaint([](X x) { loop({0, 4, 0}, [&](const Int& i) { x[i] = 1; }); }),
               Contains("step must be above 0"));
    CHECK_THAT(complaint([](const Out<float>& y) { y[0] += 1; }), Contains("Declare it as InOut"));
    CHECK_THAT(complaint([](X x) { x.line(0, 3) = 1; }), Contains("not 3"));
    CHECK_THAT(complaint([](X x) { x.line(0, 2) = x.line(0, 4); }),
               Contains("a line of 4 f32 meets one of 2"));
    CHECK_THAT(complaint([](X) { global_id(3); }), Contains("not 3"));
    CHECK_THAT(complaint([](X x) { Shared<float>(1 << 24)[0] = x[0]; }),
               Contains("67108864 bytes of shared memory"));
    CHECK_THAT(complaint([](X) {}, {.group = {1024, 1024}}),
               Contains("1048576 threads in a group"));
    CHECK_THAT(complaint([](X) {}, {.group = {-4}}), Contains("groups of -4"));
    const auto byte = [](X x) { return cast<std::uint8_t>(x[0]); };
    CHECK(complaint([&](X x) { byte(x) & ~7; }) == "nothing");
    CHECK_THAT(complaint([&](X x) { byte(x) + 256; }), Contains("takes 256 as u8"));
    CHECK_THAT(complaint([&](X x) { when(byte(x) > -1, [] {}); }), Contains("takes -1 as u8"));
    CHECK_THAT(complaint([&](X x) { byte(x) / -2; }), Contains("takes -2 as u8"));

    std::vector<Int> kept;
    CHECK(complaint([&](X) { kept.push_back(global_id()); }) == "nothing");
    CHECK_THAT(complaint([&](X x) { x[kept.back()] = 1; }), Contains("from another kernel"));
    CHECK_THROWS_WITH(global_id(), Contains("only inside a kernel"));
}

TEST_CASE("arguments that do not fit a kernel are refused with the cause") {
    const auto add_gpu = [](Plugin& plugin) {
        plugin.add<quern::testing::LazyGpu>(quern::testing::LazyGpuSetup{});
    };
    const Runtime runtime({.use_default_paths = false, .embedded = {{"lazy", add_gpu}}});
    const Kernel pair{"pair", [](const In<float>&, const Out<float, 2>&) {}};
    const auto x = zeros({4, 4}, f32, runtime.host());
    const auto y = x.clone();
    CHECK_NOTHROW(pair.over(1)(x.slice(0, 0, 2), x.slice(0, 2, 4)));
    CHECK_THROWS_WITH(pair.over(1)(x.slice(0, 0, 3), x.slice(0, 2, 4)),
                      Contains("out2 is written and shares memory with in1"));
    CHECK_THROWS_WITH(pair.over(1)(x.astype(f64), y), Contains("argument 1 holds f64"));
    CHECK_THROWS_WITH(pair.over(1)(x.transpose(), y), Contains("not row-major"));
    CHECK_THROWS_WITH(pair.over(1)(x, y.reshape({16})), Contains("argument 2 has 1 axes"));
    CHECK_THROWS_WITH(Kernel("narrow", [](const Expr<std::uint8_t>&) {}).over(1)(300),
                      Contains("takes 300 as u8"));
    CHECK_THROWS_WITH(pair.over(-1)(x, y), Contains("cannot run over -1"));
    CHECK_THROWS_AS(pair.in_groups(Index{1} << 40, Index{1} << 40)(x, y), InvalidArgument);
    CHECK_THROWS_WITH(pair.over(1)(x, y.to_device("lazy")), Contains("both cpu and lazy:0"));
    CHECK_THROWS_AS(pair.over(1)(x.to_device("lazy"), y.to_device("lazy")), Unavailable);
}

TEST_CASE("a device with no f64 refuses a kernel that computes in it") {
    struct SourceOnly final : Context {
        void* allocate(QueueHandle, std::size_t) override { return nullptr; }
        void free(QueueHandle, void*, std::size_t) noexcept override {}
        void upload(QueueHandle, void*, std::size_t, const void*, std::size_t) override {}
        void download(QueueHandle, void*, void*, std::size_t, std::size_t) override {}
        void copy(QueueHandle, void*, std::size_t, void*, std::size_t, std::size_t) override {}
        const char* dialect() const noexcept override { return "opencl"; }
    };
    const quern::testing::LazyGpuSetup setup{
        .devices = {{.name = "Narrow", .dtypes = {f32}, .limits = {.max_group_size = 64}}},
        .make_context = [] { return std::make_unique<SourceOnly>(); }};
    const auto add_gpu = [&](Plugin& plugin) { plugin.add<quern::testing::LazyGpu>(setup); };
    const auto device =
        Runtime({.use_default_paths = false, .embedded = {{"lazy", add_gpu}}}).device("lazy");
    const Kernel single{"single",
                        [](const InOut<float>& x) { x[0] = x[1] * 0.1 + std::sqrt(2.0); }};
    const Kernel twice{"twice",
                       [](const InOut<float>& x) { x[0] = cast<float>(cast<double>(x[1]) * 0.1); }};
    CHECK_THAT(single.source(device), !Contains("double") && !Contains("fp64"));
    CHECK_THROWS_WITH(twice.source(device),
                      Contains("computes in f64, which lazy:0 does not have"));
}

TEST_CASE("the C builder refuses instructions that make no sense") {
    const KernelDevice cpu("interpreted");
    auto context = cpu.device().lend().context;
    const auto& builder = detail::Launcher::builder_of(context);
    const auto accepts = [&](const std::vector<ir::Instruction>& code) {
        bridge::Arena arena;
        const quern_kernel_source source{
            sizeof source, "raw",     arena.array(code, &ir::Instruction::raw),
            code.size(),   {1, 1, 1}, 1};
        quern_program program = nullptr;
        return builder.build(builder.self, &source, &program, nullptr) == QUERN_OK;
    };
    const ir::Instruction zero{QUERN_OP_CONSTANT, {f32}};
    CHECK(accepts({zero, {QUERN_OP_MATH, {f32}, {0}, 0, "erf"}}));
    CHECK_FALSE(accepts({zero, {QUERN_OP_MATH, {f32}, {0}, 0, "system"}}));
    CHECK_FALSE(accepts({zero, {QUERN_OP_ADD, {f32}, {0, 1}}}));
    CHECK_FALSE(accepts({zero, {QUERN_OP_ADD, {f64}, {0, 0}}}));
    CHECK_FALSE(accepts({zero, {QUERN_OP_LOAD, {f32}, {0, 0}}}));
    CHECK_FALSE(accepts({{QUERN_OP_LOOP}}));
    CHECK_FALSE(accepts({{QUERN_OP_END}}));
    CHECK_FALSE(accepts({{9999}}));
}

} // namespace quern::kernel::testing
