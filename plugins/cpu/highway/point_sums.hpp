// Gravity at points. The sources are cut into slices by their number alone, and a point's sum is
// that of its slices in order, whichever threads took them and whichever points came with it.
#pragma once

#include "cpu/highway/kernels.hpp"
#include "cpu/highway/strided.hpp"

#include <quern/call.hpp>

namespace quern::highway {

/// Points, or with masses, sources. Only jerks need velocities.
template <class T> struct Particles {
    std::size_t count = 0;
    Strided<const T> positions{};
    Strided<const T> velocities{};
    Strided<const T> masses{};
};

/// One run. Parts is 1 for g·m/r, 3 for accelerations, and 6 for those and jerks.
template <class T, std::size_t Parts> class PointSum {
public:
    PointSum(const Kernels<T>& kernels, double g, double softening, const Particles<T>& points,
             const Particles<T>& sources, const std::array<Strided<T>, 2>& outputs)
        : kernels_(kernels), kernel_(Parts == 1   ? kernels.point_potentials
                                     : Parts == 3 ? kernels.field
                                                  : kernels.jerks),
          g_(g), softening_squared_(static_cast<T>(softening * softening)), points_(points),
          sources_(sources), outputs_(outputs), blocks_(pieces_of(points.count, block_size)),
          tables_(pieces_of(sources.count, SourceTable<T>::capacity)),
          slices_(std::min<std::size_t>(tables_, 32)) {}

    void run(const Call& call) const {
        // Packing a source or a point costs about as much as four pairs.
        const auto block_cost = (std::min(points_.count, block_size) + 4) * (sources_.count + 4);
        const auto threads = static_cast<std::size_t>(call.host().thread_count());
        if (slices_ > 1 && threads > 1 && blocks_ < 4 * threads && block_cost > 2 * task_cost)
            return share_slices(call, block_cost / slices_);
        share(call, blocks_, block_cost, [&](std::size_t block) { sum_block(block); });
    }

private:
    static constexpr std::size_t block_size = PointTable<T>::capacity;
    /// In pairs: enough to be worth another thread's waking.
    static constexpr std::size_t task_cost = 1 << 14;

    static std::size_t pieces_of(std::size_t count, std::size_t size) {
        return (count + size - 1) / size;
    }

    /// Runs `body(0)` to `body(count - 1)`, each of which has that cost.
    template <class Body>
    static void share(const Call& call, std::size_t count, std::size_t cost, const Body& body) {
        const auto length = pieces_of(task_cost, cost);
        const auto tasks = pieces_of(count, length);
        call.host().parallel_for(static_cast<Index>(tasks), [&](Index task) {
            const auto first = static_cast<std::size_t>(task) * length;
            call.report(static_cast<double>(first) / static_cast<double>(count));
            for (auto each = first; each < std::min(first + length, count); ++each) body(each);
        });
    }

    void sum_block(std::size_t block) const {
        PointTable<T> points;
        fill(points, points_, block);
        PointSums<T> total;
        sum_slice(points, 0, total);
        for (std::size_t slice = 1; slice < slices_; ++slice) {
            PointSums<T> sums;
            sum_slice(points, slice, sums);
            add(sums, points.count, total);
        }
        write(total, block);
    }

    void share_slices(const Call& call, std::size_t slice_cost) const {
        const auto scratch = call.scratch(blocks_ * slices_ * sizeof(PointSums<T>));
        auto* const sums = scratch.template data<PointSums<T>>();
        share(call, blocks_ * slices_, slice_cost, [&](std::size_t each) {
            PointTable<T> points;
            fill(points, points_, each / slices_);
            sum_slice(points, each % slices_, sums[each]);
        });
        for (std::size_t block = 0; block < blocks_; ++block) {
            auto& total = sums[block * slices_];
            for (std::size_t slice = 1; slice < slices_; ++slice)
                add(sums[block * slices_ + slice], points_in(block), total);
            write(total, block);
        }
    }

    void sum_slice(const PointTable<T>& points, std::size_t slice, PointSums<T>& sums) const {
        for (std::size_t part = 0; part < Parts; ++part)
            std::fill_n(sums.rows[part], pieces_of(points.count, 16) * 16, T{0});
        if (slices_ == 0) return;
        SourceTable<T> sources;
        for (auto table = slice * tables_ / slices_; table < (slice + 1) * tables_ / slices_;
             ++table) {
            fill(sources, sources_, table);
            kernel_(points, sources, softening_squared_, sums);
        }
    }

    /// With the particles of the table of that number.
    template <class Table>
    void fill(Table& table, const Particles<T>& particles, std::size_t number) const {
        const auto first = number * Table::capacity;
        table.count = std::min(particles.count - first, Table::capacity);
        fill_axes(table, 0, particles.positions, first);
        if (Parts == 6) fill_axes(table, Table::velocity_row, particles.velocities, first);
        if (std::is_same_v<Table, PointTable<T>>) return;
        T* const masses = table.rows[Table::mass_row];
        if (particles.masses.body_stride == 1)
            std::copy_n(&particles.masses(first), table.count, masses);
        else
            for (std::size_t i = 0; i < table.count; ++i) masses[i] = particles.masses(first + i);
        std::fill_n(masses + table.count, Table::filling, T{0});
    }

    template <class Table>
    void fill_axes(Table& table, std::size_t row, const Strided<const T>& vectors,
                   std::size_t first) const {
        auto* const axes = table.rows + row;
        const auto done =
            vectors.body_stride == 3 && vectors.part_stride == 1
                ? kernels_.split_axes(&vectors(first), table.count, axes[0], axes[1], axes[2])
                : 0;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            for (auto i = done; i < table.count; ++i) axes[axis][i] = vectors(first + i, axis);
            std::fill_n(axes[axis] + table.count, Table::filling, T{axes[axis][0]});
        }
    }

    std::size_t points_in(std::size_t block) const {
        return std::min(points_.count - block * block_size, block_size);
    }

    static void add(const PointSums<T>& sums, std::size_t count, PointSums<T>& total) {
        for (std::size_t part = 0; part < Parts; ++part)
            for (std::size_t i = 0; i < count; ++i) total.rows[part][i] += sums.rows[part][i];
    }

    void write(const PointSums<T>& total, std::size_t block) const {
        const double g = g_;
        const auto count = points_in(block);
        for (std::size_t i = 0; i < count; ++i)
#pragma GCC unroll 6
            for (std::size_t part = 0; part < Parts; ++part)
                outputs_[part / 3](block * block_size + i, part % 3) =
                    static_cast<T>(g * total.rows[part][i]);
    }

    const Kernels<T>& kernels_;
    PointKernel<T> kernel_;
    double g_;
    T softening_squared_;
    Particles<T> points_;
    Particles<T> sources_;
    std::array<Strided<T>, 2> outputs_;
    std::size_t blocks_;
    std::size_t tables_;
    std::size_t slices_;
};

} // namespace quern::highway
