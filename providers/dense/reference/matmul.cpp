#include "dense/reference/reference.hpp"

#include <quern/dense/matmul_layout.hpp>

namespace quern::dense {
namespace {

template <class T> void multiply(const MatmulLayout& layout, const Call& call) {
    using Wide = std::conditional_t<is_complex_v<T>, std::complex<double>, double>;
    const auto [alpha, beta] = matmul_coefficients<T>(call);
    const auto element = [](const T* matrix, const MatrixLayout& in, Index row, Index column) {
        const Wide value = matrix[row * in.row_stride + column * in.column_stride];
        return in.is_conjugated ? convert<Wide>(std::conj(value)) : value;
    };
    const auto rows = static_cast<double>(layout.batch_count() * layout.m);
    for (Index item = 0; item < layout.batch_count(); ++item) {
        const T* a = call.input(0).data<T>() + layout.offset(layout.a, item);
        const T* b = call.input(1).data<T>() + layout.offset(layout.b, item);
        T* x = call.output(0).data<T>() + layout.offset(layout.x, item);
        for (Index i = 0; i < layout.m; ++i) {
            call.report(static_cast<double>(item * layout.m + i) / rows);
            for (Index j = 0; j < layout.n; ++j) {
                Wide sum{};
                if (alpha != T{})
                    for (Index p = 0; p < layout.k; ++p)
                        sum += element(a, layout.a, i, p) * element(b, layout.b, p, j);
                sum *= Wide(alpha);
                if (beta != T{}) sum += Wide(beta) * element(x, layout.x, i, j);
                x[i * layout.x.row_stride + j * layout.x.column_stride] = convert<T>(sum);
            }
        }
    }
}

} // namespace

std::unique_ptr<Plan> reference_matmul(const Request& request) {
    return visit_inexact(request.dtype(), [&]<class T>(T) {
        return make_plan(
            [layout = matmul_layout(request)](const Call& call) { multiply<T>(layout, call); });
    });
}

} // namespace quern::dense
