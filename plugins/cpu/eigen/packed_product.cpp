#include "cpu/eigen/packed_product.hpp"

#include <Eigen/Core>

namespace quern::eigen {

template <class T>
void add_packed_product(std::int64_t m, std::int64_t n, std::int64_t k, const T* a, const T* b,
                        T* x) {
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
    Eigen::Map<Matrix>(x, m, n).noalias() +=
        Eigen::Map<const Matrix>(a, m, k) * Eigen::Map<const Matrix>(b, k, n);
}

template <class T>
using Signature = void(std::int64_t, std::int64_t, std::int64_t, const T*, const T*, T*);
template Signature<float> add_packed_product;
template Signature<double> add_packed_product;
template Signature<std::complex<float>> add_packed_product;
template Signature<std::complex<double>> add_packed_product;

} // namespace quern::eigen
