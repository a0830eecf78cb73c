#include "core/kernel/language/language.hpp"

#include <bit>

// Outside quern::kernel, whose functions would hide those of std.
namespace {

/// Each function, on traced values or on the C library's long doubles.
template <class X> std::vector<X> elementary_functions(const X& x) {
    using namespace std;
    const X two = x + 2;
    return {sqrt(x),
            cbrt(x),
            exp(x),
            exp2(x),
            expm1(x),
            log(x),
            log2(x),
            log10(x),
            log1p(x),
            logb(x),
            sin(x),
            cos(x),
            tan(x),
            asin(x),
            acos(x),
            atan(x),
            sinh(x),
            cosh(x),
            tanh(x),
            asinh(x),
            acosh(two),
            atanh(x),
            erf(x),
            erfc(x),
            tgamma(two),
            lgamma(x + 5),
            floor(x * 8),
            ceil(x * 8),
            trunc(x * -8),
            round(x * 4),
            rint(x * 4),
            fabs(-x),
            pow(two, x),
            atan2(x, -two),
            hypot(x, two),
            fmod(two, x),
            remainder(two, x),
            copysign(two, -x),
            fdim(two, x),
            fmin(x, two),
            fmax(x, two),
            fma(x, x, two)};
}

template <class X> std::vector<X> complex_formulas(const X& z) {
    using namespace std;
    const complex w(0.5, -2.0);
    return {z * w, w / z, z / 4.0, 1.0 - z, conj(z), sqrt(z), log(z), X(abs(z)), exp(z / abs(z))};
}

// NOLINTNEXTLINE(bugprone-exception-escape): assigning a Var records a step, which may throw
template <class X> struct Vector {
    X x, y;
    X dot(const Vector& other) const { return x * other.x + y * other.y; }
};

} // namespace

