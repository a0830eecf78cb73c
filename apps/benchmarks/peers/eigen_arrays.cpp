#include "benchmarks/peers/eigen_arrays.hpp"

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

namespace quern::benchmarks {

void eigen_gelu(const float* x, float* y, std::ptrdiff_t count) {
    const Eigen::Map<const Eigen::ArrayXf> in(x, count);
    Eigen::ArrayXf::Map(y, count) = in * ((in * std::sqrt(0.5F)).erf() + 1) * 0.5F;
}

float eigen_sum(const float* x, std::ptrdiff_t count) {
    return Eigen::ArrayXf::Map(x, count).sum();
}

} // namespace quern::benchmarks
