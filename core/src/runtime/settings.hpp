#pragma once

#include <quern/runtime_options.hpp>

#include <set>

namespace quern::detail {

/// What a user can change while a runtime lives. Names are in lower case. A snapshot never changes.
struct Settings {
    std::set<std::string> disabled;
    std::map<std::string, int> priorities;
    /// From operation to provider.
    std::map<std::string, std::string> pins;
    bool strict = false;
    bool cross_check = false;
    LogCallback log;

    int priority_of(const std::string& name, int otherwise) const {
        const auto found = priorities.find(name);
        return found == priorities.end() ? otherwise : found->second;
    }
    std::string pin_of(const std::string& operation) const {
        const auto found = pins.find(operation);
        return found == pins.end() ? "" : found->second;
    }
};

/// Adds the environment and the defaults. Throws InvalidArgument for a variable that makes no
/// sense.
RuntimeOptions completed(RuntimeOptions options);
Settings settings_from(const RuntimeOptions& options);

} // namespace quern::detail
