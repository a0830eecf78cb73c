#pragma once

#include <quern/bridge/status.hpp>

namespace quern::detail {

struct Failure {
    ErrorKind kind;
    std::string text;
};

/// The exception that is being handled, of whatever type. Cancelled is thrown on instead.
inline Failure current_failure() {
    const bridge::Text text;
    const auto kind = static_cast<ErrorKind>(bridge::guarded(text.sink(), [] { throw; }));
    if (kind == ErrorKind::cancelled) throw;
    return {kind, text.str()};
}

} // namespace quern::detail
