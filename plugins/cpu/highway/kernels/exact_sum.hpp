namespace quern::highway::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Power is that of 1/r: 3 for the acceleration and 1 for the potential. It is also the number of
/// components.
template <class T, int Power>
void sum_exactly(const BodyGroup<T>* groups, std::size_t count, std::size_t body,
                 T softening_squared, T* sum) {
    const hn::ScalableTag<T> d;
    using V = hn::Vec<decltype(d)>;
    constexpr auto width = Line<T>::width;
    const auto& own = groups[body / width];
    V sums[Power];
    for (auto& each : sums) each = Zero(d);
    for (std::size_t first = 0; first < count; first += Lanes(d)) {
        const auto& group = groups[first / width];
        V separation[3];
        V squared = Set(d, softening_squared);
        HWY_UNROLL(3)
        for (int axis = 0; axis < 3; ++axis) {
            separation[axis] = Sub(Load(d, group.position[axis].of + first % width),
                                   Set(d, own.position[axis].of[body % width]));
            squared = MulAdd(separation[axis], separation[axis], squared);
        }
        auto acts = AndNot(Eq(squared, Zero(d)), FirstN(d, HWY_MIN(count - first, Lanes(d))));
        if (body - first < Lanes(d))
            acts = AndNot(Eq(Iota(d, 0), Set(d, static_cast<T>(body - first))), acts);
        const V inverse = IfThenElseZero(acts, Div(Set(d, T{1}), Sqrt(squared)));
        // In this order no product leaves the range that lies between m and m/r³.
        const V term = Mul(Load(d, group.mass.of + first % width), inverse);
        if constexpr (Power == 1) {
            sums[0] = Add(sums[0], term);
        } else {
            HWY_UNROLL(3)
            for (int axis = 0; axis < 3; ++axis)
                sums[axis] = MulAdd(Mul(term, inverse), Mul(separation[axis], inverse), sums[axis]);
        }
    }
    for (int part = 0; part < Power; ++part) sum[part] = GetLane(SumOfLanes(d, sums[part]));
}

} // namespace quern::highway::HWY_NAMESPACE
