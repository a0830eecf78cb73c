#pragma once

#include "device/device_state.hpp"

#include <quern/operation.hpp>

namespace quern::detail {

/// A request that its operation has accepted. It owns all that the request points to, and no data.
class Contract {
public:
    /// With no `outputs` they are row-major. Throws InvalidArgument with the operation's name.
    Contract(const Operation& operation, DeviceState& device, std::span<const quern_operand> inputs,
             std::span<const quern_operand> outputs, const Attributes& attributes,
             const Contract* origin = nullptr);

    /// For inputs that are made from these recipes.
    static Contract of_samples(const Operation& operation, DeviceState& device,
                               const std::vector<Sample>& inputs, const Attributes& attributes);

    const Operation& operation() const { return *operation_; }
    Request request() const { return Request(*request_); }
    const std::vector<TensorType>& output_types() const { return output_types_; }
    /// Whether the provider must say how large an output is.
    bool has_open_extents() const { return has_open_extents_; }
    /// For `prepare`.
    void lend(const quern_context* context) { request_->context = context; }
    /// For `prepare`. Empty means the default.
    void set_variant(const std::string& name) {
        request_->variant = name.empty() ? nullptr : arena_.text(name);
    }

private:
    void take_inputs(std::span<const quern_operand> inputs);
    void take_attributes(const Attributes& attributes);
    void take_outputs(std::span<const quern_operand> outputs, const DeviceState& device);

    const Operation* operation_;
    bridge::Arena arena_;
    quern_request* request_;
    quern_operand* inputs_ = nullptr;
    std::vector<TensorType> output_types_;
    bool has_open_extents_ = false;
};

} // namespace quern::detail
