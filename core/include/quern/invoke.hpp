// Calls an operation by its name. The domains' typed functions are made of these.
#pragma once

#include <quern/attribute.hpp>
#include <quern/control.hpp>
#include <quern/value.hpp>

#include <optional>

namespace quern {

struct CallOptions {
    Control control;
    /// Without one, the device's default queue.
    std::optional<Queue> queue;
    /// Pins the provider for this call.
    std::string provider;
    /// Repeats the call on the reference, and throws CheckFailed if they disagree.
    bool cross_check = false;
};

/// Queues the operation on the device that holds its tensors, and returns its row-major outputs.
std::vector<Tensor> invoke(std::string_view operation, Values inputs,
                           const Attributes& attributes = {}, const CallOptions& options = {});

/// The same, into the caller's tensors. An output may share memory with an input.
void invoke_into(std::string_view operation, Values inputs, std::span<const Tensor> outputs,
                 const Attributes& attributes = {}, const CallOptions& options = {});

/// The result of an operation with steps, such as a factorisation. One thread uses it at a time.
class StateHandle {
public:
    StateHandle(std::string_view operation, Values inputs, const Attributes& attributes = {},
                const CallOptions& options = {});
    StateHandle(StateHandle&&) noexcept;
    StateHandle& operator=(StateHandle&&) noexcept;
    ~StateHandle();

    /// Queued where the state was made.
    std::vector<Tensor> step(std::string_view name, Values inputs = {},
                             const Control& control = {});

private:
    struct Held;
    std::unique_ptr<Held> held_;
};

} // namespace quern
