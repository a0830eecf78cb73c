// The product for processors, after Goto and van de Geijn, "Anatomy of high-performance matrix
// multiplication" (2008). A group is one thread, and its lines are the vector registers.
#pragma once

#include "dense/kernels/product.hpp"

namespace quern::dense::kernels {

/// A packed factor is (item, block along k, panel, rest). For each k of its block, a panel holds a
/// few neighbours across k: their real parts, and then any imaginary ones.
template <class T> using Panels = In<RealOf<T>, 4>;
template <class T> inline constexpr int parts_of = is_complex_v<T> ? 2 : 1;
inline constexpr int panels_per_packer = 16;

template <class T>
using PackKernel = Kernel<void(In<T, 3>, Out<RealOf<T>, 4>, Int, Int, Expr<bool>, Expr<RealOf<T>>)>;

/// The grid is (runs of panels, blocks, batch). Imaginary parts are multiplied by `sign`. The last
/// panel is filled by repeating, into sums that nobody wants.
template <class T> PackKernel<T> pack_panels() {
    const auto body = [](const In<T, 3>& factor, const Out<RealOf<T>, 4>& packed,
                         const Int& breadth, const Int& depth, const Expr<bool>& runs_along_k,
                         [[maybe_unused]] const Expr<RealOf<T>>& sign) {
        const auto source = factor[group_id(2)];
        const auto block = packed[group_id(2)][group_id(1)].with_unit_stride();
        const auto k_first = group_id(1) * depth;
        const auto first = group_id() * panels_per_packer;
        const Range panels{first, min(first + panels_per_packer, block.extent(0))};
        const auto steps = min(depth, source.extent(0) - k_first);
        const auto copy = [&](const Int& panel, const Int& k) {
            const auto put = [&](const Int& i, const Int& across) {
                const auto value = source(k_first + k, across);
                block(panel, k * breadth * parts_of<T> + i) = real(value);
                if constexpr (is_complex_v<T>)
                    block(panel, (2 * k + 1) * breadth + i) = sign * imag(value);
            };
            const auto inside = min(breadth, source.extent(1) - panel * breadth);
            loop({.end = inside, .unroll = 4}, [&](const Int& i) { put(i, panel * breadth + i); });
            loop({inside, breadth}, [&](const Int& i) { put(i, source.extent(1) - 1); });
        };
        // The inner loop follows the source through memory.
        when(
            runs_along_k,
            [&] {
                loop(panels, [&](const Int& p) { loop(steps, [&](const Int& k) { copy(p, k); }); });
            },
            [&] {
                loop(steps, [&](const Int& k) { loop(panels, [&](const Int& p) { copy(p, k); }); });
            });
    };
    return {"matmul_pack", {.group = {1}}, body};
}

/// A group's tile of sums between the blocks along k.
template <class T> class TileSums {
    using Value = ValueOf<T>;

public:
    explicit TileSums(const Tiling& tiling)
        : columns_(tiling.columns), stride_(row_stride(tiling)),
          sums_(Index{tiling.rows} * stride_) {}

    /// The padding keeps the rows of a block out of each other's sets in the cache.
    static int row_stride(const Tiling& tiling) { return tiling.columns * parts_of<T> + 16; }

    Line<Value> get(const Int& row, const Int& column, int lanes) const {
        const auto at = row * stride_ + column;
        if constexpr (is_complex_v<T>)
            return make_complex(sums_.line(at, lanes), sums_.line(at + columns_, lanes));
        else
            return sums_.line(at, lanes);
    }
    void set(const Int& row, const Int& column, const Line<Value>& line) const {
        const auto at = row * stride_ + column;
        sums_.line(at, line.width()) = real(line);
        if constexpr (is_complex_v<T>) sums_.line(at + columns_, line.width()) = imag(line);
    }

private:
    int columns_;
    int stride_;
    Shared<RealOf<T>> sums_;
};

/// Adds the product of two panels to the block of sums at (top, left).
template <class T>
void multiply_panels(const Tiling& tiling, const In<RealOf<T>, 1>& a, const In<RealOf<T>, 1>& b,
                     const Int& steps, const TileSums<T>& tile, const Int& top, const Int& left) {
    using Value = ValueOf<T>;
    const auto terms = [](const auto& panel, const Int& k, int breadth, int i, int lanes) {
        const auto at = k * (breadth * parts_of<T>)+i;
        if constexpr (is_complex_v<T>)
            return make_complex(panel.line({at}, lanes), panel.line({at + breadth}, lanes));
        else
            return Line<Value>(panel.line({at}, lanes));
    };
    const auto for_each_line = [&](const auto& visit) {
        for (int i = 0, at = 0; i < tiling.own_rows; ++i)
            for (int j = 0; j < tiling.own_columns; j += tiling.lanes) visit(at++, i, j);
    };
    std::vector<Var<Line<Value>>> sums;
    for_each_line([&](int, int, int) { sums.emplace_back(splat<Value>(0, tiling.lanes)); });
    loop({.end = steps, .unroll = 2}, [&](const Int& k) {
        for_each_line([&](int at, int i, int j) {
            const auto of_b = terms(b, k, tiling.own_columns, j, tiling.lanes);
            sums[at] = plus_product(sums[at], terms(a, k, tiling.own_rows, i, 1)[0], of_b);
        });
    });
    for_each_line([&](int at, int i, int j) {
        tile.set(top + i, left + j, tile.get(top + i, left + j, tiling.lanes) + sums[at]);
    });
}

/// In lines of `width`, where X turns out to be made of them.
template <class T>
void store_tile(const TileSums<T>& tile, int width, Destination<T> to,
                const std::array<Int, 2>& corner, const std::array<Int, 2>& size) {
    const auto store = [&](int lanes) {
        to.form.is_lined = lanes > 1;
        loop(size[0], [&](const Int& i) {
            loop({0, size[1], lanes}, [&](const Int& j) {
                to.store(group_id(2), {{corner[0] + i, corner[1] + j, tile.get(i, j, lanes)}});
            });
        });
    };
    const auto spare = (to.columns() | to.x.stride(0) | to.x.stride(1)) & (width - 1);
    when(to.x.stride(2) == 1 && spare == 0, [&] { store(width); }, [&] { store(1); });
}

/// The grid is (tiles, slices, batch).
template <class T>
ProductKernel<T, Panels<T>> panel_product(const Tiling& tiling, const ProductForm& form) {
    const auto body = [=](const Panels<T>& a, const Panels<T>& b, const Destination<T>& to) {
        const auto item = group_id(2);
        const auto tiles_down = divide_up(to.rows(), tiling.rows);
        const auto top = group_id() % tiles_down * tiling.rows;
        const auto left = group_id() / tiles_down * tiling.columns;
        const auto rows = min(to.rows() - top, tiling.rows);
        const auto columns = min(to.columns() - left, tiling.columns);
        const TileSums<T> tile(tiling);
        loop(divide_up(rows, tiling.own_rows) * tiling.own_rows, [&](const Int& i) {
            loop({0, divide_up(columns, tiling.own_columns) * tiling.own_columns, tiling.lanes},
                 [&](const Int& j) { tile.set(i, j, splat<ValueOf<T>>(0, tiling.lanes)); });
        });

        loop({to.k_begin(), to.k_end(), tiling.depth}, [&](const Int& k) {
            const auto steps = min(to.k_end() - k, tiling.depth);
            const auto panel = [&](const Panels<T>& factor, const Int& first, int breadth) {
                return factor[item][k / tiling.depth][first / breadth].with_unit_stride();
            };
            loop({0, columns, tiling.own_columns}, [&](const Int& j) {
                loop({0, rows, tiling.own_rows}, [&](const Int& i) {
                    multiply_panels(tiling, panel(a, top + i, tiling.own_rows),
                                    panel(b, left + j, tiling.own_columns), steps, tile, i, j);
                });
            });
        });

        store_tile(tile, std::min(tiling.lanes, 8), to, {top, left}, {rows, columns});
    };
    return product_kernel<T, Panels<T>>("matmul_panels", {.group = {1}}, form, body);
}

} // namespace quern::dense::kernels
