#include "cpu/highway_tree/kernels.hpp"

// Targets above AVX-512 would gain nothing.
#define QUERN_BEST_X86_TARGET HWY_AVX3
#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/highway_tree/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// This has no include guard: each pass defines it for its own instruction set.
HWY_BEFORE_NAMESPACE();
#include "cpu/highway_tree/kernels/list_sums.hpp"

namespace quern::highway_tree::HWY_NAMESPACE {

template <class T, int Parts> Kernels<T> kernels_of() {
    return {add_list<T, Parts, Cell<T>>, add_list<T, Parts, Body<T>>,
            add_list<T, Parts, Body<T>, true>};
}

template <class T> Kernels<T> kernels(bool sums_potentials) {
    return sums_potentials ? kernels_of<T, 1>() : kernels_of<T, 3>();
}

} // namespace quern::highway_tree::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::highway_tree {

template <class T> Kernels<T> kernels_for(simd::InstructionSet set, bool sums_potentials) {
    // A set is null where the compiler's own baseline is already above it.
    Kernels<T> (*const by_set[])(bool) = {nullptr, HWY_CHOOSE_SSE4(kernels<T>),
                                          HWY_CHOOSE_AVX2(kernels<T>), HWY_CHOOSE_AVX3(kernels<T>)};
    const auto chosen = by_set[static_cast<std::size_t>(set)];
    return chosen ? chosen(sums_potentials) : HWY_STATIC_DISPATCH(kernels<T>)(sums_potentials);
}

template Kernels<float> kernels_for(simd::InstructionSet, bool);
template Kernels<double> kernels_for(simd::InstructionSet, bool);

} // namespace quern::highway_tree
#endif
