#include "kernel/compiled/c_definitions.hpp"

namespace quern::kernel::ir {
namespace {

std::string replacing(std::string_view text, char letter, std::string_view by) {
    std::string result;
    for (const char each : text) result += each == letter ? by : std::string_view(&each, 1);
    return result;
}

} // namespace

std::string CDefinitions::type(Type type) {
    auto lane = lane_name_(type.lane());
    if (type.lanes == 1) return lane;
    auto name = message("{}_x{}", lane, type.lanes);
    if (defined_.insert(name).second)
        text_ += message("typedef {} {} __attribute__((vector_size({})));\n", lane, name,
                         type.lanes * type.scalar.size());
    return name;
}

std::string CDefinitions::function(std::string_view name, Type on) {
    auto called = message("{}_{}", name, type(on));
    if (!defined_.insert(called).second) return called;
    const auto [result, parameters, body] = c_function(name, on, target_);
    // A kernel with many calls of a long function would take seconds to compile.
    const bool is_long = body.find("for (") != std::string::npos || name == "gather";
    const auto definition =
        filled(message("{} {} {}({}) {\n    {}\n}\n", is_long ? "static" : "INLINE", result, called,
                       parameters, replacing(body, '\n', "\n    ")),
               on);
    text_ += definition;
    return called;
}

std::optional<Type> CDefinitions::related(char letter, Type type) const {
    switch (letter) {
    case 'V': return type;
    case 'T': return type.lane();
    case 'M': return type.with(type.bits() == 64 ? i64 : i32);
    case 'I': return type.with(target_.index_lane);
    case 'H': return type.with(u16);
    case 'D': return type.with(f64);
    default: return std::nullopt;
    }
}

std::string CDefinitions::placeholder(char letter, Type on) {
    if (const auto other = related(letter, on)) return type(*other);
    switch (letter) {
    case 'N': return to_text(on.lanes);
    case 'B': return to_text(on.scalar.size());
    case 'A': return to_text((1U << on.lanes) - 1);
    case 'F': return on.bits() == 32 ? "f" : "";
    case 'S': return on.bits() == 32 ? "ps" : "pd";
    case 'U': break;
    default: return {'$', letter};
    }
    const auto aligned = type(on);
    auto name = "unaligned_" + aligned;
    if (defined_.insert(name).second)
        text_ += message("typedef {} {} __attribute__((aligned(1)));\n", aligned, name);
    return name;
}

std::string CDefinitions::filled(std::string_view pattern, Type on) {
    std::string result;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
        if (pattern[at] == '$') {
            result += placeholder(pattern[++at], on);
        } else if (pattern[at] == '@') {
            const bool names_type = pattern[at + 2] == ':';
            const auto other = related(pattern[at + 1], on).value_or(on);
            const auto first = at + (names_type ? 3 : 1);
            at = pattern.find('(', first) - 1;
            result += function(pattern.substr(first, at + 1 - first), other);
        } else if (pattern[at] == '`') {
            const auto first = at + 1;
            at = pattern.find('`', first);
            for (int lane = 0; lane < on.lanes; ++lane)
                result.append(lane > 0 ? ", " : "")
                    .append(filled(replacing(pattern.substr(first, at - first), '#', to_text(lane)),
                                   on));
        } else {
            result += pattern[at];
        }
    }
    return result;
}

} // namespace quern::kernel::ir
