#include "opencl/clblast/matmul.hpp"

#include "opencl/clblast/library.hpp"

#include <quern/dense/gemm_layout.hpp>

#include <climits>

namespace quern::opencl {
namespace {

using clblast::Transpose;
constexpr auto column_major = clblast::Layout::kColMajor;

/// One matrix of a GEMM, or the first of a run of them.
struct Matrix {
    cl_mem memory = nullptr;
    Index offset = 0;
    Index leading_dimension = 1;
    Index batch_stride = 0;
    Transpose form = Transpose::kNo;
};

template <class T> struct Gemm {
    Index m, n, k;
    T alpha, beta;
    Matrix a, b, x;
};

Transpose form_of(const dense::GemmFactor& factor) {
    if (!factor.is_transposed) return Transpose::kNo;
    return factor.is_conjugated ? Transpose::kConjugate : Transpose::kYes;
}

/// CLBlast's kernels index with an int, from the start of the buffer.
bool is_within_reach(Operand operand) {
    Index last = operand.offset();
    for (std::size_t axis = 0; axis < operand.rank(); ++axis)
        last += (operand.extent(axis) - 1) * std::max<Index>(operand.stride(axis), 0);
    return last < INT_MAX;
}

/// Products with m·n·k below this run as one kernel. Larger ones first repack their matrices.
double direct_limit(const Request& request) {
    const auto bits = static_cast<int>(8 * request.dtype().real().size());
    const auto precision =
        static_cast<clblast::Precision>(request.dtype().is_complex() ? 101 * bits : bits);
    auto* device = static_cast<cl_device_id>(request.context().native("cl_device_id"));
    std::unordered_map<std::string, std::size_t> tuning;
    call_clblast("CLBlast's RetrieveParameters", [&] {
        return clblast::RetrieveParameters(device, "GemmRoutine", precision, tuning);
    });
    return std::pow(static_cast<double>(tuning.at("XGEMM_MIN_INDIRECT_SIZE")), 3);
}

/// Each of CLBlast's routines takes long to build, so all small products use the batched one. Large
/// ones go singly: where the batched routine need not repack, it ignores offsets and strides.
template <class T> class MatmulPlan final : public Plan {
public:
    MatmulPlan(const Request& request, const dense::GemmLayout& layout)
        : layout_(layout), direct_limit_(direct_limit(request)),
          most_products_(static_cast<Index>(request.device().limits.max_groups[2])) {}

    void run(const Call& call) const override {
        const auto& sizes = layout_.sizes;
        const auto [alpha, beta] = dense::matmul_coefficients<T>(call);
        // CLBlast refuses k = 0, and reads A and B despite alpha = 0. Zeros stand in for them.
        const bool only_scales = sizes.k == 0 || alpha == T{};
        if (only_scales && beta == T(1)) return;
        const std::vector<T> host_zeros(only_scales ? std::max(sizes.m, sizes.n) : 0);
        const auto zeros = call.scratch(host_zeros.size() * sizeof(T));
        if (only_scales)
            call.context().upload(call.queue(), zeros.memory(), 0, host_zeros.data(),
                                  host_zeros.size() * sizeof(T));

        for (Index item = 0; item < sizes.batch_count();) {
            auto gemm = gemm_at(call, item, alpha, beta);
            if (only_scales) {
                gemm.k = 1;
                gemm.alpha = T{};
                gemm.a = {static_cast<cl_mem>(zeros.memory()), 0, sizes.m};
                gemm.b = {gemm.a.memory};
            }
            if (item > 0)
                call.report(static_cast<double>(item) / static_cast<double>(sizes.batch_count()));
            item +=
                static_cast<double>(gemm.m * gemm.n) * static_cast<double>(gemm.k) < direct_limit_
                    ? run_small(call, gemm, item)
                    : run_large(call, gemm);
        }
        check(clFlush(queue_of(call)), "clFlush");
    }

private:
    static cl_command_queue queue_of(const Call& call) {
        return reinterpret_cast<cl_command_queue>(call.queue());
    }

    Gemm<T> gemm_at(const Call& call, Index item, T alpha, T beta) const {
        const auto& sizes = layout_.sizes;
        const auto matrix = [&](Operand operand, const dense::MatrixLayout& layout,
                                const dense::GemmFactor& factor) {
            if (!is_within_reach(operand))
                throw Unavailable("CLBlast cannot reach a view 2^31 elements into its storage: "
                                  "pass a clone of it");
            const auto& strides = layout.batch_strides;
            return Matrix{static_cast<cl_mem>(operand.memory()),
                          operand.offset() + sizes.offset(layout, item), factor.leading_dimension,
                          strides.empty() ? 0 : strides[strides.size() - 1], form_of(factor)};
        };
        return {
            sizes.m,
            sizes.n,
            sizes.k,
            alpha,
            beta,
            matrix(call.input(layout_.a.input), sizes.a, layout_.a),
            matrix(call.input(layout_.b.input), sizes.b, layout_.b),
            matrix(call.output(0), sizes.x, {.leading_dimension = layout_.x_leading_dimension})};
    }

    /// Queues products from `item` on along the last batch axis, and says how many.
    Index run_small(const Call& call, const Gemm<T>& gemm, Index item) const {
        const auto& batch = layout_.sizes.batch;
        const Index row = batch.empty() ? 1 : batch[batch.size() - 1];
        const bool runs_backwards =
            std::min({gemm.a.batch_stride, gemm.b.batch_stride, gemm.x.batch_stride}) < 0;
        const Index count = runs_backwards ? 1 : std::min(row - item % row, most_products_);
        // CLBlast refuses a stride of 0 for X, even in a batch of one.
        const Index x_stride = std::max<Index>(gemm.x.batch_stride, 1);
        auto* queue = queue_of(call);
        call_clblast("CLBlast's GemmStridedBatched", [&] {
            const auto& [m, n, k, alpha, beta, a, b, x] = gemm;
            return clblast::GemmStridedBatched(
                column_major, a.form, b.form, m, n, k, alpha, a.memory, a.offset,
                a.leading_dimension, a.batch_stride, b.memory, b.offset, b.leading_dimension,
                b.batch_stride, beta, x.memory, x.offset, x.leading_dimension, x_stride, count,
                &queue);
        });
        return count;
    }

    static Index run_large(const Call& call, const Gemm<T>& gemm) {
        auto* queue = queue_of(call);
        std::size_t bytes = 0;
        call_clblast("CLBlast's GemmTempBufferSize", [&] {
            const auto& [m, n, k, alpha, beta, a, b, x] = gemm;
            return clblast::GemmTempBufferSize<T>(
                column_major, a.form, b.form, m, n, k, a.offset, a.leading_dimension, b.offset,
                b.leading_dimension, x.offset, x.leading_dimension, &queue, bytes);
        });
        if (bytes / sizeof(T) >= INT_MAX)
            throw Unavailable("CLBlast cannot index the {} into which it repacks this product: "
                              "multiply it in parts",
                              bytes_text(static_cast<double>(bytes)));
        const auto repacked = call.scratch(bytes);
        call_clblast("CLBlast's Gemm", [&] {
            const auto& [m, n, k, alpha, beta, a, b, x] = gemm;
            return clblast::Gemm(column_major, a.form, b.form, m, n, k, alpha, a.memory, a.offset,
                                 a.leading_dimension, b.memory, b.offset, b.leading_dimension, beta,
                                 x.memory, x.offset, x.leading_dimension, &queue, nullptr,
                                 static_cast<cl_mem>(repacked.memory()));
        });
        return 1;
    }

    dense::GemmLayout layout_;
    double direct_limit_;
    Index most_products_;
};

} // namespace

Support supports_matmul(const Request& request) {
    if (const auto device = request.device(); !device.supports(request.dtype()))
        return Support::no("{} has no {}", device.id, request.dtype());
    if (request.output(0).size() == 0) return Support::yes();
    const auto layout = dense::gemm_layout(request);
    if (!layout) return Support::no("CLBlast needs each matrix to have an axis of stride 1");
    if (layout->conjugates_without_transposing())
        return Support::no("CLBlast conjugates only a factor that it also transposes");
    if (layout->largest_integer() >= INT_MAX ||
        !std::ranges::all_of(std::array{request.input(0), request.input(1), request.output(0)},
                             is_within_reach))
        return Support::no("CLBlast indexes fewer than 2^31 elements");
    return Support::yes();
}

std::unique_ptr<Plan> plan_matmul(const Request& request) {
    const auto layout = dense::gemm_layout(request);
    if (request.output(0).size() == 0) return make_plan([](const Call&) {});
    if (!layout) throw InternalError("CLBlast was given a layout that it declines");
    return visit_inexact(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<MatmulPlan<T>>(request, *layout);
    });
}

} // namespace quern::opencl
