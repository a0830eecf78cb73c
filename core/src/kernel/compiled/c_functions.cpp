// x86 instructions are spelled in assembly: gcc and clang name their built-ins differently, and
// <immintrin.h> takes longer to read than a kernel takes to compile.
#include "kernel/compiled/c_functions.hpp"

#include "kernel/math_functions.hpp"

namespace quern::kernel::ir {
namespace {

using enum InstructionSet;
using MaybeFunction = std::optional<CFunction>;

constexpr std::array atomic_kinds{"add", "min", "max",      "and",
                                  "or",  "xor", "exchange", "compare_exchange"};

/// Where each lane comes from, counting through two vectors.
constexpr std::array shuffles{std::pair{"evens", "2 * #"}, std::pair{"odds", "2 * # + 1"},
                              std::pair{"zip_low", "# / 2 + # % 2 * $N"},
                              std::pair{"zip_high", "($N + #) / 2 + # % 2 * $N"}};

/// Runs a statement for each lane `k` whose bit is set in `on`.
std::string for_lanes_on(std::string_view statement) {
    return message("for (; on; on &= on - 1) {\n    const int k = __builtin_ctz(on);\n    {}\n}",
                   statement);
}

/// It is `b` unless `a` is less, or greater: so also for NaN, as in x86's instructions.
std::string extreme(bool is_lesser, Type type, InstructionSet set) {
    if (set < avx2) return message("return @select(($M)(a {} b), a, b);", is_lesser ? '<' : '>');
    const char kind = set == avx512 ? 'v' : 'x';
    return message("__asm__(\"v{} %2, %1, %0\" : \"={}\"(a) : \"{}\"(a), \"{}\"(b));\nreturn a;",
                   message(type.is_float() ? "{}$S" : "p{}sd", is_lesser ? "min" : "max"), kind,
                   kind, kind);
}

/// The identity, through which the compiler cannot fuse a product with a sum.
CFunction opaque(Type type, InstructionSet set) {
    const char* value = type.lanes == 1 ? "$T" : "$V";
    return {value, message("{} x", value),
            set == generic
                ? message("volatile {} kept = x;\nreturn kept;", value)
                : message("__asm__(\"\" : \"+{}\"(x));\nreturn x;", set == avx512 ? 'v' : 'x')};
}

/// By F16C, which comes with AVX2. It takes no fewer than eight lanes.
CFunction half_conversion(bool is_widening, Type type) {
    const char* from = is_widening ? "$H" : "$V";
    const char* to = is_widening ? "$V" : "$H";
    const char* instruction = is_widening ? "vcvtph2ps" : "vcvtps2ph $0,";
    const char kind = type.lanes == 16 ? 'v' : 'x';
    // The halves may be in memory, but given that choice clang always puts them there.
    const auto converting = [&](const char* or_memory) {
        return message("__asm__(\"{} %1, %0\" : \"={}{}\"(y) : \"{}{}\"(x));", instruction, kind,
                       is_widening ? "" : or_memory, kind, is_widening ? or_memory : "");
    };
    if (type.lanes >= 8)
        return {to, message("{} x", from),
                message("{} y;\n#ifdef __clang__\n{}\n#else\n{}\n#endif\nreturn y;", to,
                        converting(""), converting("m"))};
    const auto padded = [](bool is_half) {
        return message("{} __attribute__((vector_size(16)))", is_half ? "ushort" : "float");
    };
    return {to, message("{} x", from),
            message("{} all = {{}};\n{} y;\n__asm__(\"{} %1, %0\" : \"=x\"(y) : \"x\"(all));\n"
                    "return ({}){`y[#]`};",
                    padded(is_widening), type.lanes == 1 ? "x" : "`x[#]`", padded(!is_widening),
                    instruction, to)};
}

MaybeFunction lane_function(std::string_view name, Type type, InstructionSet set) {
    if (name == "splat") return {{"$V", "$T x", "return ($V){`x`};"}};
    if (name == "lanes") return {{"$V", "void", "return ($V){`#`};"}};
    if (name == "mask")
        return {{"$V", "uint on", "return ($V)((@splat(on) & ($V){`1 << #`}) != 0);"}};
    if (name == "select")
        return {{"$V", "$M mask, $V a, $V b", "return ($V)((mask & ($M)a) | (~mask & ($M)b));"}};
    if (name == "lesser" || name == "greater")
        return {{"$V", "$V a, $V b", extreme(name == "lesser", type, set)}};
    // NaN stays NaN.
    if (name == "at_most") return {{"$V", "$V x, $T limit", "return @lesser(@splat(limit), x);"}};
    if (name == "at_least") return {{"$V", "$V x, $T limit", "return @greater(@splat(limit), x);"}};
    // Otherwise gcc loads a vector again for each shuffle that takes it.
    if (name == "in_register")
        return {
            {"$V", "$V x", set == avx512 ? "__asm__(\"\" : \"+v\"(x));\nreturn x;" : "return x;"}};
    if (name == "permute")
        return {{"$V", "$V x, $M from",
                 "#ifdef __clang__\nfrom &= $N - 1;\nreturn ($V){`x[from[#]]`};\n#else\n"
                 "return __builtin_shuffle(x, from);\n#endif"}};
    for (const auto& [shuffle, source] : shuffles)
        if (name == shuffle)
            return {
                {"$V", "$V a, $V b",
                 message("#ifdef __clang__\nreturn __builtin_shufflevector(a, b, `{}`);\n#else\n"
                         "return __builtin_shuffle(a, b, ($M){`{}`});\n#endif",
                         source, source)}};
    if (name != "bits") return {};
    if (set == generic)
        return {{"uint", "$V mask",
                 "uint on = 0;\nfor (int k = 0; k < $N; ++k) on |= mask[k] & 1 << k;\nreturn on;"}};
    if (type.lanes * type.scalar.size() == 64)
        return {{"uint", "$V mask",
                 message("ushort on;\n__asm__(\"vpmov{}2m %1, %0\" : \"=k\"(on) : \"v\"(mask));\n"
                         "return on;",
                         type.bits() == 32 ? 'd' : 'q')}};
    return {
        {"uint", "$V mask",
         message("uint on;\n__asm__(\"{}movmsk$S %1, %0\" : \"=r\"(on) : \"x\"(mask));\nreturn on;",
                 set >= avx2 ? "v" : "")}};
}

/// The body of a masked load or store. Lanes that are off never fault.
std::string masked_access(bool is_load, Type type, InstructionSet set) {
    if (set == avx512)
        return message(is_load ? "$V x;\n__asm__(\"vmovdqu{} %1, %0%{%2%}%{z%}\" : \"=v\"(x) : "
                                 "\"m\"(*(const $U*)p), \"Yk\"((ushort)on));\nreturn x;"
                               : "__asm__(\"vmovdqu{} %1, %0%{%2%}\" : \"+m\"(*($U*)p) : \"v\"(x), "
                                 "\"Yk\"((ushort)on));",
                       type.bits());
    const std::string whole = is_load ? "if (on == $A) return @load(p);\n$V x = {0};\n"
                                      : "if (on == $A) {\n    @store(p, x);\n    return;\n}\n";
    if (set == avx2 && type.bits() >= 32)
        return whole + (is_load ? "__asm__(\"vmaskmov$S %1, %2, %0\" : \"=x\"(x) : "
                                  "\"m\"(*(const $U*)p), \"x\"(@M:mask(on)));\nreturn x;"
                                : "__asm__(\"vmaskmov$S %1, %2, %0\" : \"+m\"(*($U*)p) : "
                                  "\"x\"(x), \"x\"(@M:mask(on)));");
    return whole +
           (is_load ? for_lanes_on("x[k] = p[k];") + "\nreturn x;" : for_lanes_on("p[k] = x[k];"));
}

std::string scattered_load(Type type, const CTarget& target) {
    const Type indices{target.index_lane, type.lanes};
    const auto set = std::min(target.set_for(type), target.set_for(indices));
    if (set < avx2 || type.bits() < 32)
        return "at = @I:select(@I:mask(on), at, @I:splat(at[__builtin_ctz(on)]));\n"
               "return ($V){`p[at[#]]`};";
    // Unless it is volatile, gcc lifts a gather out of a loop that stores to the same places.
    return message(
        set == avx512
            ? "$V x = {0};\nushort left = on;\n__asm__ volatile(\"vgather{}$S (%2,%3,$B), "
              "%0%{%1%}\" : \"+&v\"(x), \"+Yk\"(left) : \"r\"(p), \"v\"(at) : "
              "\"memory\");\nreturn x;"
            : "$V x = {0};\n$M left = @M:mask(on);\n__asm__ volatile(\"vgather{}$S %1, "
              "(%2,%3,$B), %0\" : \"+&x\"(x), \"+&x\"(left) : \"r\"(p), \"x\"(at) : "
              "\"memory\");\nreturn x;",
        indices.bits() == 32 ? 'd' : 'q');
}

MaybeFunction memory_function(std::string_view name, Type type, const CTarget& target) {
    // Clamped and wrapped indices are mostly neighbours, which is cheap to find out.
    const std::string if_dense =
        "const index_t first = (index_t)at[__builtin_ctz(on)] - __builtin_ctz(on);\n"
        "if ((@I:bits(($I)(at != @I:splat(first) + @I:lanes())) & on) == 0)\n    ";
    // Where each element takes many instructions, the processor alone looks too few lines ahead. A
    // prefetch never faults.
    if (name == "fetching_ahead")
        return {
            {"$T*", "const $T* p", "__builtin_prefetch((const char*)p + 2048);\nreturn ($T*)p;"}};
    if (name == "load") return {{"$V", "const $T* p", "return *(const $U*)p;"}};
    if (name == "store") return {{"void", "$T* p, $V x", "*($U*)p = x;"}};
    if (name == "store_streaming")
        return {
            {"void", "$T* p, $V x, bool is_vast",
             message("if (is_vast && (ulong)p % sizeof x == 0)\n    __asm__(\"{}movntps %1, %0\" : "
                     "\"=m\"(*($V*)p) : \"{}\"(x));\nelse\n    @store(@T:fetching_ahead(p), x);",
                     target.set >= avx2 ? "v" : "", target.set == avx512 ? 'v' : 'x')}};
    if (name == "load_masked")
        return {{"$V", "const $T* p, uint on", masked_access(true, type, target.set_for(type))}};
    if (name == "store_masked")
        return {{"void", "$T* p, $V x, uint on", masked_access(false, type, target.set_for(type))}};
    if (name == "load_apart")
        return {{"$V", "const $T* p, $I at, uint on", scattered_load(type, target)}};
    if (name == "load_strided")
        return {{"$V", "const $T* p, index_t stride",
                 "if (stride == 1) return @load(p);\nif (stride == 0) return @splat(*p);\n"
                 "return ($V){`p[# * stride]`};"}};
    if (name == "store_strided")
        return {{"void", "$T* p, $V x, index_t stride",
                 "if (stride == 1)\n    @store(p, x);\nelse\n    @store_apart(p, x, stride);"}};
    if (name == "store_apart")
        return {{"void", "$T* p, $V x, index_t stride",
                 "for (int k = 0; k < $N; ++k) p[k * stride] = x[k];"}};
    if (name == "gather")
        return {{"$V", "const $T* p, $I at, uint on",
                 "if (!on) return @splat(0);\n" + if_dense +
                     "return @load_masked(p + first, on);\nreturn @load_apart(p, at, on);"}};
    if (name == "scatter")
        return {{"void", "$T* p, $I at, $V x, uint on",
                 "if (!on) return;\n" + if_dense + "@store_masked(p + first, x, on);\nelse " +
                     for_lanes_on("p[at[k]] = x[k];")}};
    return {};
}

std::string single_atomic(std::uint64_t kind, bool is_shared, Type type) {
    constexpr std::array updates{
        "old + x", "x < old ? x : old",        "old < x ? x : old", "old & x", "old | x", "old ^ x",
        "x",       "old == expected ? x : old"};
    // A group runs on one thread.
    if (is_shared) return message("const $T old = *p;\n*p = {};\nreturn old;", updates[kind]);
    if (kind == QUERN_ATOMIC_COMPARE_EXCHANGE)
        return "__atomic_compare_exchange_n(p, &expected, x, false, __ATOMIC_RELAXED, "
               "__ATOMIC_RELAXED);\nreturn expected;";
    if (kind == QUERN_ATOMIC_EXCHANGE) return "return __atomic_exchange_n(p, x, __ATOMIC_RELAXED);";
    const bool is_bound = kind == QUERN_ATOMIC_MIN || kind == QUERN_ATOMIC_MAX;
    if (!is_bound && !type.is_float())
        return message("return __atomic_fetch_{}(p, x, __ATOMIC_RELAXED);", atomic_kinds[kind]);
    return message("$T old, next;\n__atomic_load(p, &old, __ATOMIC_RELAXED);\ndo next = {};\n"
                   "while ({}!__atomic_compare_exchange(p, &old, &next, true, __ATOMIC_RELAXED, "
                   "__ATOMIC_RELAXED));\nreturn old;",
                   updates[kind], is_bound ? "next != old && " : "");
}

CFunction atomic_function(std::uint64_t kind, bool is_shared, bool is_joint, Type type) {
    const bool expects = kind == QUERN_ATOMIC_COMPARE_EXCHANGE;
    const std::string values = expects ? "$V x, $V expected" : "$V x";
    if (type.lanes == 1) return {"$T", "$T* p, " + values, single_atomic(kind, is_shared, type)};
    const auto single = "@T:" + c_atomic_name(kind, is_shared, false);
    if (is_joint)
        return {"$V", "$T* p, $V x, uint on",
                message("$V before = {0};\nif (!on) return before;\n$T sum = -($T)0;\n{}\n"
                        "return before + @splat({}(p, sum));",
                        for_lanes_on("before[k] = sum;\n    sum += x[k];"), single)};
    return {"$V", message("$T* p, $I at, {}, uint on", values),
            message("$V old = {0};\n{}\nreturn old;",
                    for_lanes_on(message("old[k] = {}(p + at[k], x[k]{});", single,
                                         expects ? ", expected[k]" : "")))};
}

MaybeFunction integer_function(std::string_view name, Type type, const CTarget& target) {
    const char* size = type.bits() == 64 ? "l" : "";
    const bool counts = name == "popcount" || name == "leading_zeros";
    if (counts && type.lanes > 1)
        return {{"$V", "$V x",
                 message("for (int k = 0; k < $N; ++k) x[k] = @T:{}(x[k]);\nreturn x;", name)}};
    if (counts)
        return {{"$T", "$T x",
                 message(name == "popcount" ? "return __builtin_popcount{}(x);"
                                            : "return x ? __builtin_clz{}(x) : 8 * $B;",
                         size)}};
    if (name == "multiply_halves") {
        const auto set = target.set_for(type);
        return {{"$V", "$V a, $V b",
                 set < avx2 ? "return a * b;"
                            : message("__asm__(\"vpmuludq %2, %1, %0\" : \"={}\"(a) : \"{}\"(a), "
                                      "\"{}\"(b));\nreturn a;",
                                      set == avx512 ? 'v' : 'x', set == avx512 ? 'v' : 'x',
                                      set == avx512 ? 'v' : 'x')}};
    }
    if (name == "modulo") return {{"$V", "$V a, $V b", "return a - @divide(a, b) * b;"}};
    if (name != "divide") return {};
    // Doubles divide 32-bit integers exactly. Idle lanes may hold anything, and must not trap.
    return {
        {"$V", "$V a, $V b",
         type.bits() == 32 && target.is_host
             ? "return __builtin_convertvector(__builtin_convertvector(a, $D) / "
               "__builtin_convertvector(b, $D), $V);"
         : type.is_signed()
             ? "for (int k = 0; k < $N; ++k) a[k] = b[k] == -1 ? -a[k] : a[k] / b[k];\nreturn a;"
             : "return a / b;"}};
}

} // namespace

std::string c_atomic_name(std::uint64_t kind, bool is_shared, bool is_joint) {
    return message("{}_{}{}", is_shared ? "shared" : "atomic", atomic_kinds[kind],
                   is_joint ? "_jointly" : "");
}

CFunction c_function(std::string_view name, Type type, const CTarget& target) {
    if (find_math_function(name)) return c_maths_function(name, type, target);
    if (name == "from_half" || name == "to_half") return half_conversion(name == "from_half", type);
    if (name == "rounded") return opaque(type, type.lanes == 1 ? target.set : target.set_for(type));
    for (const auto& found :
         {lane_function(name, type, target.set_for(type)), memory_function(name, type, target),
          integer_function(name, type, target)})
        if (found) return *found;
    const bool is_shared = name.starts_with("shared");
    const bool is_joint = name.ends_with("_jointly");
    for (std::uint64_t kind = 0; kind < atomic_kinds.size(); ++kind)
        if (name == c_atomic_name(kind, is_shared, is_joint))
            return atomic_function(kind, is_shared, is_joint, type);
    throw InternalError("kernels on cpu have no function {}", name);
}

} // namespace quern::kernel::ir
