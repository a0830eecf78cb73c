// CUDA C++ for the system's compiler. It is read for every kernel, so it includes no system header.
// __CUDA_ARCH__ stays undefined: a source guards its inline PTX with it.
#include "interface.hpp"

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __global__ __attribute__((visibility("default")))
#define __device__
#define __host__
#define __constant__ __attribute__((visibility("protected")))
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// One block runs at a time.
#define __shared__ static
// It would let the compiler move a load across a barrier.
#define __restrict__

typedef decltype(sizeof 0) size_t;
using stand_in::uint3;
typedef uint3 dim3;
constexpr int warpSize = 32;

namespace stand_in {

static const Thread* self;

template <class To, class From> To bits_as(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <auto Kernel> struct EntryOf;
template <class... Parameters, void (*Kernel)(Parameters...)> struct EntryOf<Kernel> {
    static void run(const Thread* thread, void* const* arguments) {
        self = thread;
        // Braces fix the order of evaluation.
        struct Call {
            Call(Parameters... values) { Kernel(values...); }
        } call{*static_cast<Parameters*>(*arguments++)...};
    }
    static constexpr unsigned sizes[] = {sizeof(Parameters)..., 0};
    static constexpr Entry entry{run, sizeof...(Parameters), sizes};
};

/// A lane that takes no part gives a value that no test expects.
template <class T> T read_lane(unsigned mask, T value, unsigned lane) {
    const Meeting* met = self->meet(mask, bits_as<unsigned long long>(value));
    return bits_as<T>(met->lanes >> lane & 1 ? met->values[lane] : ~0ULL);
}

template <class T, class Function> T update(T* address, Function function) {
    const T old = *address;
    *address = function(old);
    return old;
}

} // namespace stand_in

#define threadIdx (stand_in::self->index)
#define blockIdx (stand_in::self->block)
#define blockDim (stand_in::self->block_size)
#define gridDim (stand_in::self->grid_size)

inline void __trap() { stand_in::self->trap(); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __syncthreads() { stand_in::self->barrier(false); }
inline int __syncthreads_count(int vote) { return stand_in::self->barrier(vote); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
template <class T> T __ldg(const T* address) { return *address; }

inline void __syncwarp(unsigned mask = ~0U) { stand_in::self->meet(mask, 0); }
inline unsigned __ballot_sync(unsigned mask, int vote) {
    const stand_in::Meeting* met = stand_in::self->meet(mask, vote != 0);
    unsigned votes = 0;
    for (unsigned lane = 0; lane < 32; ++lane) votes |= unsigned(met->values[lane] & 1) << lane;
    return votes & met->lanes;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    const unsigned lane = stand_in::self->lane;
    return stand_in::read_lane(mask, value, lane - lane % width + (source & (width - 1)));
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    const unsigned lane = stand_in::self->lane;
    return stand_in::read_lane(mask, value, lane % width >= delta ? lane - delta : lane);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    const unsigned lane = stand_in::self->lane;
    return stand_in::read_lane(mask, value, lane % width + delta < width ? lane + delta : lane);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
    const unsigned lane = stand_in::self->lane, other = (lane ^ bits) & 31;
    return stand_in::read_lane(mask, value, other / width <= lane / width ? other : lane);
}

// Threads change only at barriers, so plain updates are atomic. The types are those that CUDA has.
#define STAND_IN_ATOMIC(name, T, result)                                                           \
    inline T name(T* address, T value) {                                                           \
        return stand_in::update(address, [&](T old) { return result; });                           \
    }
#define STAND_IN_INTEGER_ATOMICS(T)                                                                \
    STAND_IN_ATOMIC(atomicAdd, T, old + value)                                                     \
    STAND_IN_ATOMIC(atomicExch, T, value)                                                          \
    inline T atomicCAS(T* address, T expected, T value) {                                          \
        return stand_in::update(address, [&](T old) { return old == expected ? value : old; });    \
    }                                                                                              \
    STAND_IN_BITWISE_ATOMICS(T)
#define STAND_IN_BITWISE_ATOMICS(T)                                                                \
    STAND_IN_ATOMIC(atomicMin, T, value < old ? value : old)                                       \
    STAND_IN_ATOMIC(atomicMax, T, value > old ? value : old)                                       \
    STAND_IN_ATOMIC(atomicAnd, T, old & value)                                                     \
    STAND_IN_ATOMIC(atomicOr, T, old | value)                                                      \
    STAND_IN_ATOMIC(atomicXor, T, old ^ value)
STAND_IN_INTEGER_ATOMICS(int)
STAND_IN_INTEGER_ATOMICS(unsigned)
STAND_IN_INTEGER_ATOMICS(unsigned long long)
STAND_IN_BITWISE_ATOMICS(long long)
STAND_IN_ATOMIC(atomicSub, int, old - value)
STAND_IN_ATOMIC(atomicSub, unsigned, old - value)
STAND_IN_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
STAND_IN_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
STAND_IN_ATOMIC(atomicAdd, float, old + value)
STAND_IN_ATOMIC(atomicAdd, double, old + value)
STAND_IN_ATOMIC(atomicExch, float, value)

#define STAND_IN_VECTORS(name, T)                                                                  \
    struct name##1 { T x; };                                                                       \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                             \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                  \
    inline name##1 make_##name##1(T x) { return {x}; }                                             \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                     \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                             \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define STAND_IN_ALL_VECTORS(name, T)                                                              \
    struct name##3 { T x, y, z; };                                                                 \
    STAND_IN_VECTORS(name, T)
STAND_IN_ALL_VECTORS(char, signed char)
STAND_IN_ALL_VECTORS(uchar, unsigned char)
STAND_IN_ALL_VECTORS(short, short)
STAND_IN_ALL_VECTORS(ushort, unsigned short)
STAND_IN_ALL_VECTORS(int, int)
STAND_IN_VECTORS(uint, unsigned)
STAND_IN_ALL_VECTORS(long, long)
STAND_IN_ALL_VECTORS(ulong, unsigned long)
STAND_IN_ALL_VECTORS(longlong, long long)
STAND_IN_ALL_VECTORS(ulonglong, unsigned long long)
STAND_IN_ALL_VECTORS(float, float)
STAND_IN_ALL_VECTORS(double, double)

#include "maths.cuh"
#include "tiles.cuh"
