#pragma once

#include "dispatch/operands.hpp"

#include <quern/invoke.hpp>

namespace quern::detail {

/// CallOptions, without the copies.
struct Dispatch {
    /// If null, the device that holds the operands.
    const Device* device = nullptr;
    /// If null, the default one.
    QueueHandle queue = nullptr;
    std::string_view pin;
    const Control* control = nullptr;
    bool cross_check = false;
    /// If given, a single output that is made goes here instead of being returned.
    Tensor* single_output = nullptr;

    static Dispatch from(const CallOptions& options) {
        return {options.queue ? &options.queue->device() : nullptr,
                options.queue ? options.queue->handle() : nullptr, options.provider,
                &options.control, options.cross_check};
    }
    const Control& watcher() const { return control ? *control : nobody(); }
    static const Control& nobody();
};

/// The device that holds the operands, where 0-dimensional ones may be on the host instead. Null if
/// there is no tensor among them. Throws if they are on two.
const Device* device_of(std::string_view operation, std::span<const Value> inputs,
                        std::span<const Tensor> outputs, const Device* known);

/// Runs an operation. With no `outputs`, it makes them and returns them.
std::vector<Tensor> execute(std::string_view operation, std::span<const Value> inputs,
                            std::span<const Tensor> outputs, const Attributes& attributes,
                            const Dispatch& dispatch);

} // namespace quern::detail
