#pragma once

#include <quern/abi/provider.h>
#include <quern/device_info.hpp>
#include <quern/host.hpp>
#include <quern/operand.hpp>

namespace quern {

/// What is to be computed, without the data. Valid only during the call that receives it, so a plan
/// copies what it needs.
class Request {
public:
    explicit Request(const quern_request& raw) : raw_(&raw) {}

    std::string_view operation() const { return raw_->operation; }
    /// The operation's data type: that of its first input, or with no inputs, of its first output.
    DType dtype() const {
        if (raw_->input_count == 0) return output(0).dtype();
        auto first = input(0);
        while (first.kind() == OperandKind::list && first.part_count() > 0) first = first.part(0);
        return first.dtype();
    }

    std::size_t input_count() const { return raw_->input_count; }
    Operand input(std::size_t index) const { return Operand(raw_->inputs[index]); }
    std::size_t output_count() const { return raw_->output_count; }
    Operand output(std::size_t index) const { return Operand(raw_->outputs[index]); }

    /// T is bool, Index, double, std::string or std::vector<Index>, as the operation declares.
    template <class T> T attribute(std::string_view name) const {
        for (const auto& raw : std::span(raw_->attributes, raw_->attribute_count)) {
            if (raw.name != name) continue;
            const auto found = Attribute::from(raw);
            if (const T* value = std::get_if<T>(&found.value)) return *value;
        }
        throw InternalError("{} has no attribute {} of that type", operation(), name);
    }

    DeviceInfo device() const { return DeviceInfo::from(raw_->device); }
    /// For `prepare` only. It outlives the plan, which may keep a copy.
    LentContext context() const {
        if (!raw_->context) throw InternalError("the device is opened only for prepare");
        return LentContext(raw_->context);
    }
    Host host() const { return Host(raw_->host); }
    /// For `prepare`: the one of the provider's variants that was measured as the fastest. Empty,
    /// or not among them any more, means its default.
    std::string_view variant() const { return raw_->variant ? raw_->variant : ""; }
    /// For a step: the request that made its state.
    Request origin() const { return Request(raw_->origin ? *raw_->origin : *raw_); }

    const quern_request& raw() const { return *raw_; }

private:
    const quern_request* raw_;
};

} // namespace quern
