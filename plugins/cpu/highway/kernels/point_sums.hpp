namespace quern::highway::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// What a vector's lanes hold.
enum class Spread : std::uint8_t {
    points,
    sources,
    /// For any data that the contract allows, and several times slower.
    sources_with_care
};

/// The pull of a table of sources on one point, or on a vector of them. Parts is 1 for m/r, 3 for
/// m·d/r³, and 6 for that and its derivative in time.
template <class T, int Parts, Spread Over> class Pull {
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;
    using Inverse = InversePower<T, 1>;
    static constexpr bool takes_care = Over == Spread::sources_with_care;
    /// Below AVX-512 an estimate has only the range of f32, and gains little in f64.
    static constexpr bool divides = takes_care || (sizeof(T) == 8 && HWY_TARGET > HWY_AVX3);
    static constexpr double factor = divides ? 1 : Inverse::factor;
    static constexpr std::size_t step = Over == Spread::points ? 1 : MaxLanes(D());
    static constexpr int coordinates = Parts == 6 ? 6 : 3;

public:
    HWY_INLINE Pull(const PointTable<T>& points, std::size_t point, const SourceTable<T>& sources,
                    T softening_squared)
        : sources_(sources), softening_squared_(Set(D(), softening_squared)) {
        HWY_UNROLL(6)
        for (int row = 0; row < coordinates; ++row) {
            const T* const own = points.rows[row] + point;
            point_[row] = Over == Spread::points ? Load(D(), own) : Set(D(), *own);
        }
        HWY_UNROLL(6)
        for (int part = 0; part < Parts; ++part) sums_[part] = Zero(D());
        for (std::size_t source = 0; source < sources.count; source += step)
            add(source, inverse_distance(source));
    }

    /// Not finite in a lane that needs care.
    HWY_INLINE V sum(int part) const {
        const double scale = Parts == 1 ? factor : factor * factor * factor;
        return Mul(sums_[part], Set(D(), static_cast<T>(scale)));
    }

private:
    HWY_INLINE V entry(std::size_t row, std::size_t source) const {
        const T* const place = sources_.rows[row] + source;
        return Over == Spread::points ? Set(D(), *place) : Load(D(), place);
    }
    HWY_INLINE V relative(int row, std::size_t source) const {
        return Sub(entry(row, source), point_[row]);
    }

    /// 1/r over `factor`, and 0 for a source at the point.
    HWY_INLINE V inverse_distance(std::size_t source) const {
        V squared = softening_squared_;
        HWY_UNROLL(3)
        for (int axis = 0; axis < 3; ++axis) {
            const V along = relative(axis, source);
            squared = MulAdd(along, along, squared);
        }
        const V inverse = divides ? Div(Set(D(), T{1}), Sqrt(squared)) : Inverse::of(squared);
        return IfThenZeroElse(Eq(squared, Zero(D())), inverse);
    }

    /// In this order no product leaves the range that lies between m and m/r³.
    HWY_INLINE void add(std::size_t source, V inverse) {
        const V potential = Mul(entry(SourceTable<T>::mass_row, source), inverse);
        if constexpr (Parts == 1) {
            sums_[0] = Add(sums_[0], potential);
        } else {
            // With care the separation becomes a direction, since 1/r² may be out of range.
            const V rest = takes_care ? inverse : Mul(inverse, inverse);
            const V weight = Mul(potential, rest);
            V along[coordinates];
            HWY_UNROLL(6)
            for (int row = 0; row < coordinates; ++row)
                along[row] =
                    takes_care ? Mul(relative(row, source), inverse) : relative(row, source);
            HWY_UNROLL(3)
            for (int axis = 0; axis < 3; ++axis)
                sums_[axis] = MulAdd(weight, along[axis], sums_[axis]);
            if constexpr (Parts == 6) {
                V rate =
                    MulAdd(along[2], along[5], MulAdd(along[1], along[4], Mul(along[0], along[3])));
                rate = Mul(takes_care ? rate : Mul(rate, rest),
                           Set(D(), static_cast<T>(3 * factor * factor)));
                HWY_UNROLL(3)
                for (int axis = 0; axis < 3; ++axis)
                    sums_[3 + axis] = MulAdd(weight, NegMulAdd(rate, along[axis], along[3 + axis]),
                                             sums_[3 + axis]);
            }
        }
    }

    const SourceTable<T>& sources_;
    V softening_squared_;
    V point_[coordinates];
    V sums_[Parts];
};

/// Adds one point's sums, unless they need care. Returns whether it did.
template <class T, int Parts, Spread Over>
HWY_NOINLINE bool add_at_point(const PointTable<T>& points, std::size_t point,
                               const SourceTable<T>& sources, T softening_squared,
                               PointSums<T>& sums) {
    const Pull<T, Parts, Over> pull(points, point, sources, softening_squared);
    T totals[Parts];
    T spoilt = 0;
    HWY_UNROLL(6)
    for (int part = 0; part < Parts; ++part) {
        totals[part] = GetLane(SumOfLanes(hn::ScalableTag<T>(), pull.sum(part)));
        spoilt += 0 * totals[part];
    }
    if (Over == Spread::sources && spoilt != 0) return false;
    for (int part = 0; part < Parts; ++part) sums.rows[part][point] += totals[part];
    return true;
}

template <class T, int Parts>
void add_at_points(const PointTable<T>& points, const SourceTable<T>& sources, T softening_squared,
                   PointSums<T>& sums) {
    const hn::ScalableTag<T> d;
    const auto add_with_care = [&](std::size_t point) {
        add_at_point<T, Parts, Spread::sources_with_care>(points, point, sources, softening_squared,
                                                          sums);
    };
    // With fewer sources, adding across lanes would take more than a quarter of the time.
    if (sources.count >= 16 * Lanes(d)) {
        for (std::size_t point = 0; point < points.count; ++point)
            if (!add_at_point<T, Parts, Spread::sources>(points, point, sources, softening_squared,
                                                         sums))
                add_with_care(point);
        return;
    }
    for (std::size_t first = 0; first < points.count; first += Lanes(d)) {
        const Pull<T, Parts, Spread::points> pull(points, first, sources, softening_squared);
        auto spoilt = Zero(d);
        HWY_UNROLL(6)
        for (int part = 0; part < Parts; ++part) spoilt = MulAdd(Zero(d), pull.sum(part), spoilt);
        const auto is_sound = Eq(spoilt, Zero(d));
        HWY_UNROLL(6)
        for (int part = 0; part < Parts; ++part) {
            T* const total = sums.rows[part] + first;
            Store(Add(Load(d, total), IfThenElseZero(is_sound, pull.sum(part))), d, total);
        }
        if (AllTrue(d, is_sound)) continue;
        Line<T> marks;
        Store(spoilt, d, marks.of);
        for (std::size_t lane = 0; lane < HWY_MIN(Lanes(d), points.count - first); ++lane)
            if (marks.of[lane] != 0) add_with_care(first + lane);
    }
}

template <class T> std::size_t split_axes(const T* vectors, std::size_t count, T* x, T* y, T* z) {
    const hn::ScalableTag<T> d;
    std::size_t done = 0;
    for (; done + Lanes(d) <= count; done += Lanes(d)) {
        hn::Vec<decltype(d)> axes[3];
        LoadInterleaved3(d, vectors + 3 * done, axes[0], axes[1], axes[2]);
        Store(axes[0], d, x + done);
        Store(axes[1], d, y + done);
        Store(axes[2], d, z + done);
    }
    return done;
}

} // namespace quern::highway::HWY_NAMESPACE
