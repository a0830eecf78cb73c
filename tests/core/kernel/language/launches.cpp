#include "core/kernel/language/language.hpp"
#include "support/temporary_folder.hpp"

#include <locale>
#include <thread>

namespace quern::kernel::testing {
namespace {

const Kernel scale{"scale", [](const InOut<float>& x, const Expr<float>& factor) {
                       when(global_id() < x.size(), [&] { x[global_id()] *= factor + 0.25; });
                   }};

} // namespace

TEST_CASE("a grid may have more than 65535 groups on each axis") {
    ON_EVERY_DEVICE();
    const Kernel mark{"mark", {.group = {1}}, [](const InOut<int>& x) {
                          const auto i =
                              (group_id(2) * group_count(1) + group_id(1)) * group_count(0) +
                              group_id(0);
                          x[i] += cast<int>(i);
                      }};
    for (const auto& [x, y, z] :
         {Extents{70'000, 1, 2}, Extents{2, 70'000, 1}, Extents{1, 2, 70'000}}) {
        const auto marks = zeros({140'000}, i32, device);
        mark.in_groups(x, y, z)(marks);
        mark.in_groups(x, 0, z)(marks);
        CHECK((marks.to_vector<int>() == counting<int>(140'000)));
    }
}

TEST_CASE("indices reach past 2^31 elements") {
    ON_EVERY_DEVICE();
    constexpr Index count = (Index{1} << 31) + 77;
    if (device_name == "checked" || device_name == "stand-in") {
        // These two fill or shadow all memory, so they get a vast index with no buffer behind it.
        const auto y = zeros({}, i64, device);
        const Kernel wide{"wide", {.group = {1}}, [](const Out<Index>& out, const Int& n) {
                              out[0] = cast<Index>(n + n / 2);
                          }};
        wide.over(1)(y, count);
        CHECK(y.item<Index>() == count + count / 2);
        return;
    }
    const auto x = Tensor::empty({count}, u8, device);
    const Kernel last{"last", {.group = {64}}, [](const Out<std::uint8_t>& out) {
                          const auto i = out.size() - 1 - global_id();
                          out[i] = cast<std::uint8_t>(i % 251);
                      }};
    last.over(128)(x);
    for (Index i = count - 128; const int value : x.slice(0, count - 128, count).to_vector<int>())
        CHECK(value == i++ % 251);
}

TEST_CASE("a grid may have more than 2^31 threads") {
    const KernelDevice cpu("compiled");
    const auto y = zeros({}, i64, cpu.device());
    constexpr Index count = (Index{1} << 31) + 5000;
    const Kernel far{"far", [](const InOut<Index>& out, const Expr<Index>& n) {
                         const auto i = cast<Index>(global_id());
                         when(i == n - 1, [&] { out[0] += i; });
                     }};
    far.over(count)(y, count);
    CHECK(y.item<Index>() == count - 1);
}

TEST_CASE("numbers of every kind reach a kernel") {
    ON_EVERY_DEVICE();
    using Z = std::complex<float>;
    const Kernel echo{"echo",
                      {.group = {1}},
                      [](const Out<double>& out, const Expr<bool>& a, const Expr<std::int8_t>& b,
                         const Expr<std::uint16_t>& c, const Expr<std::uint64_t>& d,
                         const Expr<double>& e, const Expr<Z>& f, const Int& g) {
                          const auto wide = [](const auto& x) { return cast<double>(x); };
                          for (int i = 0; const auto& value : {wide(a), wide(b), wide(c), wide(d),
                                                               e, wide(imag(f)), wide(g)})
                              out[i++] = value;
                      }};
    const auto out = zeros({7}, f64, device);
    echo.over(1)(out, true, -3, 65535, std::uint64_t{1} << 63U, 0.1, Z(1, 2.5), -9);
    CHECK(out.to_vector<double>() == std::vector<double>{1, -3, 65535, 0x1p63, 0.1, 2.5, -9});
}

TEST_CASE("threads share a kernel's first launch and queues keep their order") {
    ON_EVERY_DEVICE();
    std::array<float, 8> results{};
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (float& result : results)
        threads.emplace_back([&] {
            const auto x = ones({300}, f32, device);
            scale.over(300).on(device.create_queue())(x, 1.75);
            scale.over(300)(x, 2.75);
            result = x.to_vector<float>().back();
        });
    threads.clear();
    CHECK(std::ranges::count(results, 6.0F) == 8);
}

TEST_CASE("a size or a number is no reason to trace or compile again") {
    const quern::testing::TemporaryFolder folder;
    const auto cpu =
        Runtime({.kernel_mode = KernelMode::interpreted, .kernel_dump_directory = folder.path()})
            .host();
    int traces = 0;
    for (int made = 0; made < 2; ++made) {
        const Kernel fill{"fill \"*/ #", [&](const Out<int>& x, const Expr<int>& value) {
                              ++traces;
                              when(global_id() < x.size(), [&] { x[global_id()] = value; });
                          }};
        for (const int count : {5, 3000}) {
            const auto x = zeros({count}, i32, cpu);
            fill.over(count)(x, count);
            CHECK(x.to_vector<int>() == std::vector(count, count));
        }
    }
    CHECK(traces == 2);
    const std::vector files(begin(std::filesystem::directory_iterator(folder.path())), {});
    REQUIRE(files.size() == 1);
    CHECK_THAT(files[0].path().filename().string(), Catch::StartsWith("fill_____"));
}

TEST_CASE("the source is the same in a locale with a decimal comma and holds no double") {
    ON_EVERY_DEVICE();
    struct Comma : std::numpunct<char> {
        char do_decimal_point() const override { return ','; }
        std::string do_grouping() const override { return "\1"; }
    };
    const auto plain = scale.source(device);
    const auto previous = std::locale::global({std::locale(), new Comma});
    const auto localised = scale.source(device);
    std::locale::global(previous);
    CHECK(localised == plain);
    CHECK_THAT(plain, Contains("0.25") && !Contains("double") && !Contains("f64"));
}

} // namespace quern::kernel::testing
