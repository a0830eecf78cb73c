#include "cuda/cublas/blend.hpp"

namespace quern::cuda {
namespace {

constexpr std::string_view blend_source = R"(
struct Coefficient { double re, im; const void* address; int is_double, is_complex; };
struct Axis { long long extent, target_stride, source_stride; };
struct Walk { Axis axes[MAX_AXES]; long long rank, count, is_conjugated; };
struct Number { Real re, im; };

__device__ Real part(const Coefficient& c, int i) {
    if (!c.address) return Real(i == 0 ? c.re : c.im);
    if (i > c.is_complex) return 0;
    return c.is_double ? Real(((const double*)c.address)[i]) : Real(((const float*)c.address)[i]);
}

__device__ Number scaled(const Coefficient& c, const Real* x, bool is_conjugated) {
    const Real re = part(c, 0), im = part(c, 1);
    if (re == 0 && im == 0) return {0, 0};
    const Number z{x[0], PARTS == 1 ? 0 : is_conjugated ? -x[1] : x[1]};
    if (im == 0) return {re * z.re, re * z.im};
    return {re * z.re - im * z.im, re * z.im + im * z.re};
}

extern "C" __global__ void blend(Real* target, const Real* source, const Walk walk,
                                 const Coefficient alpha, const Coefficient beta) {
    const long long step = (long long)gridDim.x * blockDim.x;
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < walk.count; i += step) {
        long long rest = i, to = 0, from = 0;
        for (int a = 0; a < walk.rank; ++a) {
            const long long outer = rest / walk.axes[a].extent;
            const long long index = rest - outer * walk.axes[a].extent;
            to += index * walk.axes[a].target_stride;
            from += index * walk.axes[a].source_stride;
            rest = outer;
        }
        Real* x = target + to * PARTS;
        const Number added = scaled(alpha, source + from * PARTS, walk.is_conjugated);
        const Number kept = scaled(beta, x, false);
        x[0] = added.re + kept.re;
        if (PARTS == 2) x[1] = added.im + kept.im;
    }
}
)";

constexpr std::size_t max_axes = QUERN_MAX_RANK + 2;

/// As the kernel declares it. The first axis runs fastest.
struct Walk {
    struct Axis {
        Index extent;
        Index target_stride;
        Index source_stride;
    };
    std::array<Axis, max_axes> axes{};
    Index rank = 0;
    Index count = 1;
    Index is_conjugated = 0;

    void add(const Axis& axis) {
        if (axis.extent == 1 || axis.target_stride == 0) return;
        axes[static_cast<std::size_t>(rank++)] = axis;
        count *= axis.extent;
    }
};

} // namespace

Coefficient Coefficient::of(const Call& call, std::size_t input) {
    const auto operand = call.input(input);
    const auto dtype = operand.dtype();
    if (operand.is_present() && !operand.is_on_host() &&
        (dtype.real() == f32 || dtype.real() == f64))
        return {{}, operand.data<void>(), dtype.real() == f64, dtype.is_complex()};
    return {call.scalar<std::complex<double>>(input, 1.0)};
}

KernelHandle blend_kernel(LentContext context, DType dtype) {
    return context.compile(message("typedef {} Real;\nconst int PARTS = {}, MAX_AXES = {};\n{}",
                                   dtype.real() == f32 ? "float" : "double",
                                   dtype.is_complex() ? 2 : 1, max_axes, blend_source),
                           "blend");
}

void run_blend(const Call& call, DType dtype, const Blend& blend) {
    const auto& to = blend.target.layout;
    const auto& from = blend.source.layout;
    Walk walk{.is_conjugated = from.is_conjugated};
    walk.add({blend.columns, to.column_stride, from.column_stride});
    walk.add({blend.rows, to.row_stride, from.row_stride});
    for (auto axis = blend.batch.size(); axis-- > 0;)
        walk.add({blend.batch[axis], to.batch_strides[axis], from.batch_strides[axis]});

    constexpr Index group = 256;
    const auto groups = std::min<Index>((walk.count + group - 1) / group, 1 << 16);
    call.launch(blend_kernel(call.context(), dtype),
                linear_grid(static_cast<std::uint64_t>(groups), group),
                {bind_value(blend.target.first), bind_value(blend.source.first), bind_value(walk),
                 bind_value(blend.alpha), bind_value(blend.beta)});
}

} // namespace quern::cuda
