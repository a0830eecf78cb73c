// The two ways in which a staged product keeps its sums in registers. Each goes through a tile in
// steps, and has two slots for a step's terms, so that one is loaded while the other is multiplied.
#pragma once

#include "dense/kernels/staged_factor.hpp"

namespace quern::dense::kernels {

/// A thread's rows and columns, which come in lines that are spread over the tile.
template <class T> class ThreadBlock {
public:
    using Held = ValueOf<T>;
    static constexpr int step_depth = 1;
    static constexpr bool spreads_copies = false;
    static Expr<bool> is_needed() { return true; }

    ThreadBlock(const Tiling& tiling, const ProductForm& form)
        : tiling_(tiling), form_(form), sums_(Index{tiling.own_rows} * tiling.own_columns) {
        for (auto& terms : a_) terms.resize(tiling.own_rows);
        for (auto& terms : b_) terms.resize(tiling.own_columns);
    }

    void load(int slot, const StagedFactor<T, Held>& a, const StagedFactor<T, Held>& b,
              const Int& stage, int k) {
        const auto take = [&](auto& terms, const auto& factor, int i, const Int& across) {
            const auto line = factor.tiles().line(factor.layout().index(stage, k, across), width);
            for (int lane = 0; lane < width; ++lane) terms[i + lane] = line[lane];
        };
        for (int i = 0; i < tiling_.own_rows; i += width) take(a_[slot], a, i, row(i));
        for (int j = 0; j < tiling_.own_columns; j += width) take(b_[slot], b, j, column(j));
    }

    void multiply(int slot) {
        const int columns = tiling_.own_columns;
        for (int i = 0; i < tiling_.own_rows; ++i)
            for (int turn = 0; turn < columns; ++turn) {
                // To and fro, so that each product shares a term with the last.
                const int j = i % 2 == 0 ? turn : columns - 1 - turn;
                auto& sum = sums_[i * columns + j];
                sum = plus_product(sum, as_formed(a_[slot][i], form_.a),
                                   as_formed(b_[slot][j], form_.b));
            }
    }

    std::vector<Piece<Held>> pieces(const Int& top, const Int& left) const {
        std::vector<Piece<Held>> pieces;
        auto sum = sums_.begin();
        for (int i = 0; i < tiling_.own_rows; ++i)
            for (int j = 0; j < tiling_.own_columns; j += width, sum += width)
                pieces.push_back(
                    {top + row(i), left + column(j), make_line<Held>({sum, sum + width})});
        return pieces;
    }

private:
    static constexpr int width = line_bytes / sizeof(Held);

    // 32 threads are 4 down and 8 across. NVIDIA's shared memory serves twice as many of them at
    // once when those that differ in one of the two lowest bits read the same line.
    int patches_across() const { return tiling_.columns / tiling_.own_columns / 8; }
    Int row(int i) const {
        const auto down =
            (local_id() & 1) + (local_id() >> 3 & 2) + (local_id() >> 5) / patches_across() * 4;
        return down * width + (i / width * width * (tiling_.rows / tiling_.own_rows) + i % width);
    }
    Int column(int j) const {
        const auto across = (local_id() >> 1 & 7) + (local_id() >> 5) % patches_across() * 8;
        return across * width + j * (tiling_.columns / tiling_.own_columns);
    }

    Tiling tiling_;
    ProductForm form_;
    std::vector<Var<Held>> sums_;
    std::array<std::vector<Var<Held>>, 2> a_;
    std::array<std::vector<Var<Held>>, 2> b_;
};

/// A subgroup's block of cooperative matrices.
template <class T> class SubgroupBlock {
public:
    using Held = T;
    static constexpr int step_depth = matrix_size;
    static constexpr bool spreads_copies = true;
    /// A block has 32 threads. Where subgroups are smaller, the others repeat the first one's work.
    static Expr<bool> is_needed() { return (local_id() & (32 - subgroup_size())) == 0; }

    SubgroupBlock(const Tiling& tiling, const ProductForm& /*form*/)
        : down_(tiling.own_rows / matrix_size), across_(tiling.own_columns / matrix_size),
          top_((local_id() >> 5) / (tiling.columns / tiling.own_columns) * tiling.own_rows),
          left_((local_id() >> 5) % (tiling.columns / tiling.own_columns) * tiling.own_columns),
          a_(2 * down_), b_(2 * across_), sums_(down_ * across_) {}

    void load(int slot, const StagedFactor<T, T>& a, const StagedFactor<T, T>& b, const Int& stage,
              int k) {
        const auto take = [&](auto& matrix, const auto& factor, const Int& across, bool is_left) {
            const auto& layout = factor.layout();
            matrix.load(factor.tiles(), layout.index(stage, k, across), layout.stride(),
                        layout.runs_along_k == is_left ? Order::row_major : Order::column_major);
        };
        for (std::size_t i = 0; i < down_; ++i)
            take(a_[slot * down_ + i], a, top_ + i * matrix_size, true);
        for (std::size_t j = 0; j < across_; ++j)
            take(b_[slot * across_ + j], b, left_ + j * matrix_size, false);
    }

    void multiply(int slot) {
        for (std::size_t i = 0; i < down_; ++i)
            for (std::size_t j = 0; j < across_; ++j)
                sums_[i * across_ + j].add_product(a_[slot * down_ + i], b_[slot * across_ + j]);
    }

    std::vector<Piece<float>> pieces(const Int& top, const Int& left) const {
        std::vector<Piece<float>> pieces;
        for (std::size_t at = 0; at < sums_.size(); ++at)
            sums_[at].for_each_pair(
                [&](const Int& row, const Int& column, const Line<float>& pair) {
                    pieces.push_back({top + top_ + row + at / across_ * matrix_size,
                                      left + left_ + column + at % across_ * matrix_size, pair});
                });
        return pieces;
    }

private:
    std::size_t down_;
    std::size_t across_;
    Int top_;
    Int left_;
    std::vector<LeftFactor<T>> a_;
    std::vector<RightFactor<T>> b_;
    std::vector<Accumulator<float>> sums_;
};

} // namespace quern::dense::kernels
