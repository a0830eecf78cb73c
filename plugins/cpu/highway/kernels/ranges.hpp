namespace quern::highway::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T> BodyRanges<T> measure(const BodyGroup<T>* groups, std::size_t group_count) {
    const hn::ScalableTag<T> d;
    using V = hn::Vec<decltype(d)>;
    const V largest = Set(d, std::numeric_limits<T>::max());
    V lowest[3]{largest, largest, largest};
    V highest[3]{Neg(largest), Neg(largest), Neg(largest)};
    V heaviest = Zero(d);
    V lightest = largest;
    for (const auto* group = groups; group != groups + group_count; ++group) {
        for (std::size_t lane = 0; lane < Line<T>::width; lane += Lanes(d)) {
            HWY_UNROLL(3)
            for (int axis = 0; axis < 3; ++axis) {
                const V coordinate = Load(d, group->position[axis].of + lane);
                lowest[axis] = Min(coordinate, lowest[axis]);
                highest[axis] = Max(coordinate, highest[axis]);
            }
            const V mass = Abs(Load(d, group->mass.of + lane));
            heaviest = Max(mass, heaviest);
            lightest = Min(IfThenElse(Eq(mass, Zero(d)), largest, mass), lightest);
        }
    }
    BodyRanges<T> ranges{.heaviest = GetLane(MaxOfLanes(d, heaviest)),
                         .lightest = GetLane(MinOfLanes(d, lightest))};
    for (int axis = 0; axis < 3; ++axis) {
        ranges.lowest[axis] = GetLane(MinOfLanes(d, lowest[axis]));
        ranges.highest[axis] = GetLane(MaxOfLanes(d, highest[axis]));
    }
    return ranges;
}

template <class T>
void rescale(BodyGroup<T>* groups, std::size_t group_count, T length_factor, T mass_factor) {
    const hn::ScalableTag<T> d;
    for (auto* group = groups; group != groups + group_count; ++group) {
        for (std::size_t lane = 0; lane < Line<T>::width; lane += Lanes(d)) {
            for (auto& line : group->position)
                Store(Mul(Load(d, line.of + lane), Set(d, length_factor)), d, line.of + lane);
            T* mass = group->mass.of + lane;
            Store(Mul(Load(d, mass), Set(d, mass_factor)), d, mass);
        }
    }
}

} // namespace quern::highway::HWY_NAMESPACE
