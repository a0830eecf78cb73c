#include "core/kernel/language/language.hpp"

#include <cfloat>

namespace quern::kernel::testing {
namespace {

/// The value of a float with this many bits of exponent, from IEEE 754's definition.
float decoded(unsigned bits, int exponent_bits) {
    const int digits = 15 - exponent_bits;
    const int exponent = static_cast<int>((bits & 0x7fffU) >> digits);
    const auto fraction = static_cast<float>(bits & ((1U << digits) - 1));
    const int bias = (1 << (exponent_bits - 1)) - 1;
    const float size = exponent == 2 * bias + 1
                           ? (fraction == 0 ? INFINITY : NAN)
                           : std::ldexp(fraction + (exponent > 0 ? std::ldexp(1.0F, digits) : 0),
                                        std::max(exponent, 1) - bias - digits);
    return bits & 0x8000U ? -size : size;
}

template <class From, class To>
const Kernel copy_lines{"copy", [](const In<Line<From>>& x, const Out<Line<To>>& y) {
                            when(global_id() < x.size(), [&] { y[global_id()] = x[global_id()]; });
                        }};

} // namespace

TEMPLATE_TEST_CASE("16-bit floats load exactly and round to nearest even", "", half, bfloat) {
    ON_EVERY_DEVICE();
    constexpr bool is_half = std::is_same_v<TestType, half>;
    const auto dtype = is_half ? f16 : bf16;
    const auto value_of = [](unsigned bits) { return decoded(bits, is_half ? 5 : 8); };
    const auto all = counting<std::uint16_t>(65536);
    const auto wide = Tensor::empty({65536}, f32, device);
    copy_lines<TestType, float>.over(65536)(Tensor::from_host(all.data(), {65536}, dtype, device),
                                            wide);
    int wrong = 0;
    for (unsigned bits = 0; const float value : wide.to_vector<float>()) {
        const float expected = value_of(bits++);
        wrong += std::isnan(expected)
                     ? !std::isnan(value)
                     : value != expected || std::signbit(value) != std::signbit(expected);
    }
    CHECK(wrong == 0);

    std::vector<float> probes{-1e-42F, INFINITY, -FLT_MAX, NAN};
    std::vector<unsigned> expected{0x8000, is_half ? 0x7c00U : 0x7f80U, is_half ? 0xfc00U : 0xff80U,
                                   0};
    for (unsigned bits = 0; std::isfinite(value_of(bits + 1)); ++bits) {
        const float middle = value_of(bits) / 2 + value_of(bits + 1) / 2;
        probes.insert(probes.end(),
                      {std::nextafter(middle, 0.0F), middle, std::nextafter(middle, INFINITY)});
        expected.insert(expected.end(), {bits, bits + bits % 2, bits + 1});
    }
    const auto narrow = Tensor::empty({std::ssize(probes)}, dtype, device);
    copy_lines<float, TestType>.over(narrow.size())(on(device, probes), narrow);
    const auto on_host = narrow.to_device("cpu");
    const auto* stored = static_cast<const std::uint16_t*>(on_host.bytes());
    CHECK(std::isnan(value_of(stored[3])));
    expected[3] = stored[3];
    CHECK(std::ranges::mismatch(expected, std::span(stored, expected.size())).in1 -
              expected.begin() ==
          std::ssize(expected));
}

TEST_CASE("lines cover any length at any offset and touch nothing beside it") {
    ON_EVERY_DEVICE();
    const Kernel twice{"twice", [](const In<Line<float>>& x, const InOut<Line<float>>& y,
                                   const Out<Line<bool>>& is_large) {
                           const auto i = global_id();
                           when(i < x.size(), [&] {
                               y[i] += 2 * x[i];
                               is_large[i] = x[i] > 2;
                           });
                       }};
    for (const Index begin : {0, 16, 1})
        for (const Index count : {0, 1, 3, 16, 1031}) {
            CAPTURE(begin, count);
            const auto x =
                on(device, counting<float>(begin + count)).slice(0, begin, begin + count);
            const auto y = ones({1100}, f32, device);
            const auto flags = ones({1100}, boolean, device);
            twice.over(count)(x, y.slice(0, 0, count), flags.slice(0, 0, count));
            std::vector<float> expected(1100, 1);
            std::vector<int> expected_flags(1100, 1);
            for (Index i = 0; i < count; ++i) {
                expected[i] += 2 * static_cast<float>(begin + i);
                expected_flags[i] = begin + i > 2;
            }
            CHECK(y.to_vector<float>() == expected);
            CHECK(flags.to_vector<int>() == expected_flags);
        }
}

TEST_CASE("a kernel that looks across lanes sees no padding") {
    ON_EVERY_DEVICE();
    using Z = std::complex<float>;
    const Kernel total{"total", {.group = {1}}, [](const In<Line<Z>>& x, const Out<Z>& y) {
                           Var<Line<Z>> sums;
                           loop(x.size(), [&](const Int& i) { sums += x[i] + 1; });
                           y[0] = sum(sums);
                       }};
    for (const int count : {8, 7}) {
        const auto y = zeros({}, c64, device);
        total.in_groups(1)(full({count}, {1, 3}, c64, device), y);
        CHECK(y.item<Z>() == Z(2, 3) * static_cast<float>(count));
    }
}

TEST_CASE("a line of a fixed width works on a buffer that is not aligned for it") {
    ON_EVERY_DEVICE();
    const Kernel reverse{"reverse", {.group = {2}}, [](const In<int>& x, const Out<int>& y) {
                             const auto four = x.line(4 * local_id(), 4);
                             y.line(4 * local_id(), 4) =
                                 make_line<int>({four[3], four[2], four[1], four[0]});
                         }};
    for (const int begin : {0, 1}) {
        const auto y = zeros({9}, i32, device).slice(0, begin, begin + 8);
        reverse.in_groups(1)(on(device, counting(9, -begin)).slice(0, begin, begin + 8), y);
        CHECK(y.to_vector<int>() == std::vector{3, 2, 1, 0, 7, 6, 5, 4});
    }
}

TEST_CASE("views follow any strides") {
    ON_EVERY_DEVICE();
    const Kernel add{"add", [](const In<int, 2>& a, const In<int, 2>& b, const Out<int, 2>& c) {
                         const auto column = global_id(0);
                         const auto row = global_id(1);
                         when(row < c.extent(0) && column < c.extent(1),
                              [&] { c(row, column) = a(row, column) + 100 * b(row, column); });
                     }};
    const auto numbers = on(device, counting<int>(12));
    const auto c = zeros({3, 2}, i32, device);
    add.over(3, 2)(numbers.as_strided({2, 3}, {-6, -2}, 11), numbers.as_strided({2, 3}, {0, 1}, 1),
                   c.transpose());
    CHECK(c.to_vector<int>() == std::vector{111, 105, 209, 203, 307, 301});
}

TEST_CASE("atomics lose no update") {
    ON_EVERY_DEVICE();
    const Kernel tally{"tally",
                       {.group = {64}},
                       [](const InOut<int>& small, const InOut<std::uint64_t>& large,
                          const InOut<float>& single, const InOut<double>& twice) {
                           const auto i = cast<int>(global_id());
                           const Shared<float> group_total(1);
                           when(local_id() == 0, [&] { group_total[0] = 0; });
                           barrier();
                           atomic_add(group_total[0], 0.5);
                           barrier();
                           when(local_id() == 0, [&] { atomic_add(single[0], group_total[0]); });
                           atomic_add(twice[0], cast<double>(i));
                           atomic_min(small[0], 500 - i);
                           atomic_max(small[1], i);
                           atomic_add(small[2],
                                      cast<int>(atomic_compare_exchange(small[3], 0, 9) == 0));
                           atomic_add(small[4], atomic_exchange(small[5], 1));
                           atomic_or(large[0], std::uint64_t{1} << cast<std::uint64_t>(i % 40));
                           atomic_add(large[1], std::uint64_t{1} << 33U);
                       }};
    const std::array results{zeros({6}, i32, device), zeros({2}, u64, device),
                             zeros({}, f32, device), zeros({}, f64, device)};
    tally.over(6400)(results[0], results[1], results[2], results[3]);
    CHECK(results[0].to_vector<int>() == std::vector{500 - 6399, 6399, 1, 9, 6399, 1});
    CHECK(results[1].to_vector<Index>() == std::vector{(Index{1} << 40) - 1, Index{6400} << 33});
    CHECK(results[2].item<float>() == 3200);
    CHECK(results[3].item<double>() == 3200 * 6399);
}

} // namespace quern::kernel::testing
