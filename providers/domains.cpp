#include "dense/operations/operations.hpp"
#include "nbody/operations/operations.hpp"
#include "runtime/built_in.hpp"

namespace quern::detail {

std::vector<Operation> domain_operations() {
    return {dense::matmul_operation(), dense::axpy_operation(), nbody::accelerations_operation(),
            nbody::potentials_operation()};
}

} // namespace quern::detail
