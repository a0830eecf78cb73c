// That kernels become vector code on several threads, and that idle lanes do no harm.
#include "core/kernel/compiled/setting.hpp"
#include "support/fenced_page.hpp"
#include "support/skip.hpp"

#include <numeric>

namespace quern::kernel::testing {
namespace {

#define FOR_EACH_INSTRUCTION_SET()                                                                 \
    const std::string instruction_set = GENERATE("baseline", "avx2", "avx512");                    \
    CAPTURE(instruction_set);                                                                      \
    const ScopedVariable ceiling("QUERN_SIMD", instruction_set)

using quern::testing::FencedPage;

template <class T> detail::Argument argument_of(const FencedPage<T>& page) {
    return {page.elements().data(), 0, dtype_of<T>, {std::ssize(page.elements())}, {1}};
}

/// Infinite for a wrong sign, or where only one of the two is not finite.
double units_off(float result, double exact) {
    const auto nearest = static_cast<float>(exact);
    if (std::isnan(result) && std::isnan(exact)) return 0;
    if (!std::isfinite(result) || !std::isfinite(nearest) ||
        std::signbit(result) != std::signbit(exact))
        return std::bit_cast<int>(result) == std::bit_cast<int>(nearest) ? 0 : HUGE_VAL;
    return std::ldexp(std::abs(result - exact), 23 - std::max(std::ilogb(exact), -126));
}

} // namespace

TEST_CASE("a gather from fixed places in a loop sees what earlier turns stored") {
    FOR_EACH_INSTRUCTION_SET();
    const WatchedCpu cpu;
    const Kernel count{"count", {.group = {16}}, [](const InOut<float>& x, const Int& turns) {
                           const auto own = global_id() * 16;
                           loop(turns, [&](const Int&) { x[own] += 1; });
                       }};
    const auto x = zeros({256}, f32, cpu.device());
    count.in_groups(1)(x, 5);
    CHECK(x.slice(0, 0, 256, 16).to_vector<float>() == std::vector<float>(16, 5));
}

TEMPLATE_TEST_CASE("a choice of the lesser or the greater keeps its meaning", "", int, float,
                   double) {
    using T = TestType;
    FOR_EACH_INSTRUCTION_SET();
    const WatchedCpu cpu;
    const Kernel order{"order", [](const In<T>& x, const Out<T>& y) {
                           when(global_id() < 64, [&] {
                               const auto a = x[global_id() % 8];
                               const auto b = x[global_id() * 3 / 24];
                               y[global_id()] = select(a < b, a, b);
                               y[global_id() + 64] = select(a < b, b, a);
                           });
                       }};
    using Limits = std::numeric_limits<T>;
    const std::vector<T> x{0, -T{0}, 1, -7, Limits::lowest(), Limits::max(), Limits::quiet_NaN(),
                           3};
    std::vector<T> expected(128);
    for (int i = 0; i < 64; ++i) {
        const auto a = x[i % 8];
        const auto b = x[i / 8];
        expected[i] = a < b ? a : b;
        expected[i + 64] = a < b ? b : a;
    }
    const auto y = zeros({128}, dtype_of<T>, cpu.device());
    order.over(64)(Tensor::from(x, {8}, cpu.device()), y);
    const auto found = y.template to_vector<T>();
    CHECK(std::ranges::equal(std::as_bytes(std::span(found)), std::as_bytes(std::span(expected))));
    CHECK_THAT(order.source(cpu.device()), Contains("lesser_") && Contains("greater_"));
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEMPLATE_TEST_CASE("threads that are masked off touch no memory", "", std::uint8_t, float, double) {
    using T = TestType;
    FOR_EACH_INSTRUCTION_SET();
    const WatchedCpu cpu;
    // The first and the last gang hang over the ends, with neighbouring and with spread elements.
    const Kernel mix{"mix", [](const In<T>& x, const Out<T>& y, const Out<T>& z, const In<int>&) {
                         const auto n = x.size();
                         const auto i = global_id() - 5;
                         when(i >= 0 && i < n, [&] { y[i] = x[i] + x[n - 1 - i]; });
                         when(i >= 0 && 3 * i < n, [&] { z[n - 1 - 3 * i] = x[3 * i]; });
                     }};
    const FencedPage<T> x;
    const FencedPage<T> y;
    const FencedPage<T> z;
    const auto n = x.elements().size();
    std::vector<T> sums(n);
    std::vector<T> thirds(n);
    for (std::size_t i = 0; i < n; ++i) x.elements()[i] = static_cast<T>(i * i % 101);
    for (std::size_t i = 0; i < n; ++i) sums[i] = x.elements()[i] + x.elements()[n - 1 - i];
    for (std::size_t i = 0; i < n; i += 3) thirds[n - 1 - i] = x.elements()[i];

    mix.over(static_cast<Index>(n) + 5)(argument_of(x), argument_of(y), argument_of(z),
                                        zeros({1}, i32, cpu.device()));
    CHECK(std::ranges::equal(y.elements(), sums));
    CHECK(std::ranges::equal(z.elements(), thirds));
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEMPLATE_TEST_CASE("the lines of neighbouring threads are moved whole and shuffled", "",
                   std::int16_t, float, double) {
    using T = TestType;
    const int width = GENERATE(2, 8);
    CAPTURE(width);
    const WatchedCpu cpu;
    const Kernel turn{"turn", [=](const In<T>& x, const Out<T>& y) {
                          const auto first = global_id() * width;
                          when(first < x.size(), [&] {
                              const auto line = x.line(first, width);
                              std::vector<Expr<T>> turned;
                              for (int k = 1; k <= width; ++k) turned.push_back(line[k % width]);
                              y.line(first, width) = make_line(turned);
                          });
                      }};
    constexpr Index lines = 101;
    std::vector<T> values(lines * width);
    std::iota(values.begin(), values.end(), 1);
    const auto x = Tensor::from(values, {lines * width}, cpu.device());
    const auto y = zeros(x.shape(), x.dtype(), cpu.device());
    turn.over(lines)(x, y);
    for (auto line = values.begin(); line != values.end(); line += width)
        std::rotate(line, line + 1, line + width);
    CHECK(y.template to_vector<T>() == values);
    CHECK_THAT(turn.source(cpu.device()), Contains("zip_low") && !Contains("strided"));
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEST_CASE("a gang fills a register across barriers and keeps shared values single") {
    FOR_EACH_INSTRUCTION_SET();
    const WatchedCpu cpu;
    int lanes = 0;
    const Kernel mirror{"mirror", {.group = {64}}, [&](const InOut<float>& x, const In<float>& w) {
                            lanes = subgroup_size();
                            const Shared<float> tile(64);
                            tile[local_id()] = x[global_id()] * sqrt(w[group_id()]);
                            barrier();
                            x[global_id()] = tile[63 - local_id()];
                        }};
    const auto source = mirror.source(cpu.device());
    CHECK(lanes >= 4);
    CHECK(lanes <= (instruction_set == "baseline" ? 4 : instruction_set == "avx2" ? 8 : 16));
    CHECK_THAT(source, Contains(message("// {} of the group's 64 threads", lanes)) &&
                           Contains(message("store_float_x{}(&shared", lanes)) &&
                           Contains("sqrt_float(in2["));
}

TEST_CASE("halves, masks and atomics are right in whole gangs with 64-bit indices") {
    FOR_EACH_INSTRUCTION_SET();
    const WatchedCpu cpu;
    const Kernel mark{"mark",
                      {.group = {16}},
                      [](const InOut<half>& x, const InOut<int>& count, const Int& vast) {
                          const auto i = global_id();
                          const auto number = cast<int>(i + vast);
                          when(number % 3 == 0, [&] {
                              x[i] += cast<float>(number) + 0.25;
                              atomic_add(count[vast >> 32], 1);
                          });
                      }};
    const auto x = full({48}, 0.25, f16, cpu.device());
    const auto count = zeros({2}, i32, cpu.device());
    mark.over(48)(x, count, (Index{1} << 32) + 1);
    std::vector expected(48, 0.25F);
    for (int i = 2; i < 48; i += 3) expected[i] = static_cast<float>(i) + 1.5F;
    CHECK(x.astype(f32).to_vector<float>() == expected);
    CHECK(count.to_vector<int>() == std::vector{0, 16});
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEST_CASE("gangs that skip a barrier neither hang nor run what follows it") {
    const WatchedCpu cpu;
    const Kernel leave{"leave", {.group = {64}}, [](const In<int>& x, const Out<int>& y) {
                           const auto i = global_id();
                           when(i < x.size(), [&] {
                               const auto value = x[i];
                               barrier();
                               y[i] = value;
                           });
                       }};
    const auto y = zeros({128}, i32, cpu.device());
    leave.over(128)(full({83}, 7, i32, cpu.device()), y);
    std::vector expected(83, 7);
    expected.resize(128);
    CHECK(y.to_vector<int>() == expected);
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEST_CASE("one thread's lines are multiplied and added in registers") {
#ifdef __x86_64__
    SKIP_UNLESS(__builtin_cpu_supports("avx2"), "the processor has no AVX2");
    const ScopedVariable ceiling("QUERN_SIMD", "avx2");
    const Setting setting(R"(cc "$@" && cp "$output" "${0%/*}/library" && cd "${0%/*}" &&
                             objdump -d library > listing)");
    const auto cpu = setting.open();
    static constexpr int rows = 6;
    const Kernel block{
        "block", {.group = {1}}, [](const In<float>& a, const In<float>& b, const Out<float>& c) {
            std::vector<Var<Line<float>>> sums(rows, splat<float>(0, 16));
            loop(a.size() / rows, [&](const Int& k) {
                for (int i = 0; i < rows; ++i) sums[i] += a[k * rows + i] * b.line(k * 16, 16);
            });
            for (int i = 0; i < rows; ++i) c.line(i * 16, 16) = sums[i];
        }};
    const auto c = zeros({rows, 16}, f32, cpu.device());
    block.in_groups(1)(full({5, rows}, 2, f32, cpu.device()), full({5, 16}, 3, f32, cpu.device()),
                       c);
    CHECK(c.to_vector<float>() == std::vector<float>(c.size(), 30));

    std::ifstream listing(setting.folder / "listing");
    int in_registers = 0;
    for (std::string line; std::getline(listing, line);)
        if (line.find("vfmadd") != std::string::npos) {
            CHECK_THAT(line, Contains("ps ") && Contains("%ymm") && !Contains("(%r"));
            ++in_registers;
        }
    CHECK(in_registers >= 2 * rows);
#else
    SKIP_UNLESS(false, "it reads x86 instructions");
#endif
}

TEST_CASE("compiled groups run on several threads at once") {
    const WatchedCpu cpu({.threads = 3});
    // Each group waits for all to arrive, and gives up after some seconds.
    const Kernel meet{"meet", {.group = {1}}, [](const InOut<int>& arrived, const Out<int>& seen) {
                          atomic_add(arrived[0], 1);
                          loop(1'000'000'000, [&](const Int&) {
                              when(atomic_or(arrived[0], 0) == 3, [] { break_loop(); });
                          });
                          seen[group_id()] = atomic_or(arrived[0], 0);
                      }};
    const auto seen = zeros({3}, i32, cpu.device());
    meet.in_groups(3)(zeros({1}, i32, cpu.device()), seen);
    CHECK(seen.to_vector<int>() == std::vector{3, 3, 3});
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEST_CASE("compiled groups each run once on any number of threads") {
    const WatchedCpu cpu({.threads = GENERATE(1, 2, 5)});
    const Kernel count{"count", {.group = {8, 2}}, [](const InOut<int, 3>& visits) {
                           const auto x = global_id(0);
                           const auto y = global_id(1);
                           when(x < visits.extent(2) && y < visits.extent(1),
                                [&] { atomic_add(visits(global_id(2), y, x), 1); });
                       }};
    const auto visits = zeros({7, 211, 333}, i32, cpu.device());
    count.over(333, 211, 7)(visits);
    count.over(333, 0, 7)(visits);
    CHECK(std::ranges::count(visits.to_vector<int>(), 1) == visits.size());
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEMPLATE_TEST_CASE("rsqrt is estimated only on request", "", float, double) {
    using T = TestType;
    FOR_EACH_INSTRUCTION_SET();
    const WatchedCpu cpu;
    std::vector<T> values(5000);
    for (int i = 0; auto& value : values) value = static_cast<T>(std::pow(1.0271, i++ - 2500));
    const auto worst_error = [&](bool fast_math) {
        const Kernel invert{"invert", {.fast_math = fast_math}, [](const InOut<T>& x) {
                                const auto i = global_id();
                                when(i < x.size(), [&] { x[i] = rsqrt(x[i]); });
                            }};
        const auto x = Tensor::from(values, {std::ssize(values)}, cpu.device());
        invert.over(x.size())(x);
        T worst = 0;
        for (const T* result = x.template data<T>(); const T value : values) {
            const T expected = 1 / std::sqrt(value);
            const T error = std::abs(*result++ - expected) / expected;
            if (!(error <= worst)) worst = std::isnan(error) ? 1 : error;
        }
        return worst / std::numeric_limits<T>::epsilon();
    };
    CHECK(worst_error(false) == 0);
    CHECK(worst_error(true) <= 4);
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEST_CASE("exp and erf and tanh in f32 are within 1.5 units in the last place") {
    FOR_EACH_INSTRUCTION_SET();
    const WatchedCpu cpu;
    const Kernel apply{"apply", [](const In<float>& x, const Out<float, 2>& y) {
                           const auto i = global_id();
                           when(i < x.size(), [&] {
                               y(0, i) = exp(x[i]);
                               y(1, i) = erf(x[i]);
                               y(2, i) = tanh(x[i]);
                           });
                       }};
    // The sample runs through all bit patterns, and so through subnormal numbers and NaN.
    const std::uint64_t step = std::getenv("QUERN_TEST_FULL") ? 257 : 4099;
    constexpr float infinity = std::numeric_limits<float>::infinity();
    std::array<double, 3> worst{};
    std::vector<float> values{0.0F, -0.0F, infinity, -infinity, 88.72283F, 88.72284F, -103.9F};
    for (std::uint64_t bits = 0; bits < 1ULL << 32U; values.clear()) {
        for (; bits < 1ULL << 32U && values.size() < 1U << 20U; bits += step)
            values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
        const auto count = std::ssize(values);
        const auto y = Tensor::empty({3, count}, f32, cpu.device());
        apply.over(count)(Tensor::from(values, {count}, cpu.device()), y);
        for (const float* result = y.data<float>(); const double x : values) {
            for (Index k = 0; const double exact : {std::exp(x), std::erf(x), std::tanh(x)}) {
                worst[k] = std::max(worst[k], units_off(result[k * count], exact));
                ++k;
            }
            ++result;
        }
    }
    CHECK(worst[0] <= 1.5);
    CHECK(worst[1] <= 1.5);
    CHECK(worst[2] <= 1.5);
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEST_CASE("a function gives the same bits in every thread with or without a vector form") {
    const WatchedCpu cpu;
    const Kernel apply{"apply", [](const InOut<float>& x) {
                           const auto i = global_id();
                           when(i < x.size(), [&] { x[i] = tanh(erf(sin(x[i]) - tgamma(x[i]))); });
                       }};
    const auto x = full({1024 + 83}, 0.7, f32, cpu.device());
    apply.over(x.size())(x);
    const auto values = x.to_vector<float>();
    CHECK(values[0] == Approx(std::tanh(std::erf(std::sin(0.7) - std::tgamma(0.7)))));
    CHECK(std::ranges::count(values, values[0]) == x.size());
#if defined(__x86_64__) && defined(__GLIBC__)
    CHECK_THAT(apply.source(cpu.device()), Contains("v_sinf(x)") && Contains("tgamma_float(x[k])"));
#endif
}

TEST_CASE("a kernel with fast maths leaves subnormal numbers alone in itself and in the host") {
    const WatchedCpu cpu;
    const Kernel halve{"halve", {.group = {16}, .fast_math = true}, [](const InOut<float>& x) {
                           x[global_id()] *= 0.5F;
                       }};
    const auto x = full({16}, std::numeric_limits<float>::min(), f32, cpu.device());
    halve.over(16)(x);
    const volatile float small = x.data<float>()[15];
    CHECK(std::bit_cast<std::uint32_t>(small / 2) == 1U << 21U);
    CHECK_THAT(cpu.warnings(), Equals(""));
}

TEST_CASE("an output too large for the caches is whole at any alignment") {
    const WatchedCpu cpu;
    const Kernel count_up{"count_up", [](const Out<std::int32_t>& y) {
                              const auto i = global_id();
                              when(i < y.size(), [&] { y[i] = cast<std::int32_t>(i); });
                          }};
    constexpr Index count = (1 << 23) + 37;
    const auto room = Tensor::empty({count + 1}, i32, cpu.device());
    for (const Index offset : {0, 1}) {
        const auto y = room.slice(0, offset, offset + count);
        count_up.over(count)(y);
        const auto* const values = y.data<const std::int32_t>();
        Index right = 0;
        while (right < count && values[right] == right) ++right;
        CHECK(right == count);
    }
#ifdef __x86_64__
    CHECK_THAT(count_up.source(cpu.device()), Contains("movntps") && Contains("sfence"));
#endif
    CHECK_THAT(cpu.warnings(), Equals(""));
}

} // namespace quern::kernel::testing
