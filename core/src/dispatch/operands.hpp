// Values as the C operands that providers get, and back.
#pragma once

#include "dispatch/short_list.hpp"
#include "tensor/storage.hpp"

#include <quern/value.hpp>

namespace quern::detail {

/// Points into the values that it was given, and into itself.
class Operands {
public:
    Operands() = default;
    Operands(const Operands&) = delete;
    Operands& operator=(const Operands&) = delete;
    [[gnu::always_inline]] ~Operands() = default;

    /// Appends an input that work in `queue` is about to read.
    [[gnu::always_inline]] void read(const Value& value, QueueHandle queue) {
        if (value.tensor().is_defined())
            return set(*items_.extend(1), value.tensor(), queue, Access::read);
        auto& operand = append();
        if (value.kind() != OperandKind::absent) fill(operand, value, queue);
    }
    /// Appends an output that work in `queue` is about to write.
    [[gnu::always_inline]] void write(const Tensor& tensor, QueueHandle queue) {
        set(*items_.extend(1), tensor, queue, Access::write);
    }
    [[gnu::always_inline]] static void set(quern_operand& operand, const Tensor& tensor,
                                           QueueHandle queue, Access access) {
        auto& storage = tensor.storage();
        const auto& device = storage.device().state();
        void* const memory = storage.use(queue, access);
        operand.kind = QUERN_OPERAND_TENSOR;
        operand.format = nullptr;
        operand.parts = nullptr;
        operand.part_count = 0;
        operand.view = {memory,
                        device.accelerator(),
                        device.index(),
                        static_cast<std::int32_t>(tensor.rank()),
                        tensor.dtype().raw(),
                        tensor.shape().data(),
                        tensor.strides().data(),
                        static_cast<std::uint64_t>(tensor.offset()) * tensor.dtype().size()};
    }

    /// Appends absent operands.
    void pad(std::size_t count) {
        while (items_.size() < count) append();
    }
    quern_operand& operator[](std::size_t index) { return items_[index]; }
    std::span<const quern_operand> all() const { return items_.all(); }

private:
    /// An absent operand. Clearing it in one piece would take a slow string instruction.
    [[gnu::always_inline]] quern_operand& append() {
        auto& operand = *items_.extend(1);
        operand.kind = QUERN_OPERAND_ABSENT;
        operand.view = {};
        operand.format = nullptr;
        operand.parts = nullptr;
        operand.part_count = 0;
        return operand;
    }
    void fill(quern_operand& operand, const Value& value, QueueHandle queue);

    ShortList<quern_operand, 6> items_;
    std::unique_ptr<bridge::Arena> parts_;
};

/// Values over a caller's operands, whose memory it uses in `queue`.
std::vector<Value> borrow(std::span<const quern_operand> operands, const Device& device,
                          QueueHandle queue);
std::vector<Tensor> borrow_outputs(std::span<const quern_operand> operands, const Device& device,
                                   QueueHandle queue);

/// The same values with each tensor replaced.
std::vector<Value> map_tensors(std::span<const Value> values,
                               const std::function<Tensor(const Tensor&)>& replace);

} // namespace quern::detail
