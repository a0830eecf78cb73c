#include "dense/reference/elements.hpp"
#include "dense/reference/reference.hpp"

#include <quern/dense/matmul_layout.hpp>

namespace quern::dense {
namespace {

template <class Elements>
void multiply(const Elements& elements, const MatmulLayout& layout, const Call& call) {
    using T = typename Elements::Stored;
    using Wide = typename Elements::Wide;
    const auto [alpha, beta] = matmul_coefficients<typename Elements::Scalar>(call);
    const auto element = [&](const T* matrix, const MatrixLayout& in, Index row, Index column) {
        const Wide value = elements.widen(matrix[row * in.row_stride + column * in.column_stride]);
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
                if (Wide(alpha) != Wide{})
                    for (Index p = 0; p < layout.k; ++p)
                        sum += element(a, layout.a, i, p) * element(b, layout.b, p, j);
                sum *= Wide(alpha);
                if (Wide(beta) != Wide{}) sum += Wide(beta) * element(x, layout.x, i, j);
                x[i * layout.x.row_stride + j * layout.x.column_stride] = elements.round(sum);
            }
        }
    }
}

} // namespace

std::unique_ptr<Plan> reference_matmul(const Request& request) {
    return visit_elements(request.dtype(), [&](auto elements) {
        return make_plan([elements, layout = matmul_layout(request)](const Call& call) {
            multiply(elements, layout, call);
        });
    });
}

} // namespace quern::dense
