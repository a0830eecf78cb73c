#include "dense/operations/linear/linear.hpp"
#include "dense/operations/operations.hpp"
#include "fft/operations/operations.hpp"
#include "lbm/operations/operations.hpp"
#include "nbody/operations/operations.hpp"
#include "runtime/built_in.hpp"
#include "sparse/direct/operations.hpp"
#include "sparse/operations/operations.hpp"
#include "tensor/expression.hpp"
#include "tensor/fusion.hpp"
#include "tensor/operations/operations.hpp"
#include "vision/operations/operations.hpp"

#include <quern/tensor/term.hpp>

namespace quern::detail {

std::vector<Operation> domain_operations() {
    std::vector all{tensor::fused_operation(),       tensor::reduce_operation(),
                    tensor::sort_operation(),        tensor::search_operation(),
                    tensor::scan_operation(),        tensor::gather_operation(),
                    tensor::scatter_add_operation(), tensor::nonzero_operation(),
                    dense::matmul_operation(),       dense::axpy_operation(),
                    sparse::matvec_operation(),      sparse::triangular_solve_operation(),
                    sparse::compress_operation(),    sparse::transpose_operation(),
                    sparse::add_operation(),         sparse::matmul_operation()};
    std::ranges::move(dense::system_operations(), std::back_inserter(all));
    std::ranges::move(dense::factor_operations(), std::back_inserter(all));
    std::ranges::move(sparse::direct_operations(), std::back_inserter(all));
    std::ranges::move(fft::transform_operations(), std::back_inserter(all));
    std::ranges::move(vision::all_operations(), std::back_inserter(all));
    std::ranges::move(nbody::all_operations(), std::back_inserter(all));
    all.push_back(lbm::block_operation());
    return all;
}

Tensor fused_conversion(const Tensor& tensor, DType dtype) {
    return tensor::spread(tensor, dtype, {}, tensor.device());
}

Tensor fused_fill(const Shape& shape, const Tensor& value, const Device& device) {
    return tensor::spread(value, value.dtype(), shape, device);
}

void fused_copy(const Tensor& target, const Tensor& source) { assign(target, source); }

} // namespace quern::detail
