namespace quern::highway::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T> void axpy(T alpha, const T* x, T* y, std::size_t count) {
    const hn::ScalableTag<T> d;
    std::size_t i = 0;
    for (; i + Lanes(d) <= count; i += Lanes(d))
        StoreU(MulAdd(Set(d, alpha), LoadU(d, x + i), LoadU(d, y + i)), d, y + i);
    for (; i < count; ++i) y[i] += alpha * x[i];
}

template <class T> void complex_axpy(T real, T imaginary, const T* x, T* y, std::size_t count) {
    std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::ScalableTag<T> d;
    const auto crosswise = OddEven(Set(d, imaginary), Set(d, -imaginary));
    for (; i + Lanes(d) <= count; i += Lanes(d)) {
        const auto parts = LoadU(d, x + i);
        const auto sum = MulAdd(Set(d, real), parts, LoadU(d, y + i));
        StoreU(MulAdd(crosswise, Reverse2(d, parts), sum), d, y + i);
    }
#endif
    for (; i < count; i += 2) {
        y[i] += real * x[i] - imaginary * x[i + 1];
        y[i + 1] += real * x[i + 1] + imaginary * x[i];
    }
}

} // namespace quern::highway::HWY_NAMESPACE
