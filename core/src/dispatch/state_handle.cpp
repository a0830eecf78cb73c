#include "dispatch/cross_check.hpp"
#include "dispatch/execute.hpp"
#include "dispatch/planner.hpp"
#include "dispatch/running_call.hpp"

namespace quern {

struct StateHandle::Held {
    Device device;
    std::optional<Queue> own_queue;
    QueueHandle queue = nullptr;
    std::shared_ptr<const detail::Prepared> prepared;
    std::unique_ptr<detail::CrossCheck> check;
    std::unique_ptr<State> state;
};

StateHandle::StateHandle(std::string_view operation, Values values, const Attributes& attributes,
                         const CallOptions& options) {
    using namespace detail;
    const auto dispatch = Dispatch::from(options);
    const auto* placed = device_of(operation, values, {}, dispatch.device);
    held_ = std::make_unique<Held>(Held{placed ? *placed : default_device(), options.queue});
    const auto& device = held_->device;
    held_->queue = dispatch.queue ? dispatch.queue : device.state().open().default_queue();

    Operands inputs;
    Operands outputs;
    for (const auto& value : values) inputs.read(value, held_->queue);
    held_->prepared =
        plan_for(device.state(), operation, dispatch.pin, attributes, inputs.all(), {});
    const auto& prepared = *held_->prepared;
    if (prepared.contract.operation().steps.empty())
        throw InvalidArgument("{} makes no state: call it with invoke", operation);
    if (prepared.cross_check || options.cross_check)
        held_->check = std::make_unique<CrossCheck>(prepared.contract.operation(), device, values,
                                                    attributes, options.control);
    RunningCall call(prepared.contract, device, held_->queue, options.control, values, inputs,
                     outputs, {});
    prepared.count_call(device.state().runtime());
    call.run(prepared.usage->provider,
             [&](const Call& running) { held_->state = prepared.plan->create_state(running); });
}

StateHandle::StateHandle(StateHandle&&) noexcept = default;
StateHandle& StateHandle::operator=(StateHandle&&) noexcept = default;

StateHandle::~StateHandle() {
    if (held_ && (detail::is_exiting() || held_->device.state().opened()->is_lost_to_fork()))
        [[maybe_unused]]
        const auto* left_to_the_system = held_.release();
}

std::vector<Tensor> StateHandle::step(std::string_view name, Values values,
                                      const Control& control) {
    using namespace detail;
    if (!held_) throw InvalidArgument("the state was moved away");
    const auto& [device, own_queue, queue, prepared, origin_check, state] = *held_;
    const auto& origin = prepared->contract;
    const auto& steps = origin.operation().steps;
    const auto step = std::ranges::find(steps, name, &Operation::name);
    if (step == steps.end())
        throw InvalidArgument("{} has no step '{}'", origin.operation().name, name);
    device_of(name, values, {}, &device);
    device.state().open().driver();

    Operands inputs;
    Operands outputs;
    for (const auto& value : values) inputs.read(value, queue);
    const Contract contract(*step, device.state(), inputs.all(), {}, {}, &origin);
    std::optional<CrossCheck> check;
    if (origin_check) check.emplace(*step, *origin_check, values, control);
    RunningCall call(contract, device, queue, control, values, inputs, outputs, {});
    call.run(prepared->usage->provider,
             [&](const Call& running) { held_->state->step(name, running); });
    auto made = call.take_outputs();
    if (check) check->compare(made, *prepared->usage);
    return made;
}

} // namespace quern
