#include "cuda/cublas/blend.hpp"

namespace quern::cuda {
namespace {

constexpr std::string_view blend_source = R"cuda(
struct Half { unsigned short bits; };
struct Bfloat { unsigned short bits; };

#ifdef __CUDA_ARCH__
__device__ float from_half(unsigned short x) { float y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
__device__ unsigned short to_half(float x) { unsigned short y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
#endif
__device__ Real get(Real x) { return x; }
__device__ Real get(Half x) { return from_half(x.bits); }
__device__ Real get(Bfloat x) { return __int_as_float(unsigned(x.bits) << 16); }
__device__ void put(Real& target, Real x) { target = x; }
__device__ void put(Half& target, float x) { target.bits = to_half(x); }
__device__ void put(Bfloat& target, float x) {
    const unsigned bits = __float_as_int(x);
    target.bits = x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

struct Coefficient { double re, im; const void* address; int is_double, is_complex; };
struct Axis { long long extent, target_stride, source_stride; };
struct Walk { Axis axes[MAX_AXES]; long long rank, count, is_conjugated; };
struct Number { Real re, im; };

__device__ Real part(const Coefficient& c, int i) {
    if (!c.address) return Real(i == 0 ? c.re : c.im);
    if (i > c.is_complex) return 0;
    return c.is_double ? Real(((const double*)c.address)[i]) : Real(((const float*)c.address)[i]);
}

template <class Part>
__device__ Number scaled(const Coefficient& c, const Part* x, bool is_conjugated) {
    const Real re = part(c, 0), im = part(c, 1);
    if (re == 0 && im == 0) return {0, 0};
    const Number z{get(x[0]), PARTS == 1 ? 0 : is_conjugated ? -get(x[1]) : get(x[1])};
    if (im == 0) return {re * z.re, re * z.im};
    return {re * z.re - im * z.im, re * z.im + im * z.re};
}

extern "C" __global__ void blend(TARGET* target, const SOURCE* source, const Walk walk,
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
        TARGET* x = target + to * PARTS;
        const Number added = scaled(alpha, source + from * PARTS, walk.is_conjugated);
        const Number kept = scaled(beta, x, false);
        put(x[0], added.re + kept.re);
        if (PARTS == 2) put(x[1], added.im + kept.im);
    }
}
)cuda";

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
    return {dense::scalar_input<std::complex<double>>(call, input, 1.0)};
}

KernelHandle blend_kernel(LentContext context, DType target, DType source) {
    const auto part = [](DType dtype) {
        return dtype == f16 ? "Half" : dtype == bf16 ? "Bfloat" : "Real";
    };
    return context.compile(message("typedef {} Real;\n#define TARGET {}\n#define SOURCE {}\n"
                                   "const int PARTS = {}, MAX_AXES = {};\n{}",
                                   target.real() == f64 ? "double" : "float", part(target),
                                   part(source), target.is_complex() ? 2 : 1, max_axes,
                                   blend_source),
                           "blend");
}

void run_blend(const Call& call, const Blend& blend) {
    const auto& to = blend.target.layout;
    const auto& from = blend.source.layout;
    Walk walk{.is_conjugated = from.is_conjugated};
    walk.add({blend.columns, to.column_stride, from.column_stride});
    walk.add({blend.rows, to.row_stride, from.row_stride});
    for (auto axis = blend.batch.size(); axis-- > 0;)
        walk.add({blend.batch[axis], to.batch_strides[axis], from.batch_strides[axis]});

    constexpr Index group = 256;
    const auto groups = std::min<Index>((walk.count + group - 1) / group, 1 << 16);
    call.launch(blend_kernel(call.context(), blend.target.dtype, blend.source.dtype),
                linear_grid(static_cast<std::uint64_t>(groups), group),
                {bind_value(blend.target.first), bind_value(blend.source.first), bind_value(walk),
                 bind_value(blend.alpha), bind_value(blend.beta)});
}

} // namespace quern::cuda
