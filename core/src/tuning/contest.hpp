// What tuning providers and tuning users' kernels have in common.
#pragma once

#include <quern/control.hpp>
#include <quern/tensor.hpp>
#include <quern/tuning.hpp>

namespace quern::detail {

/// Does a part of a variant's test, unless an earlier part has ruled it out. An error goes into the
/// timing, unless it has left the device unusable: then no verdict on the others could be trusted.
void attempt(Timing& timing, const Device& device, const std::function<void()>& part);

/// Fills a tensor with bytes of ones, which is NaN, so that what a variant leaves unwritten shows.
void poison(const Tensor& tensor);

/// Where two host tensors differ, in words, or empty. An element may be off by `tolerance` times
/// the sum of its size and the root mean square. If that is negative, it is the root of epsilon.
std::string difference(const Tensor& actual, const Tensor& expected, double tolerance);

/// Times those that are not ruled out, in turns, so that a busy spell does not hit one alone.
/// `run(i)` queues the work of `timings[i]` once.
void race(std::span<Timing> timings, const Device& device,
          const std::function<void(std::size_t)>& run, const Control& control);

/// The fastest that was timed, or null. The first one is the default, and keeps its place unless
/// another gains more than noise could explain.
const Timing* fastest(std::span<const Timing> timings);

} // namespace quern::detail
