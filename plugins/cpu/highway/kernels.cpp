#include "cpu/highway/kernels.hpp"

#include <cmath>
#include <cstdint>
#include <limits>

// Targets above AVX-512 would gain nothing.
#define QUERN_BEST_X86_TARGET HWY_AVX3
#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/highway/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// These have no include guards: each pass defines them for its own instruction set.
HWY_BEFORE_NAMESPACE();
#include "cpu/highway/kernels/axpy.hpp"
#include "cpu/highway/kernels/exact_sum.hpp"
#include "cpu/highway/kernels/inverse_power.hpp"
#include "cpu/highway/kernels/pair_sums.hpp"
#include "cpu/highway/kernels/point_sums.hpp"
#include "cpu/highway/kernels/ranges.hpp"

namespace quern::highway::HWY_NAMESPACE {

template <class T> Kernels<T> kernels() {
    return {.accelerations = {add_pairs<T, 3>, add_pairs<T, 3, false>, InversePower<T, 3>::factor,
                              sum_exactly<T, 3>},
            .potentials = {add_pairs<T, 1>, nullptr, InversePower<T, 1>::factor, sum_exactly<T, 1>},
            .point_potentials = add_at_points<T, 1>,
            .field = add_at_points<T, 3>,
            .jerks = add_at_points<T, 6>,
            .split_axes = split_axes<T>,
            .measure = measure<T>,
            .rescale = rescale<T>,
            .axpy = axpy<T>,
            .complex_axpy = complex_axpy<T>};
}

} // namespace quern::highway::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::highway {

template <class T> Kernels<T> kernels_for(InstructionSet set) {
    // A set is null where the compiler's own baseline is already above it.
    Kernels<T> (*const by_set[])() = {nullptr, HWY_CHOOSE_SSE4(kernels<T>),
                                      HWY_CHOOSE_AVX2(kernels<T>), HWY_CHOOSE_AVX3(kernels<T>)};
    const auto chosen = by_set[static_cast<std::size_t>(set)];
    return chosen ? chosen() : HWY_STATIC_DISPATCH(kernels<T>)();
}

template Kernels<float> kernels_for(InstructionSet);
template Kernels<double> kernels_for(InstructionSet);

} // namespace quern::highway
#endif
