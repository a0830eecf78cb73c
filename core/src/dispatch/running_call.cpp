#include "dispatch/running_call.hpp"

#include "runtime/runtime_state.hpp"
#include "system/failure.hpp"

namespace quern::detail {

RunningCall::RunningCall(const Contract& contract, const Device& device, QueueHandle queue,
                         const Control& control, std::span<const Value> values, Operands& inputs,
                         Operands& outputs, std::span<const Tensor> tensors)
    : contract_(contract), device_(device), control_(control), outputs_(outputs) {
    const auto& operation = contract.operation();
    const auto& types = contract.output_types();
    if (tensors.empty()) {
        made_.reserve(types.size());
        for (const auto& [dtype, shape] : types) {
            if (std::ranges::find(shape, open_extent) == shape.end()) {
                outputs.write(made_.emplace_back(allocate_tensor(shape, dtype, device, queue)),
                              queue);
            } else {
                outputs.pad(made_.size() + 1);
                outputs[made_.size()] = contract.request().output(made_.size()).raw();
                made_.emplace_back();
            }
        }
        tensors = made_;
    }
    inputs.pad(operation.inputs.size());
    for (std::size_t i = 0; i < types.size(); ++i) {
        const int updated = operation.outputs[i].updates;
        if (updated < 0 || inputs[updated].kind == QUERN_OPERAND_ABSENT) continue;
        if (!is_same_view(tensors[i], values[updated].tensor())) {
            tensors[i].copy_from(values[updated].tensor());
            Operands::set(outputs[i], tensors[i], queue, Access::write);
        }
        inputs[updated] = outputs[i];
    }

    static constexpr auto of = [](void* self) { return static_cast<RunningCall*>(self); };
    raw_ = {
        .struct_size = sizeof(quern_call),
        .self = this,
        .inputs = inputs.all().data(),
        .input_count = inputs.all().size(),
        .outputs = outputs.all().data(),
        .output_count = outputs.all().size(),
        .context = device.state().open().table(),
        .queue = queue,
        .host = &device.state().runtime().services(),
        .report = [](void* self, double fraction) -> std::int32_t {
            return of(self)->report(fraction);
        },
        .allocate_output =
            [](void* self, std::size_t index, const Index* shape, const quern_message* error) {
                return bridge::guarded(error, [&] { of(self)->allocate_output(index, shape); });
            },
    };
    if (control.stop.stop_requested()) throw Cancelled("stopped on request");
}

std::vector<Tensor> RunningCall::take_outputs() {
    for (std::size_t i = 0; i < made_.size(); ++i)
        if (!made_[i].is_defined())
            throw InternalError("{}: the provider left the output {} unallocated",
                                contract_.operation().name, contract_.operation().outputs[i].name);
    return std::move(made_);
}

void RunningCall::rethrow(std::string_view provider) const {
    if (callback_failure_) std::rethrow_exception(callback_failure_);
    const auto [kind, text] = current_failure();
    throw_error(kind, message("{} ({} on {}): {}", contract_.operation().name, provider,
                              device_.id(), text));
}

bool RunningCall::report(double fraction) noexcept {
    if (control_.progress && std::this_thread::get_id() == caller_) {
        try {
            control_.progress(fraction);
        } catch (...) {
            callback_failure_ = std::current_exception();
            return true;
        }
    }
    return control_.stop.stop_requested();
}

void RunningCall::allocate_output(std::size_t index, const Index* extents) {
    if (index >= made_.size() || made_[index].is_defined())
        throw InternalError("output {} is not one that the provider allocates", index);
    const auto& [dtype, declared] = contract_.output_types()[index];
    const Shape shape = std::span(extents, declared.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (declared[axis] != open_extent && declared[axis] != shape[axis])
            throw InternalError("output {} must be {}, not {}", index, declared, shape);
    made_[index] = allocate_tensor(shape, dtype, device_, raw_.queue);
    Operands::set(outputs_[index], made_[index], raw_.queue, Access::write);
}

} // namespace quern::detail
