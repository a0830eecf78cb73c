// CUDA's maths library and intrinsics, on the C library's. The fast intrinsics are exact here.

#define STAND_IN_MATHS(Result, name, Double, Float, arguments)                                     \
    extern "C" Result(double) name Double noexcept;                                                \
    extern "C" Result(float) name##f Float noexcept;                                               \
    inline Result(float) name Float { return name##f arguments; }
#define STAND_IN_SAME(T) T
#define STAND_IN_LONG(T) long long
#define STAND_IN_UNARY(name) STAND_IN_MATHS(STAND_IN_SAME, name, (double x), (float x), (x))
#define STAND_IN_BINARY(name)                                                                      \
    STAND_IN_MATHS(STAND_IN_SAME, name, (double x, double y), (float x, float y), (x, y))

STAND_IN_UNARY(sqrt)
STAND_IN_UNARY(cbrt)
STAND_IN_UNARY(fabs)
STAND_IN_UNARY(exp)
STAND_IN_UNARY(exp2)
STAND_IN_UNARY(exp10) STAND_IN_UNARY(expm1) STAND_IN_UNARY(log) STAND_IN_UNARY(log2) STAND_IN_UNARY(
    log10) STAND_IN_UNARY(log1p) STAND_IN_UNARY(sin) STAND_IN_UNARY(cos) STAND_IN_UNARY(tan)
    STAND_IN_UNARY(asin) STAND_IN_UNARY(acos) STAND_IN_UNARY(atan) STAND_IN_UNARY(
        sinh) STAND_IN_UNARY(cosh) STAND_IN_UNARY(tanh) STAND_IN_UNARY(asinh) STAND_IN_UNARY(acosh)
        STAND_IN_UNARY(atanh) STAND_IN_UNARY(erf) STAND_IN_UNARY(erfc) STAND_IN_UNARY(tgamma)
            STAND_IN_UNARY(lgamma) STAND_IN_UNARY(floor) STAND_IN_UNARY(ceil) STAND_IN_UNARY(trunc)
                STAND_IN_UNARY(round) STAND_IN_UNARY(rint) STAND_IN_UNARY(nearbyint)
                    STAND_IN_UNARY(logb) STAND_IN_BINARY(pow) STAND_IN_BINARY(atan2)
                        STAND_IN_BINARY(hypot) STAND_IN_BINARY(fmod) STAND_IN_BINARY(fmin)
                            STAND_IN_BINARY(fmax) STAND_IN_BINARY(fdim) STAND_IN_BINARY(remainder)
                                STAND_IN_BINARY(copysign) STAND_IN_BINARY(nextafter) STAND_IN_MATHS(
                                    STAND_IN_SAME, fma, (double x, double y, double z),
                                    (float x, float y, float z),
                                    (x, y, z)) STAND_IN_MATHS(STAND_IN_SAME, ldexp,
                                                              (double x, int e), (float x, int e),
                                                              (x, e))
                                    STAND_IN_MATHS(STAND_IN_SAME, scalbn, (double x, int e),
                                                   (float x, int e),
                                                   (x, e)) STAND_IN_MATHS(STAND_IN_SAME, frexp,
                                                                          (double x, int* e),
                                                                          (float x, int* e), (x, e))
                                        STAND_IN_MATHS(STAND_IN_SAME, modf, (double x, double* i),
                                                       (float x, float* i), (x, i))
                                            STAND_IN_MATHS(STAND_IN_LONG, llrint, (double x),
                                                           (float x), (x))
                                                STAND_IN_MATHS(STAND_IN_LONG, llround, (double x),
                                                               (float x), (x))

                                                    extern "C" int printf(const char* format, ...);
extern "C" void* memcpy(void* target, const void* source, size_t bytes) noexcept;
extern "C" void* memset(void* target, int value, size_t bytes) noexcept;

#define STAND_IN_REAL_MATHS(T, f)                                                                  \
    inline T rsqrt##f(T x) { return T(1 / sqrt(double(x))); }                                      \
    inline T sinpi##f(T x) {                                                                       \
        const double turn = remainder(double(x), 2.0);                                             \
        const double folded = fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn;                \
        return T(__builtin_sinl(3.14159265358979323846264L * folded));                             \
    }                                                                                              \
    inline T cospi##f(T x) { return T(sinpi(0.5 - fabs(remainder(double(x), 2.0)))); }             \
    inline void sincos##f(T x, T* s, T* c) { *s = sin(x), *c = cos(x); }                           \
    inline void sincospi##f(T x, T* s, T* c) { *s = sinpi##f(x), *c = cospi##f(x); }
STAND_IN_REAL_MATHS(double, )
STAND_IN_REAL_MATHS(float, f)
inline float rsqrt(float x) { return rsqrtf(x); }
inline float sinpi(float x) { return sinpif(x); }
inline float cospi(float x) { return cospif(x); }
inline void sincos(float x, float* s, float* c) { sincosf(x, s, c); }
inline void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }

template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class T> bool isinf(T x) { return __builtin_isinf(x); }
template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> bool signbit(T x) { return __builtin_signbit(x); }
template <class T> T abs(T x) { return x <= 0 ? T(0) - x : x; }
inline long long llabs(long long x) { return abs(x); }
// Of a number and a NaN, both give the number.
template <class A, class B> auto min(A a, B b) {
    const decltype(a + b) x = a, y = b;
    return x < y || y != y ? x : y;
}
template <class A, class B> auto max(A a, B b) {
    const decltype(a + b) x = a, y = b;
    return x > y || y != y ? x : y;
}

// The C library keeps these names for itself.
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __sinf sinf
#define __cosf cosf
#define __sincosf sincosf
#define __powf powf
#define __frsqrt_rn rsqrtf
#define __fsqrt_rn sqrtf
#define __fmaf_rn fmaf
inline float __fdividef(float x, float y) { return x / y; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
#define STAND_IN_ROUNDED(T, prefix)                                                                \
    inline T prefix##add_rn(T x, T y) { return x + y; }                                            \
    inline T prefix##sub_rn(T x, T y) { return x - y; }                                            \
    inline T prefix##mul_rn(T x, T y) { return x * y; }                                            \
    inline T prefix##div_rn(T x, T y) { return x / y; }
STAND_IN_ROUNDED(float, __f)
STAND_IN_ROUNDED(double, __d)

inline int __float_as_int(float x) { return stand_in::bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return stand_in::bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return stand_in::bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return stand_in::bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return stand_in::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return stand_in::bits_as<double>(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __brev(unsigned x) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1) << (31 - bit);
    return reversed;
}
inline int __mulhi(int x, int y) { return int((long long)x * y >> 32); }
inline unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return (unsigned __int128)x * y >> 64;
}

// What the kernel language writes in PTX.
inline float approximate_rsqrt(float x) { return rsqrtf(x); }
// Only the upper word, as on a GPU.
inline double rough_rsqrt(double x) {
    return __longlong_as_double(__double_as_longlong(rsqrt(x)) >> 32 << 32);
}
inline float approximate_sqrt(float x) { return sqrtf(x); }
inline float approximate_exp2(float x) { return exp2f(x); }
inline float from_half(unsigned short bits) { return stand_in::bits_as<_Float16>(bits); }
inline unsigned short to_half(float x) { return stand_in::bits_as<unsigned short>(_Float16(x)); }
