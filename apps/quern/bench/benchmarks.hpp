#pragma once

#include <quern/case.hpp>
#include <quern/tensor.hpp>

namespace quern::command {

/// An element of a result as the host computes it.
struct Expected {
    double value = 0;
    /// The sum of its terms' magnitudes, which scales its rounding error.
    double magnitude = 0;
};

/// How `quern bench` times one operation, at a size n.
struct Benchmark {
    std::string operation;
    std::vector<Index> (*sizes)(DeviceKind kind, DType dtype);
    std::vector<Sample> (*inputs)(Index n, DType dtype);
    /// The work of one run, in what `unit` counts each second.
    double (*work)(double n);
    std::string unit;
    /// The first output's element at a row-major position.
    Expected (*expected)(const std::vector<std::vector<double>>& inputs, Index n, Index position);
};

std::vector<Benchmark> all_benchmarks();

} // namespace quern::command
