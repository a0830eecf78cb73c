#include "bench/benchmarks.hpp"

namespace quern::command {
namespace {

using HostInputs = std::vector<std::vector<double>>;

Benchmark matmul_benchmark() {
    return {.operation = "dense.matmul",
            .sizes = [](DeviceKind kind, DType) -> std::vector<Index> {
                if (kind == DeviceKind::software) return {512};
                return {kind == DeviceKind::gpu ? 4096 : 2048};
            },
            .inputs = [](Index n, DType dtype) { return std::vector<Sample>(2, {dtype, {n, n}}); },
            .work = [](double n) { return 2 * n * n * n / 1e9; },
            .unit = "GFLOP/s",
            .expected =
                [](const HostInputs& inputs, Index n, Index position) {
                    Expected sum;
                    for (Index k = 0; k < n; ++k) {
                        const double term =
                            inputs[0][position / n * n + k] * inputs[1][k * n + position % n];
                        sum.value += term;
                        sum.magnitude += std::abs(term);
                    }
                    return sum;
                }};
}

Benchmark accelerations_benchmark() {
    return {.operation = "nbody.accelerations",
            .sizes = [](DeviceKind kind, DType dtype) -> std::vector<Index> {
                if (kind == DeviceKind::gpu && dtype == f32) return {16'384, 262'144, 1'048'576};
                return {kind == DeviceKind::software ? 4096 : 16'384};
            },
            .inputs = [](Index n, DType dtype) -> std::vector<Sample> {
                return {{dtype, {n, 3}}, {.dtype = dtype, .shape = {n}, .low = 0.1}};
            },
            .work = [](double n) { return n * n / 1e9; },
            .unit = "Gpairs/s",
            .expected =
                [](const HostInputs& inputs, Index n, Index position) {
                    const double* own = &inputs[0][position - position % 3];
                    Expected sum;
                    for (Index j = 0; j < n; ++j) {
                        const double* other = &inputs[0][3 * j];
                        const std::array d{other[0] - own[0], other[1] - own[1], other[2] - own[2]};
                        const double square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
                        if (square == 0) continue;
                        sum.value += inputs[1][j] / square * d[position % 3] / std::sqrt(square);
                        sum.magnitude += inputs[1][j] / square;
                    }
                    return sum;
                }};
}

} // namespace

std::vector<Benchmark> all_benchmarks() { return {matmul_benchmark(), accelerations_benchmark()}; }

} // namespace quern::command
