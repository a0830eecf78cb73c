namespace quern::highway::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4

/// 1/r or 1/r³ from r², divided by `factor`.
///
/// The processor estimates y ≈ 1/r. With e = 1 − r²y², the answer is y^Power·(1 − e)^(−Power/2),
/// and one binomial series corrects the estimate and its power together. It is divided by its last
/// coefficient, which saves a multiplication for each pair.
template <class T, int Power> struct InversePower {
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;

    // |e| is below 2^-13 with AVX-512 and 3·2^-12 without. The first term left out is then below
    // 3 epsilon in f64; in f32 it is below 0.3 and 9 epsilon. The contract allows 16.
    static constexpr int degree = sizeof(T) == 4 ? 1 : HWY_TARGET <= HWY_AVX3 ? 3 : 4;

    static consteval double binomial(int order) {
        double product = 1;
        for (int i = 0; i < order; ++i) product *= (Power / 2.0 + i) / (i + 1);
        return product;
    }
    /// With one term, the series is `intercept` − r²y². The factor makes up for its rounding.
    static constexpr T intercept = static_cast<T>(1 + 1 / binomial(1));
    static constexpr double factor = degree == 1 ? 1 / (intercept - 1.0) : binomial(degree);

    static HWY_INLINE V estimate(V squared) {
        if constexpr (sizeof(T) == 4) {
            return ApproximateReciprocalSqrt(squared);
        } else {
#if HWY_TARGET <= HWY_AVX3
            return V{_mm512_maskz_rsqrt14_pd(0xFF, squared.raw)};
#else
            const hn::Rebind<float, D> narrow;
            return PromoteTo(D(), ApproximateReciprocalSqrt(DemoteTo(narrow, squared)));
#endif
        }
    }

    template <int Order> static HWY_INLINE V series_from(V e) {
        const V coefficient = Set(D(), static_cast<T>(binomial(Order) / binomial(degree)));
        if constexpr (Order == degree - 1)
            return Add(e, coefficient);
        else
            return MulAdd(series_from<Order + 1>(e), e, coefficient);
    }

    static HWY_INLINE V of(V squared) {
        const V y = estimate(squared);
        const V y2 = Mul(y, y);
        const V power = Power == 1 ? y : Mul(y2, y);
        if constexpr (degree == 1)
            return Mul(power, NegMulAdd(squared, y2, Set(D(), intercept)));
        else
            return Mul(power, series_from<0>(NegMulAdd(squared, y2, Set(D(), T{1}))));
    }
};

#else

/// 1/r or 1/r³ from r², where the processor's estimate is too coarse to pay.
template <class T, int Power> struct InversePower {
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;

    static constexpr double factor = 1;

    static HWY_INLINE V of(V squared) {
        // Dividing by r² gives infinity before it loses digits to underflow.
        const V inverse = Div(Set(D(), T{1}), squared);
        return Power == 1 ? Sqrt(inverse) : Mul(inverse, Sqrt(inverse));
    }
};

#endif

} // namespace quern::highway::HWY_NAMESPACE
