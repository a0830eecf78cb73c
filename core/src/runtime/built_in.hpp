// What works with no plugin at all.
#pragma once

#include <quern/runtime_options.hpp>

namespace quern::detail {

class RuntimeState;

inline constexpr std::string_view built_in_name = "built-in";
inline constexpr std::string_view reference_name = "reference";
inline constexpr std::string_view via_host_name = "via-host";

/// The domains define this, so that core need not know them.
std::vector<Operation> domain_operations();

/// The `cpu` device, the domains' operations, and the providers `reference` and `via-host`. These
/// two serve every operation, so the runtime fills in their offers.
EmbeddedPlugin built_in_plugin(RuntimeState& runtime);

} // namespace quern::detail
