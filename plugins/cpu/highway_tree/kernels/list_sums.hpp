namespace quern::highway_tree::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// One vector of a group's bodies, with its sums: three parts for accelerations, one for
/// potentials.
template <class T, int Parts> class Targets {
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;

public:
    HWY_INLINE Targets(const Group<T>& group, std::size_t first)
        : softening_squared_(all(group.softening_squared)) {
        for (int axis = 0; axis < 3; ++axis)
            position_[axis] = Load(D(), group.position[axis] + first);
        for (auto& sum : sums_) sum = Zero(D());
    }

    HWY_INLINE V squared(const T* source) const {
        V sum = softening_squared_;
        for (int axis = 0; axis < 3; ++axis) {
            const V along = towards(source, axis);
            sum = MulAdd(along, along, sum);
        }
        return sum;
    }

    /// 1/r, or 0 where r² is 0 or has overflowed.
    static HWY_INLINE V inverse(V squared) {
        if constexpr (sizeof(T) == 4 && HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4) {
            const V guess = ApproximateReciprocalSqrt(squared);
            const V miss = NegMulAdd(Mul(squared, guess), guess, all(3));
            const V better = Mul(Mul(guess, all(0.5)), miss);
            return IfThenElseZero(Gt(better, Zero(D())), better);
        } else {
            return IfThenElseZero(Gt(squared, Zero(D())), Div(all(1), Sqrt(squared)));
        }
    }

    HWY_INLINE void add(const Body<T>& body, V inverse) {
        if constexpr (Parts == 1) {
            sums_[0] = MulAdd(all(body.mass), inverse, sums_[0]);
        } else {
            const V weight = Mul(Mul(all(body.mass), inverse), Mul(inverse, inverse));
            for (int axis = 0; axis < 3; ++axis)
                sums_[axis] = MulAdd(weight, towards(body.position, axis), sums_[axis]);
        }
    }

    /// The quadrupole acts on d/r², so that no power of a length above the second is formed.
    HWY_INLINE void add(const Cell<T>& cell, V inverse) {
        const V inverse_squared = Mul(inverse, inverse);
        const V potential = Mul(all(cell.mass), inverse);
        V d[3];
        V e[3];
        for (int axis = 0; axis < 3; ++axis) {
            d[axis] = towards(cell.position, axis);
            e[axis] = Mul(d[axis], inverse_squared);
        }
        const auto& [xx, yy, zz, xy, xz, yz] = cell.spread;
        const V turned[3] = {dot(all(xx), all(xy), all(xz), e), dot(all(xy), all(yy), all(yz), e),
                             dot(all(xz), all(yz), all(zz), e)};
        const V form = dot(turned[0], turned[1], turned[2], e);
        if constexpr (Parts == 1) {
            const V terms =
                NegMulAdd(form, all(1.5), MulAdd(all(cell.half_trace), inverse_squared, all(3)));
            sums_[0] = MulAdd(Mul(potential, all(T{1} / 3)), terms, sums_[0]);
        } else {
            const V radial =
                NegMulAdd(form, all(2.5), MulAdd(all(cell.half_trace), inverse_squared, all(1)));
            const V weight = Mul(potential, inverse_squared);
            for (int axis = 0; axis < 3; ++axis)
                sums_[axis] = MulAdd(weight, MulAdd(radial, d[axis], turned[axis]), sums_[axis]);
        }
    }

    HWY_INLINE void add_to(Group<T>& group, std::size_t first) const {
        for (int part = 0; part < Parts; ++part) {
            T* const total = group.sums[part] + first;
            Store(Add(Load(D(), total), sums_[part]), D(), total);
        }
    }

private:
    static HWY_INLINE V all(T value) { return Set(D(), value); }
    static HWY_INLINE V dot(V x, V y, V z, const V (&other)[3]) {
        return MulAdd(z, other[2], MulAdd(y, other[1], Mul(x, other[0])));
    }
    HWY_INLINE V towards(const T* source, int axis) const {
        return Sub(all(source[axis]), position_[axis]);
    }

    V softening_squared_;
    V position_[3];
    V sums_[Parts];
};

/// One source's chain of dependent instructions is longer than a processor looks ahead, so the loop
/// is a pipeline: it sums one source, takes the root for the next, and measures the one after.
template <class T, int Parts, class Source, bool IsOwn = false>
void add_list(Group<T>& group, const Source* const* sources, std::size_t count) {
    const hn::ScalableTag<T> d;
    for (std::size_t first = 0; first < group.count; first += Lanes(d)) {
        Targets<T, Parts> targets(group, first);
        auto next_inverse = targets.inverse(targets.squared(sources[0]->position));
        auto next_squared = targets.squared(sources[1]->position);
        [[maybe_unused]] auto places_ahead = Iota(d, static_cast<T>(first));
        for (std::size_t i = 0; i < count; ++i) {
            auto inverse = next_inverse;
            next_inverse = targets.inverse(next_squared);
            next_squared = targets.squared(sources[i + look_ahead]->position);
            if constexpr (IsOwn) {
                inverse = IfThenZeroElse(Eq(places_ahead, Zero(d)), inverse);
                places_ahead = Sub(places_ahead, Set(d, T{1}));
            }
            targets.add(*sources[i], inverse);
        }
        targets.add_to(group, first);
    }
}

} // namespace quern::highway_tree::HWY_NAMESPACE
