// Turns exceptions into status codes and back: the one place where each happens.
#pragma once

#include <quern/error.hpp>

#include <algorithm>
#include <cstring>
#include <new>

namespace quern::bridge {

/// Runs C++ on behalf of a C caller.
template <class Body> quern_status guarded(const quern_message* error, Body&& body) noexcept {
    const auto fail = [&](quern_status status, const char* text) {
        if (error) error->set(error->self, text);
        return status;
    };
    try {
        body();
        return QUERN_OK;
    } catch (const Error& failure) {
        return fail(static_cast<quern_status>(failure.kind()), failure.what());
    } catch (const std::bad_alloc&) {
        return fail(QUERN_OUT_OF_MEMORY, "out of host memory");
    } catch (const std::exception& failure) {
        return fail(QUERN_INTERNAL_ERROR, failure.what());
    } catch (...) {
        return fail(QUERN_INTERNAL_ERROR, "an exception of an unknown type was thrown");
    }
}

/// Receives a quern_message.
class Text {
public:
    Text() = default;
    Text(const Text&) = delete;
    Text& operator=(const Text&) = delete;
    ~Text() = default;

    const quern_message* sink() const { return &sink_; }
    const std::string& str() const { return text_; }

private:
    std::string text_;
    quern_message sink_{&text_, [](void* self, const char* text) {
                            guarded(nullptr,
                                    [&] { *static_cast<std::string*>(self) = text ? text : ""; });
                        }};
};

/// Calls `function(arguments..., error)` and throws if it fails.
template <class Function, class... Arguments>
void checked(Function function, Arguments... arguments) {
    if (!function) throw Unavailable("the plugin lacks a function that this call needs");
    const Text error;
    if (const quern_status status = function(arguments..., error.sink()); status != QUERN_OK)
        throw_error(static_cast<ErrorKind>(status),
                    error.str().empty() ? "it failed and gave no reason" : error.str());
}

/// A table as this build declares it, from a side that may be older or newer.
template <class Table> Table widened(const Table* table) {
    if (!table) throw InternalError("the plugin gave a null table");
    Table copy{};
    std::memcpy(&copy, table, std::min(table->struct_size, sizeof copy));
    return copy;
}

inline std::string text_of(const char* text) { return text ? text : ""; }

} // namespace quern::bridge
