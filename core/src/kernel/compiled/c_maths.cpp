#include "kernel/compiled/c_functions.hpp"
#include "kernel/math_functions.hpp"

namespace quern::kernel::ir {
namespace {

std::string single_maths(std::string_view name, const std::string& arguments) {
    if (name == "rsqrt") return "return 1 / __builtin_sqrt$F(x);";
    if (name == "fmin") return "return x < y || y != y ? x : y;";
    if (name == "fmax") return "return x > y || y != y ? x : y;";
    // Plain lgamma writes a global.
    if (name == "lgamma")
        return "$T lgamma$F_r($T, int*);\nint sign;\nreturn lgamma$F_r(x, &sign);";
    return message("return __builtin_{}$F({});", name, arguments);
}

/// Sets `y` by one x86 instruction on `x`.
std::string by_instruction(std::string_view instruction, InstructionSet set) {
    const char kind = set == InstructionSet::avx512 ? 'v' : 'x';
    return message("$V y;\n__asm__(\"{}{} %1, %0\" : \"={}\"(y) : \"{}\"(x));\n",
                   set >= InstructionSet::avx2 ? "v" : "", instruction, kind, kind);
}

std::string vector_rsqrt(Type type, InstructionSet set, bool fast_math) {
    const bool is_avx512 = set == InstructionSet::avx512;
    if (!fast_math || set == InstructionSet::generic || (type.bits() == 64 && !is_avx512))
        return "return 1 / @sqrt(x);";
    // The estimate has 12 or 14 bits. Newton's step doubles them; for doubles, the series of
    // (1 - e)^(-1/2) goes on for two more terms.
    return by_instruction(is_avx512 ? "rsqrt14$S" : "rsqrt$S", set) +
           "const $V e = 1 - x * y * y;\n" +
           (type.bits() == 32 ? "return y + 0.5f * y * e;"
                              : "return y + y * e * (0.5 + e * (0.375 + e * 0.3125));");
}

std::string vector_fma(Type type) {
    const auto bytes = type.lanes * type.scalar.size();
    return message("#if __has_builtin(__builtin_elementwise_fma)\n"
                   "return __builtin_elementwise_fma(x, y, z);\n#else\n"
                   "return __builtin_ia32_vfmadd$S{}(x, y, z{});\n#endif",
                   bytes == 64   ? "512_mask"
                   : bytes == 32 ? "256"
                                 : "",
                   bytes == 64 ? ", -1, 4" : "");
}

/// Empty unless a few instructions do it.
std::string inline_maths(std::string_view name, Type type, const CTarget& target) {
    const auto set = target.set_for(type);
    if (name == "rsqrt") return vector_rsqrt(type, set, target.fast_math);
    if (name == "fabs") return "return ($V)(($M)x & ~($M)@splat(-0.0));";
    if (name == "copysign") return "return @select(($M)@splat(-0.0), y, x);";
    if (name == "fmin") return "return @select(($M)((x < y) | (y != y)), x, y);";
    if (name == "fmax") return "return @select(($M)((x > y) | (y != y)), x, y);";
    if (name == "fma" && set >= InstructionSet::avx2) return vector_fma(type);
    if (name == "sqrt" && set >= InstructionSet::sse2)
        return by_instruction("sqrt$S", set) + "return y;";
    if (set < InstructionSet::sse4) return {};
    if (name == "round")
        return message("return @trunc(x + @copysign(@splat({}), x));",
                       type.bits() == 32 ? "0x1.fffffep-2" : "0x1.fffffffffffffp-2");
    constexpr std::array roundings{"rint", "floor", "ceil", "trunc"};
    const auto* mode = std::ranges::find(roundings, name);
    if (mode == roundings.end()) return {};
    return by_instruction(message("{}$S ${},", set == InstructionSet::avx512 ? "rndscale" : "round",
                                  8 + (mode - roundings.begin())),
                          set) +
           "return y;";
}

} // namespace

CFunction c_maths_function(std::string_view name, Type type, const CTarget& target) {
    const auto arity = find_math_function(name)->arity;
    const auto list = [&](std::string_view pattern) {
        return join(
            bridge::collect("xyz", arity, [&](char each) { return message(pattern, each); }));
    };
    CFunction function{"$V", list("$V {}")};
    function.body =
        type.lanes == 1 ? single_maths(name, list("{}")) : inline_maths(name, type, target);
    if (!function.body.empty()) return function;
    if (const auto symbol = vector_maths_symbol(name, arity, type); !symbol.empty())
        function.body = message("__attribute__((const)) $V {}({});\nreturn {}({});", symbol,
                                function.parameters, symbol, list("{}"));
    else
        function.body = message("for (int k = 0; k < $N; ++k) x[k] = @T:{}({});\nreturn x;", name,
                                list("{}[k]"));
    return function;
}

} // namespace quern::kernel::ir
