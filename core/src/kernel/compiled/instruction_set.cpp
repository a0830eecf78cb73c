#include "kernel/compiled/instruction_set.hpp"

#include "system/names.hpp"
#include "system/process_life.hpp"

#include <dlfcn.h>
#include <link.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace quern::kernel::ir {
namespace {

/// From sse2 upwards.
constexpr std::array ceiling_names{"baseline", "sse4", "avx2", "avx512"};

#ifdef __x86_64__
/// Before version 19, clang's `__builtin_cpu_supports` does not know it.
bool has_f16c() {
    std::array<unsigned, 4> words{};
    auto& [a, b, c, d] = words;
    return __get_cpuid(1, &a, &b, &c, &d) != 0 && (c & bit_F16C) != 0;
}
#endif

InstructionSet supported_instruction_set() {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt"))
        return InstructionSet::sse2;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !has_f16c())
        return InstructionSet::sse4;
    const bool has_avx512 = __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512vl");
    return has_avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
#else
    return InstructionSet::generic;
#endif
}

std::optional<InstructionSet> simd_ceiling(const std::string& ceiling) {
    const auto name = quern::detail::lower_case(ceiling);
    if (name.empty()) return InstructionSet::avx512;
    const auto* found = std::ranges::find(ceiling_names, name);
    if (found == ceiling_names.end()) return std::nullopt;
    return static_cast<InstructionSet>(found - ceiling_names.begin() + 1);
}

void* vector_maths_handle() {
    static void* const handle = dlopen("libmvec.so.1", RTLD_LAZY | RTLD_LOCAL);
    return handle;
}

} // namespace

InstructionSet usable_instruction_set(const std::string& ceiling) {
    return std::min(supported_instruction_set(),
                    simd_ceiling(ceiling).value_or(InstructionSet::avx512));
}

std::string complaint_about_simd_ceiling(const std::string& ceiling) {
    return simd_ceiling(ceiling)
               ? ""
               : message("QUERN_SIMD is ignored: '{}' is none of {}", ceiling, join(ceiling_names));
}

std::vector<std::string> compiler_options_for(InstructionSet set) {
    std::vector<std::string> options;
    const auto add_from = [&](InstructionSet least, std::initializer_list<const char*> added) {
        if (set >= least) options.insert(options.end(), added.begin(), added.end());
    };
    add_from(InstructionSet::sse2, {"-march=x86-64"});
    add_from(InstructionSet::sse4, {"-msse4.2", "-mpopcnt"});
    add_from(InstructionSet::avx2, {"-mavx2", "-mfma"});
    add_from(InstructionSet::avx512, {"-mavx512bw", "-mavx512dq", "-mavx512vl"});
    return options;
}

const std::string& vector_maths_library() {
    return quern::detail::made_once([]() -> std::string {
        const link_map* loaded = nullptr;
        void* const handle = vector_maths_handle();
        return handle && dlinfo(handle, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
    });
}

std::string vector_maths_symbol(std::string_view function, std::size_t arity, Type type) {
    const auto bytes = type.lanes * type.scalar.size();
    if (bytes < 16 || vector_maths_library().empty()) return {};
#ifdef __x86_64__
    const char registers = bytes == 64 ? 'e' : bytes == 32 ? 'd' : 'b';
#else
    const char registers = 'n';
#endif
    // The name is mangled as the vector function ABI says.
    auto symbol = message("_ZGV{}N{}{}_{}{}", registers, type.lanes, std::string(arity, 'v'),
                          function, type.bits() == 32 ? "f" : "");
    return dlsym(vector_maths_handle(), symbol.c_str()) ? symbol : "";
}

const void* vector_maths_function(std::string_view function, std::size_t arity, Type type) {
    const auto symbol = vector_maths_symbol(function, arity, type);
    return symbol.empty() ? nullptr : dlsym(vector_maths_handle(), symbol.c_str());
}

} // namespace quern::kernel::ir
