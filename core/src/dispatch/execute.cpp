#include "dispatch/execute.hpp"

#include "dispatch/cross_check.hpp"
#include "dispatch/planner.hpp"
#include "dispatch/running_call.hpp"

namespace quern {
namespace detail {
namespace {

struct Placement {
    std::string_view operation;
    const Device* device;
    /// Where the host scalars are, in case there is nothing else.
    const Device* fallback = nullptr;

    void add(const Tensor& tensor) {
        const auto& own = tensor.storage().device();
        if (tensor.rank() == 0 && own.state().is_host()) {
            fallback = &own;
        } else if (!device) {
            device = &own;
        } else if (own != *device) {
            throw InvalidArgument(
                "{}: its operands are on both {} and {}{}: move them with to_device", operation,
                device->id(), own.id(), device->id() == own.id() ? " of another runtime" : "");
        }
    }
    void add(std::span<const Value> values) {
        for (const auto& value : values) {
            if (value.tensor().is_defined())
                add(value.tensor());
            else if (value.compound())
                add(value.compound()->parts);
        }
    }
};

bool overlaps(const Tensor& output, const Value& input) {
    if (input.tensor().is_defined()) return may_overlap(output, input.tensor());
    return input.compound() && std::ranges::any_of(input.compound()->parts, [&](const Value& part) {
               return overlaps(output, part);
           });
}

bool outputs_clobber_inputs(const Operation& operation, std::span<const Value> inputs,
                            std::span<const Tensor> outputs) {
    for (std::size_t o = 0; o < outputs.size(); ++o)
        for (std::size_t i = 0; i < inputs.size(); ++i)
            if (static_cast<int>(i) != operation.outputs[o].updates &&
                overlaps(outputs[o], inputs[i]))
                return true;
    return false;
}

} // namespace

const Control& Dispatch::watcher() const {
    static const auto& nobody = *new Control;
    return control ? *control : nobody;
}

const Device* device_of(std::string_view operation, std::span<const Value> inputs,
                        std::span<const Tensor> outputs, const Device* known) {
    Placement placement{operation, known};
    placement.add(inputs);
    for (const auto& output : outputs) placement.add(output);
    for (const auto& output : outputs)
        if (placement.device && output.storage().device() != *placement.device)
            throw InvalidArgument("{}: an output is on {}, but its inputs are on {}", operation,
                                  output.device().id(), placement.device->id());
    return placement.device ? placement.device : placement.fallback;
}

std::vector<Tensor> execute(std::string_view name, std::span<const Value> values,
                            std::span<const Tensor> tensors, const Attributes& attributes,
                            const Dispatch& dispatch) {
    const auto* device = device_of(name, values, tensors, dispatch.device);
    if (!device) {
        const auto fallback = default_device();
        auto placed = dispatch;
        placed.device = &fallback;
        return execute(name, values, tensors, attributes, placed);
    }
    auto& open = device->state().open();
    open.driver();
    auto* queue = dispatch.queue ? dispatch.queue : open.default_queue();

    Operands inputs;
    Operands outputs;
    for (const auto& value : values) inputs.read(value, queue);
    for (const auto& tensor : tensors) outputs.write(tensor, queue);
    const auto prepared =
        plan_for(device->state(), name, dispatch.pin, attributes, inputs.all(), outputs.all());
    const auto& operation = prepared->contract.operation();
    if (!operation.steps.empty())
        throw InvalidArgument("{} makes a state: call it through a StateHandle", name);
    if (outputs_clobber_inputs(operation, values, tensors)) {
        const auto apart = execute(name, values, {}, attributes, dispatch);
        for (std::size_t i = 0; i < apart.size(); ++i) tensors[i].copy_from(apart[i]);
        return {};
    }

    std::unique_ptr<CrossCheck> check;
    if (prepared->cross_check || dispatch.cross_check)
        check = std::make_unique<CrossCheck>(operation, *device, values, attributes,
                                             dispatch.watcher());
    RunningCall call(prepared->contract, *device, queue, dispatch.watcher(), values, inputs,
                     outputs, tensors);
    prepared->count_call(device->state().runtime());
    call.run(prepared->usage->provider, [&](const Call& running) { prepared->plan->run(running); });
    auto made = call.take_outputs();
    if (check) check->compare(tensors.empty() ? made : tensors, *prepared->usage);
    return made;
}

} // namespace detail

std::vector<Tensor> invoke(std::string_view operation, Values inputs, const Attributes& attributes,
                           const CallOptions& options) {
    return detail::execute(operation, inputs, {}, attributes, detail::Dispatch::from(options));
}

void invoke_into(std::string_view operation, Values inputs, std::span<const Tensor> outputs,
                 const Attributes& attributes, const CallOptions& options) {
    detail::execute(operation, inputs, outputs, attributes, detail::Dispatch::from(options));
}

} // namespace quern
