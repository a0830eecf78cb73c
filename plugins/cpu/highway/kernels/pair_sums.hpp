namespace quern::highway::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A few rows, which keep their sums in registers while the columns pass by as vectors. Power is
/// that of 1/r, and also the number of components.
///
/// One pair's chain of dependent instructions is longer than a processor looks ahead, so the loop
/// is a pipeline: while one vector's forces are summed, the next one's weights and the distances of
/// the one after are worked out. That keeps the multipliers busy on nearly every cycle.
template <class T, int Power, bool HasMasses> class Strip {
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;
    static constexpr std::size_t width = Line<T>::width;
    static constexpr std::size_t lanes = MaxLanes(D());

public:
    static constexpr std::size_t height = HWY_MIN(lanes, 4);

    HWY_INLINE Strip(const BodyGroup<T>& group, std::size_t first, T softening_squared)
        : softening_squared_(Set(D(), softening_squared)) {
        HWY_UNROLL(4)
        for (std::size_t row = 0; row < height; ++row) {
            HWY_UNROLL(3)
            for (int axis = 0; axis < 3; ++axis)
                position_[axis][row] = Set(D(), group.position[axis].of[first + row]);
            mass_[row] = Set(D(), group.mass.of[first + row]);
            HWY_UNROLL(3)
            for (int part = 0; part < Power; ++part) sums_[part][row] = Zero(D());
        }
    }

    /// Meets the columns from `first` on, which begins a vector. In that vector, row 0 leaves out
    /// the lanes up to `own_lane`, row 1 one more, and so on.
    HWY_INLINE void meet(const Block<T>& columns, std::size_t first, T own_lane) {
        auto vectors = (columns.count - first + lanes - 1) / lanes;
        const T* bodies = columns.groups[first / width].position[0].of + first % width;
        T* sums = columns.sums[first / width * Power].of + first % width;
        const T* ahead = vectors > 1 ? following<4>(bodies) : bodies;
        HWY_UNROLL(4)
        for (std::size_t row = 0; row < height; ++row) {
            const auto acts = Gt(Iota(D(), -static_cast<T>(row)), Set(D(), own_lane));
            weight_[row] = IfThenElseZero(acts, InversePower<T, Power>::of(squared(row, bodies)));
            next_squared_[row] = squared(row, ahead);
        }
        for (; vectors > 2; --vectors) {
            const T* const further = following<4>(ahead);
            step<2>(bodies, sums, further);
            bodies = ahead;
            ahead = further;
            sums = following<Power>(sums);
        }
        if (vectors == 2) {
            step<1>(bodies, sums, nullptr);
            sums = following<Power>(sums);
        }
        step<0>(ahead, sums, nullptr);
    }

    HWY_INLINE void add_to(Line<T>* totals, std::size_t first) const {
        HWY_UNROLL(3)
        for (int part = 0; part < Power; ++part) add_across(sums_[part], totals[part].of + first);
    }

private:
    /// The next vector, in groups of so many lines.
    template <int Lines, class Pointer> static HWY_INLINE Pointer following(Pointer vector) {
        vector += lanes;
        const bool ends_line =
            lanes == width || reinterpret_cast<std::uintptr_t>(vector) % sizeof(Line<T>) == 0;
        return ends_line ? vector + (Lines - 1) * width : vector;
    }

    HWY_INLINE V separation(std::size_t row, const T* bodies, int axis) const {
        return Sub(Load(D(), bodies + axis * width), position_[axis][row]);
    }

    HWY_INLINE V squared(std::size_t row, const T* bodies) const {
        V sum = softening_squared_;
        HWY_UNROLL(3)
        for (int axis = 0; axis < 3; ++axis) {
            const V along = separation(row, bodies, axis);
            sum = MulAdd(along, along, sum);
        }
        return sum;
    }

    template <int VectorsAhead> HWY_INLINE void step(const T* bodies, T* sums, const T* further) {
        const D d;
        const V column_mass = Load(d, bodies + 3 * width);
        V column_sums[Power];
        HWY_UNROLL(3)
        for (int part = 0; part < Power; ++part) column_sums[part] = Load(d, sums + part * width);
        HWY_UNROLL(4)
        for (std::size_t row = 0; row < height; ++row) {
            const V weight = weight_[row];
            if (VectorsAhead > 0) weight_[row] = InversePower<T, Power>::of(next_squared_[row]);
            if (VectorsAhead > 1) next_squared_[row] = squared(row, further);
            if constexpr (Power == 1) {
                sums_[0][row] = MulAdd(column_mass, weight, sums_[0][row]);
                column_sums[0] = MulAdd(mass_[row], weight, column_sums[0]);
            } else {
                const V on_row = HasMasses ? Mul(column_mass, weight) : weight;
                const V on_column = HasMasses ? Mul(mass_[row], weight) : weight;
                HWY_UNROLL(3)
                for (int axis = 0; axis < 3; ++axis) {
                    // Subtracting again is cheaper than holding the registers.
                    const V along = separation(row, bodies, axis);
                    sums_[axis][row] = MulAdd(on_row, along, sums_[axis][row]);
                    column_sums[axis] = NegMulAdd(on_column, along, column_sums[axis]);
                }
            }
        }
        HWY_UNROLL(3)
        for (int part = 0; part < Power; ++part) Store(column_sums[part], d, sums + part * width);
    }

    /// Adds the sum of each vector's lanes to its row's total.
    static HWY_INLINE void add_across(const V (&vectors)[height], T* totals) {
        if constexpr (height < 4) {
            for (std::size_t row = 0; row < height; ++row)
                totals[row] += GetLane(SumOfLanes(D(), vectors[row]));
        } else {
            V all = fold(fold(vectors[0], vectors[1]), fold(vectors[2], vectors[3]));
            if (lanes > 4) all = fold(all, all);
            if (lanes > 8) all = fold(all, all);
            Line<T> spilled;
            Store(all, D(), spilled.of);
            const hn::CappedTag<T, 4> four;
            Store(Add(Load(four, spilled.of), Load(four, totals)), four, totals);
        }
    }

    /// The sums of neighbouring lanes: those of `low`, then those of `high`.
    template <class Vector> static HWY_INLINE Vector fold(Vector low, Vector high) {
        return Add(ConcatEven(D(), high, low), ConcatOdd(D(), high, low));
    }

    V softening_squared_;
    V position_[3][height];
    V mass_[height];
    V sums_[Power][height];
    V weight_[height];
    V next_squared_[height];
};

template <class T, int Power, bool HasMasses = true>
void add_pairs(const Block<T>& rows, const Block<T>& columns, T softening_squared) {
    using Rows = Strip<T, Power, HasMasses>;
    constexpr std::size_t lanes = MaxLanes(hn::ScalableTag<T>());
    constexpr std::size_t width = Line<T>::width;
    // Within one block, a row meets only the bodies after it.
    const bool is_own = rows.groups == columns.groups;
    for (std::size_t row = 0; row < rows.count; row += Rows::height) {
        Rows strip(rows.groups[row / width], row % width, softening_squared);
        strip.meet(columns, is_own ? row / lanes * lanes : 0,
                   is_own ? static_cast<T>(row % lanes) : -static_cast<T>(width));
        strip.add_to(rows.sums + row / width * Power, row % width);
    }
}

} // namespace quern::highway::HWY_NAMESPACE
