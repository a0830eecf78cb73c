#pragma once

#include <quern/case.hpp>
#include <quern/value.hpp>

namespace quern::detail {

/// The strides that `make_sample` gives a tensor.
Shape sample_strides(const Shape& shape, SampleLayout layout);

std::vector<Value> make_samples(const std::vector<Sample>& samples, const Device& device,
                                std::uint64_t seed);

} // namespace quern::detail
