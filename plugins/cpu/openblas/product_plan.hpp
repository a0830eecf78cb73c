#pragma once

#include "cpu/openblas/admission.hpp"
#include "cpu/openblas/routines.hpp"

#include <quern/provider.hpp>

namespace quern::openblas {

/// Runs on the calling thread and OpenBLAS's own. A call into OpenBLAS cannot be stopped, so a long
/// product is made of pieces that each take a fraction of a second.
template <class T> class ProductPlan final : public Plan {
public:
    ProductPlan(const dense::GemmLayout& layout, int threads)
        : layout_(layout),
          items_(layout.sizes.m * layout.sizes.n == 0 ? 0 : layout.sizes.batch_count()),
          item_cost_(cost(layout.sizes.m, layout.sizes.n, layout.sizes.k)),
          piece_cost_(cost_for_a_thread * threads),
          threads_(is_always_serial(layout.sizes) ? Admission::any_thread_count : threads),
          items_a_piece_(static_cast<Index>(std::max(cost_for_a_thread / 16 / item_cost_, 1.0))),
          is_one_gemm_(items_ == 1 && item_cost_ <= piece_cost_ && layout.sizes.m > 1 &&
                       layout.sizes.n > 1 && layout.sizes.k > 0) {}

    void run(const Call& call) const override {
        if (!is_one_gemm_) return run_in_pieces(call);
        const auto product = first_product(call);
        if (product.alpha == T{}) return run_in_pieces(call);
        const Admission admission(threads_);
        product.gemm();
    }

private:
    [[gnu::always_inline]] Product<T> first_product(const Call& call) const {
        const auto [alpha, beta] = dense::matmul_coefficients<T>(call);
        return {.m = static_cast<blasint>(layout_.sizes.m),
                .n = static_cast<blasint>(layout_.sizes.n),
                .k = static_cast<blasint>(layout_.sizes.k),
                .alpha = alpha,
                .a = {call.input(layout_.a.input).template data<T>(), layout_.a},
                .b = {call.input(layout_.b.input).template data<T>(), layout_.b},
                .beta = beta,
                .x = call.output(0).data<T>(),
                .x_leading_dimension = static_cast<blasint>(layout_.x_leading_dimension)};
    }

    [[gnu::noinline]] void run_in_pieces(const Call& call) const {
        if (items_ == 0) return;
        const auto first = first_product(call);
        if (item_cost_ > piece_cost_) {
            double done = 0;
            for (Index item = 0; item < items_; ++item)
                compute_in_halves(call, item_of(first, item), 1 / static_cast<double>(items_),
                                  done);
            return;
        }
        for (Index begin = 0; begin < items_; begin += items_a_piece_) {
            if (begin > 0) call.report(static_cast<double>(begin) / static_cast<double>(items_));
            const Admission admission(threads_);
            for (Index item = begin; item < std::min(begin + items_a_piece_, items_); ++item)
                item_of(first, item).compute();
        }
    }

    /// In multiplications of f32: about an eighth of a second with AVX2.
    static constexpr double cost_for_a_thread = 0x1p32;

    /// A thin product is bound by memory or by the call itself, and costs as much as a thicker one.
    static double cost(Index m, Index n, Index k) {
        const auto side = [](Index extent) { return std::max(static_cast<double>(extent), 16.0); };
        return side(m) * side(n) * side(k) * (is_complex_v<T> ? 2 : 1) * sizeof(T) / sizeof(float);
    }

    /// OpenBLAS's lowest threshold for threads, that of the complex GEMV, is 4096 multiplications.
    static bool is_always_serial(const dense::MatmulLayout& sizes) {
        return std::max({sizes.m, sizes.n, sizes.k}) < 4096 && sizes.m * sizes.n * sizes.k < 4096;
    }

    Product<T> item_of(Product<T> product, Index item) const {
        const auto& sizes = layout_.sizes;
        product.a.first += sizes.offset(sizes.a, item);
        product.b.first += sizes.offset(sizes.b, item);
        product.x += sizes.offset(sizes.x, item);
        return product;
    }

    void compute_in_halves(const Call& call, Product<T> first, double share, double& done) const {
        if (cost(first.m, first.n, first.k) <= piece_cost_) {
            call.report(done);
            done += share;
            const Admission admission(threads_);
            return first.compute();
        }
        auto second = first;
        const auto halve = [](blasint& kept, blasint& rest) {
            kept = kept / 2 / 64 * 64;
            rest -= kept;
            return Index{kept};
        };
        // Cutting k packs nothing twice, and leaves the threads all of X to share.
        if (2 * Index{first.k} >= std::max(first.m, first.n)) {
            const Index cut = halve(first.k, second.k);
            second.a = first.a.from(0, cut);
            second.b = first.b.from(cut, 0);
            second.beta = T(1);
        } else if (first.n >= first.m) {
            const Index cut = halve(first.n, second.n);
            second.b = first.b.from(0, cut);
            second.x += cut * first.x_leading_dimension;
        } else {
            const Index cut = halve(first.m, second.m);
            second.a = first.a.from(cut, 0);
            second.x += cut;
        }
        compute_in_halves(call, first, share / 2, done);
        compute_in_halves(call, second, share / 2, done);
    }

    dense::GemmLayout layout_;
    Index items_;
    double item_cost_;
    double piece_cost_;
    int threads_;
    Index items_a_piece_;
    bool is_one_gemm_;
};

} // namespace quern::openblas
