#pragma once

#include <quern/abi/types.h>
#include <quern/message.hpp>

#include <stdexcept>

namespace quern {

enum class ErrorKind : quern_status {
    invalid_argument = QUERN_INVALID_ARGUMENT,
    file = QUERN_FILE_ERROR,
    unavailable = QUERN_UNAVAILABLE,
    out_of_memory = QUERN_OUT_OF_MEMORY,
    device_failure = QUERN_DEVICE_FAILURE,
    computation_failed = QUERN_COMPUTATION_FAILED,
    check_failed = QUERN_CHECK_FAILED,
    cancelled = QUERN_CANCELLED,
    internal = QUERN_INTERNAL_ERROR,
};

inline std::string to_string(ErrorKind kind) {
    switch (kind) {
    case ErrorKind::invalid_argument: return "invalid_argument";
    case ErrorKind::file: return "file";
    case ErrorKind::unavailable: return "unavailable";
    case ErrorKind::out_of_memory: return "out_of_memory";
    case ErrorKind::device_failure: return "device_failure";
    case ErrorKind::computation_failed: return "computation_failed";
    case ErrorKind::check_failed: return "check_failed";
    case ErrorKind::cancelled: return "cancelled";
    case ErrorKind::internal: break;
    }
    return "internal";
}

/// The base of all that quern throws. An error keeps its kind when it crosses to or from a plugin.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& text) : std::runtime_error(text), kind_(kind) {}
    ErrorKind kind() const { return kind_; }

private:
    ErrorKind kind_;
};

template <ErrorKind Kind> class __attribute__((visibility("default"))) ErrorOf : public Error {
public:
    template <class... Values>
    explicit ErrorOf(std::string_view pattern, const Values&... values)
        : Error(Kind, message(pattern, values...)) {}
};

// Each is a class of its own, so that an error which nobody catches is shown by that name.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUERN_ERROR(Name, kind)                                                                    \
    struct __attribute__((visibility("default"))) Name : ErrorOf<ErrorKind::kind> {                \
        using ErrorOf::ErrorOf;                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

/// The caller broke a contract: a shape, a type, a name.
QUERN_ERROR(InvalidArgument, invalid_argument);
/// A file cannot be read, understood or written.
QUERN_ERROR(FileError, file);
/// A device, plugin, provider or data type is not to be had.
QUERN_ERROR(Unavailable, unavailable);
QUERN_ERROR(OutOfMemory, out_of_memory);
/// A driver or its compiler reported an error.
QUERN_ERROR(DeviceFailure, device_failure);
/// The numbers have no answer: singular, diverged, not finite.
QUERN_ERROR(ComputationFailed, computation_failed);
/// A result disagrees with the reference.
QUERN_ERROR(CheckFailed, check_failed);
QUERN_ERROR(Cancelled, cancelled);
/// A defect in quern or a plugin.
QUERN_ERROR(InternalError, internal);
#undef QUERN_ERROR

/// Throws the error type of this kind.
[[noreturn]] inline void throw_error(ErrorKind kind, std::string_view text) {
    switch (kind) {
    case ErrorKind::invalid_argument: throw InvalidArgument(text);
    case ErrorKind::file: throw FileError(text);
    case ErrorKind::unavailable: throw Unavailable(text);
    case ErrorKind::out_of_memory: throw OutOfMemory(text);
    case ErrorKind::device_failure: throw DeviceFailure(text);
    case ErrorKind::computation_failed: throw ComputationFailed(text);
    case ErrorKind::check_failed: throw CheckFailed(text);
    case ErrorKind::cancelled: throw Cancelled(text);
    case ErrorKind::internal: break;
    }
    throw InternalError(text);
}

} // namespace quern
