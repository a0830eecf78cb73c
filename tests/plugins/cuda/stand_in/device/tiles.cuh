// What the kernel language writes in PTX from sm_80: copies to shared memory, and tensor cores.

alignas(16) static unsigned char dynamic_shared[227 << 10];

namespace stand_in {

/// A thread's copies. They arrive as late as they may, and their targets hold NaNs until then.
struct Copies {
    static constexpr unsigned most = 256;
    struct {
        void* target;
        const void* source;
        unsigned bytes, batch;
    } list[most];
    unsigned begun, arrived, batches;
};

inline unsigned thread_number() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

inline Copies& own_copies() {
    static Copies copies[1024];
    return copies[thread_number()];
}

} // namespace stand_in

template <int Bytes, int Offset, class T> void begin_copy(T* target, const T* source) {
    target += Offset;
    auto& copies = stand_in::own_copies();
    if (((size_t)target | (size_t)source) % Bytes != 0) __trap();
    if (copies.begun - copies.arrived == copies.most) __trap();
    __builtin_memset(target, 0xff, Bytes);
    copies.list[copies.begun++ % copies.most] = {target, source, Bytes, copies.batches};
}

template <int Pending> void await_copies() {
    auto& copies = stand_in::own_copies();
    for (++copies.batches; copies.arrived != copies.begun; ++copies.arrived) {
        const auto& copy = copies.list[copies.arrived % copies.most];
        if (copies.batches - copy.batch <= Pending) break;
        __builtin_memcpy(copy.target, copy.source, copy.bytes);
    }
}

template <class T, int N> struct Line;

/// The order within a factor is the device's own: here thread t holds half of row t / 2.
template <bool IsRight, bool IsColumnMajor, int Offset, class Factor = Line<unsigned, 4>>
Factor load_factor(const unsigned short* first, int stride) {
    first += Offset;
    if ((size_t)first % 16 != 0 || stride % 8 != 0) __trap();
    if (__shfl_sync(~0U, (size_t)(first + stride), 0) != (size_t)(first + stride)) __trap();
    struct {
        unsigned short at[8];
    } held;
    for (unsigned i = 0, row = stand_in::self->lane / 2; i < 8; ++i) {
        const unsigned column = stand_in::self->lane % 2 * 8 + i;
        held.at[i] = IsColumnMajor ? first[column * stride + row] : first[row * stride + column];
    }
    return stand_in::bits_as<Factor>(held);
}

template <bool IsBfloat, class Factor, class Sums>
Sums multiply_factors(Factor a, Factor b, Sums c) {
    static float factors[32][2][256];
    auto& [left, right] = factors[stand_in::thread_number() / 32];
    const unsigned lane = stand_in::self->lane;
    const auto value = [](const Factor& factor, unsigned i) {
        const unsigned short bits = factor.at[i / 2] >> i % 2 * 16;
        return IsBfloat ? stand_in::bits_as<float>(unsigned(bits) << 16) : from_half(bits);
    };
    for (unsigned i = 0; i < 8; ++i) {
        left[8 * lane + i] = value(a, i);
        right[8 * lane + i] = value(b, i);
    }
    if (__ballot_sync(~0U, 1) != ~0U) __trap();
    for (unsigned i = 0; i < 8; ++i) {
        const unsigned row = lane / 4 + i / 2 % 2 * 8, column = lane % 4 * 2 + i % 2 + i / 4 * 8;
        for (unsigned k = 0; k < 16; ++k) c.at[i] += left[16 * row + k] * right[16 * k + column];
    }
    __syncwarp();
    return c;
}
