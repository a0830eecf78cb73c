#pragma once

#include "dispatch/contract.hpp"
#include "dispatch/operands.hpp"

#include <quern/control.hpp>

#include <thread>

namespace quern::detail {

/// The host's side of one quern_call. It makes the outputs that were not given, starts those that
/// update an input, and serves the provider's callbacks.
class RunningCall {
public:
    /// `inputs` and `outputs` hold what the caller gave. `tensors` are the outputs, or empty.
    RunningCall(const Contract& contract, const Device& device, QueueHandle queue,
                const Control& control, std::span<const Value> values, Operands& inputs,
                Operands& outputs, std::span<const Tensor> tensors);
    RunningCall(const RunningCall&) = delete;
    RunningCall& operator=(const RunningCall&) = delete;
    ~RunningCall() = default;

    /// Runs `body(call)`. An error gets the operation, the provider and the device put before it.
    template <class Body> void run(std::string_view provider, const Body& body) {
        try {
            body(Call(raw_));
        } catch (...) {
            rethrow(provider);
        }
        if (callback_failure_) std::rethrow_exception(callback_failure_);
    }
    /// The outputs that it made.
    std::vector<Tensor> take_outputs();

private:
    [[noreturn]] void rethrow(std::string_view provider) const;
    bool report(double fraction) noexcept;
    void allocate_output(std::size_t index, const Index* extents);

    const Contract& contract_;
    const Device& device_;
    const Control& control_;
    Operands& outputs_;
    std::vector<Tensor> made_;
    std::thread::id caller_ = std::this_thread::get_id();
    std::exception_ptr callback_failure_;
    quern_call raw_;
};

} // namespace quern::detail