namespace quern::kernel::testing {

TEMPLATE_TEST_CASE("the maths library agrees with C's", "", float, double) {
    ON_EVERY_DEVICE();
    const std::vector<TestType> values{0.125, 0.375, 0.625, 0.8125, 0.96875};
    const auto width = std::ssize(elementary_functions(0.5L));
    const auto results =
        rows_of<TestType>(device, values, width, elementary_functions<Expr<TestType>>);
    for (std::size_t at = 0; const auto value : values)
        for (const auto expected : elementary_functions<long double>(value)) {
            CAPTURE(value, at % width);
            // 16 units is the most that OpenCL allows any of them.
            CHECK(std::abs(results[at++] - expected) <=
                  16 * std::numeric_limits<TestType>::epsilon() * std::abs(expected));
        }
}

TEMPLATE_TEST_CASE("numbers are taken apart and scaled exactly as in C", "", float, double) {
    ON_EVERY_DEVICE();
    using T = TestType;
    using Limits = std::numeric_limits<T>;
    const std::vector<T> values{0,
                                -5.75,
                                1 + Limits::epsilon(),
                                Limits::max(),
                                Limits::min(),
                                3 * Limits::denorm_min(),
                                -Limits::infinity()};
    const std::vector exponents{3,
                                -1,
                                Limits::min_exponent - Limits::digits - 1,
                                2 * Limits::max_exponent,
                                -2 * Limits::max_exponent - 9,
                                INT32_MAX,
                                INT32_MIN};
    const auto results = rows_of<T>(device, values, 11, [&](const Expr<T>& x) {
        const auto [mantissa, exponent] = frexp(x);
        const auto [fraction, whole] = modf(x);
        std::vector<Expr<T>> row{mantissa, cast<T>(exponent), fraction, whole};
        for (const int n : exponents) row.push_back(ldexp(x, n));
        return row;
    });
    std::vector<T> expected;
    for (const auto x : values) {
        int exponent = 0;
        T whole = 0;
        const T mantissa = std::frexp(x, &exponent);
        const T fraction = std::modf(x, &whole);
        expected.insert(expected.end(),
                        {mantissa, std::isinf(x) ? 0 : T(exponent), fraction, whole});
        for (const int n : exponents) expected.push_back(std::ldexp(x, n));
    }
    CHECK(results == expected);
}

TEST_CASE("variables swap, rotate and count like plain ones") {
    ON_EVERY_DEVICE();
    const auto results = rows_of<int>(device, std::vector{4}, 6, [](const Expr<int>& turns) {
        std::array<Var<int>, 3> ring{1, 2, 3};
        Var<int> count;
        loop(turns, [&](const Int&) {
            std::rotate(ring.begin(), ring.begin() + 1, ring.end());
            ++count;
        });
        std::swap(ring[0], ring[1]);
        const auto before = count--;
        const Expr<int> replaced = std::exchange(ring[2], 7);
        return std::vector<Expr<int>>{ring[0], ring[1], ring[2], replaced, before, count};
    });
    CHECK(results == std::vector{3, 2, 7, 1, 4, 3});
}

TEMPLATE_TEST_CASE("integers wrap and no division or shift traps", "", std::int8_t, std::int32_t,
                   std::int64_t) {
    ON_EVERY_DEVICE();
    using T = TestType;
    constexpr T least = std::numeric_limits<T>::min();
    constexpr T most = std::numeric_limits<T>::max();
    const auto results =
        rows_of<T>(device, std::vector<T>{0, -1, 7, least}, 6, [=](const Expr<T>& x) {
            return std::vector<Expr<T>>{least / x, -20 % x, most - x, -x, 1 << (x | 64), x >> 1};
        });
    CHECK(results == std::vector<T>{0,
                                    0,
                                    most,
                                    0,
                                    1,
                                    0,
                                    least,
                                    0,
                                    least,
                                    1,
                                    least,
                                    -1,
                                    least / 7,
                                    -6,
                                    most - 7,
                                    -7,
                                    static_cast<T>(128),
                                    3,
                                    1,
                                    -20,
                                    -1,
                                    least,
                                    1,
                                    least / 2});
}

TEST_CASE("casts to integers saturate and bits can be counted") {
    ON_EVERY_DEVICE();
    const auto results = rows_of<std::int64_t>(
        device, std::vector{NAN, 1e30F, -1e30F, -2.75F}, 6, [](const auto& x) {
            const auto bits = bit_cast<std::uint32_t>(select(isnan(x), 0, x));
            const auto wide = [](const auto& value) { return cast<std::int64_t>(value); };
            return std::vector{wide(x),
                               wide(cast<std::uint8_t>(x)),
                               wide(cast<bool>(x)),
                               wide(popcount(bits)),
                               wide(leading_zeros(bits)),
                               wide(trailing_zeros(bits))};
        });
    const auto huge = std::popcount(std::bit_cast<std::uint32_t>(1e30F));
    CHECK(results == std::vector<std::int64_t>{0, 0,    1,  0, 32,        32, INT64_MAX, 255,
                                               1, huge, 1,  1, INT64_MIN, 0,  1,         huge + 1,
                                               0, 1,    -2, 0, 1,         4,  0,         20});
}

TEST_CASE("complex arithmetic agrees with the standard library's") {
    ON_EVERY_DEVICE();
    using Z = std::complex<double>;
    const std::vector<Z> values{{3, 4}, {-1, -1e-3}, {1e200, -2e200}, {-3e-200, 1e-200}};
    const auto results = rows_of<Z>(device, values, 9, complex_formulas<Expr<Z>>);
    for (std::size_t at = 0; const auto value : values)
        for (const auto expected : complex_formulas(value)) {
            CAPTURE(value, at % 9);
            CHECK(std::abs(results[at++] - expected) <= 1e-14 * std::abs(expected));
        }
}

TEST_CASE("threads take their own ways through loops and branches") {
    ON_EVERY_DEVICE();
    const auto steps_to_one = [](const Expr<int>& start) {
        Var n = start;
        Var<int> steps;
        const auto copy = n;
        loop_while([&] { return n != 1; },
                   [&] {
                       when(n % 2 == 0, [&] { n /= 2; }, [&] { n = 3 * n + 1; });
                       steps += 1;
                   });
        Var<int> factor = start;
        loop({2, start}, [&](const Int& k) {
            when(start % k == 0, [&] {
                factor = cast<int>(k);
                break_loop();
            });
        });
        return std::vector<Expr<int>>{steps, factor, copy};
    };
    CHECK(rows_of<int>(device, std::vector{1, 6, 27, 97, 91}, 3, steps_to_one) ==
          std::vector{0, 1, 1, 8, 2, 6, 111, 3, 27, 118, 97, 97, 92, 7, 91});
}

TEST_CASE("structs and templates work as in plain C++") {
    ON_EVERY_DEVICE();
    const auto turn = [](const Expr<float>& length) {
        Vector<Var<float>> v{length, 1};
        loop(3, [&](const Int&) { v = {-v.y, v.x}; });
        Array<float> powers(4);
        Var<float> power = 1;
        for (int k = 0; k < 4; ++k, power *= length) powers[k] = power;
        return std::vector<Expr<float>>{v.x, v.y, v.dot(v), powers[cast<Int>(length)]};
    };
    CHECK(rows_of<float>(device, std::vector{2.0F, 3.0F}, 4, turn) ==
          std::vector<float>{1, -2, 5, 4, 1, -3, 10, 27});
}

} // namespace quern::kernel::testing
