#include "support/kernel_device.hpp"

#include <quern/float16.hpp>
#include <quern/kernel.hpp>

#include <numeric>

namespace quern::kernel {
namespace {

/// Small integers, so that every type holds them and every order of summation agrees.
std::vector<double> integers(int count, int seed) {
    std::vector<double> values(count);
    for (int i = 0; i < count; ++i) values[i] = (i * i % 101 * seed + i / 7) % 11 - 5;
    return values;
}

/// Each subgroup of a group multiplies its own pair of matrices, in each pair of orders.
template <class T> void check_products(const Device& device, DType dtype, Index threads) {
    using Value = std::conditional_t<std::is_same_v<T, double>, double, float>;
    constexpr int stride = 24;
    constexpr int area = matrix_size * stride;
    constexpr int most = 4;
    int subgroups = 0;
    const Kernel multiply{
        "multiply", {.group = {threads}}, [&](const In<T>& in, const Out<Value>& out) {
            subgroups = std::min(most, group_size() / subgroup_size());
            const Shared<T> factors((most + 1) * area);
            const Shared<Value> sums(Index{most} * area);
            loop({local_id() * 8, in.size(), threads * 8},
                 [&](const Int& i) { begin_copy(factors.line(i, 8), in, i); });
            loop({local_id(), sums.size(), threads},
                 [&](const Int& i) { sums[i] = cast<Value>(i); });
            await_copies();
            barrier();

            const auto own = local_id() / subgroup_size();
            when(own < most, [&] {
                LeftFactor<T> a;
                RightFactor<T> b;
                Accumulator<Value> sum;
                sum.load(sums, own * area + 1, stride);
                for (const auto order : {Order::row_major, Order::column_major}) {
                    a.load(factors, own * area, stride, order);
                    b.load(factors, (own + 1) * area + 8, stride);
                    sum.add_product(a, b);
                    b.load(factors, (own + 1) * area, stride, Order::column_major);
                    sum.add_product(a, b);
                }
                a.fill(-2);
                sum.add_product(a, b);
                sum.store(sums, own * area + 1, stride);
            });
            barrier();
            loop({local_id(), out.size(), threads}, [&](const Int& i) { out[i] = sums[i]; });
        }};
    const auto values = integers((most + 1) * area, 3);
    const auto result = Tensor::empty({Index{most} * area}, dtype_of<Value>, device);
    multiply.in_groups(1)(Tensor::from(values, {std::ssize(values)}, device).astype(dtype), result);

    std::vector<double> expected(result.size());
    std::iota(expected.begin(), expected.end(), 0);
    for (int own = 0; own < subgroups; ++own) {
        const auto at = [&](int which, int i, int j) {
            return values[(own + which) * area + i * stride + j];
        };
        for (int i = 0; i < matrix_size; ++i)
            for (int j = 0; j < matrix_size; ++j)
                for (int k = 0; k < matrix_size; ++k)
                    expected[own * area + 1 + i * stride + j] +=
                        (at(0, i, k) + at(0, k, i)) * (at(1, k, j + 8) + at(1, j, k)) -
                        2 * at(1, j, k);
    }
    CAPTURE(dtype, threads);
    CHECK(result.template to_vector<double>() == expected);
}

} // namespace

TEST_CASE("cooperative matrices give the plain product") {
    ON_EVERY_DEVICE();
    check_products<half>(device, f16, 64);
    check_products<bfloat>(device, bf16, 32);
    check_products<float>(device, f32, 64);
    check_products<double>(device, f64, 6);
}

TEST_CASE("an accumulator is filled and stored by columns and visited once") {
    ON_EVERY_DEVICE();
    const Kernel visit{
        "visit", {.group = {32}}, [](const InOut<float, 2>& out) {
            const Shared<half> tile(256);
            const auto is_first = local_id() < subgroup_size();
            loop({local_id(), 256, 32}, [&](const Int& i) { tile[i] = cast<float>(i); });
            barrier();
            Accumulator sum;
            sum.load(tile, 0, 16);
            barrier();
            when(is_first, [&] { sum.store(tile, 0, 16, Order::column_major); });
            barrier();
            sum.fill(0.5);
            when(is_first, [&] {
                sum.for_each_pair([&](const Int& i, const Int& j, const Line<float>& pair) {
                    for (const int lane : {0, 1})
                        out(i, j + lane) += pair[lane] + tile[i * 16 + j + lane];
                });
            });
        }};
    const auto out = zeros({16, 16}, f32, device);
    visit.in_groups(1)(out);
    std::vector<double> expected(256);
    for (int i = 0; i < 256; ++i) expected[i] = (i % 16 * 16 + (i >> 4)) + 0.5;
    CHECK(out.to_vector<double>() == expected);
}

TEST_CASE("copies arrive batch by batch in more than 48 KiB of shared memory") {
    ON_EVERY_DEVICE();
    constexpr Index row = 4096;
    const bool is_roomy = device.info().limits.shared_memory_bytes >= (64U << 10U);
    const Index rows = is_roomy ? 4 : 2;
    const Kernel reverse{
        "reverse", {.group = {64}}, [&](const In<float, 2>& in, const Out<float, 2>& out) {
            const Shared<float> tile(rows * row);
            const auto fetch = [&](Index r) {
                loop({local_id() * 4, row, 256},
                     [&](const Int& i) { begin_copy(tile.line(r * row + i, 4), in, {r, i}); });
            };
            fetch(0);
            await_copies(1);
            for (Index r = 0; r < rows; ++r) {
                if (r + 1 < rows) fetch(r + 1);
                await_copies(1);
                barrier();
                loop({local_id(), row, 64},
                     [&](const Int& i) { out[r](i) = tile[(r + 1) * row - 1 - i]; });
            }
        }};
    auto values = integers(static_cast<int>(rows * row), 4);
    const auto out = Tensor::empty({rows, row}, f32, device);
    reverse.in_groups(1)(Tensor::from(values, {rows, row}, device).astype(f32), out);
    for (auto first = values.begin(); first != values.end(); first += row)
        std::reverse(first, first + row);
    CHECK(out.to_vector<double>() == values);
}

TEST_CASE("the host rounds to the nearest f16 and bf16 and a tie to the even one") {
    for (const auto dtype : {f16, bf16}) {
        const auto infinity = to_float16(HUGE_VAL, dtype);
        CHECK(infinity == (dtype == f16 ? 0x7c00 : 0x7f80));
        int wrong = 0;
        for (std::uint16_t bits = 0; bits + 1 < infinity; ++bits) {
            const double value = from_float16(bits, dtype);
            const double middle = (value + from_float16(bits + 1, dtype)) / 2;
            wrong += to_float16(-value, dtype) != (bits | 0x8000) ||
                     to_float16(middle, dtype) != bits + bits % 2 ||
                     to_float16(std::nextafter(middle, 0), dtype) != bits ||
                     to_float16(std::nextafter(middle, HUGE_VAL), dtype) != bits + 1;
        }
        CHECK(wrong == 0);
        CHECK(std::isnan(from_float16(to_float16(std::nan(""), dtype), dtype)));
    }
    const auto rounded = Tensor::from<double>({65519, 65520, 0x1p-24, 1e-9, -1.0 / 3}, {5});
    CHECK(rounded.astype(f16).to_vector<double>() ==
          std::vector<double>{65504, HUGE_VAL, 0x1p-24, 0, -0x1.554p-2});
}

} // namespace quern::kernel
