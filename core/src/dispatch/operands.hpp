// Values as the C operands that providers get, and back.
#pragma once

#include "tensor/storage.hpp"

#include <quern/value.hpp>

#include <boost/container/small_vector.hpp>

namespace quern::detail {

/// Points into the values that it was given, and into itself.
class Operands {
public:
    Operands() = default;
    Operands(const Operands&) = delete;
    Operands& operator=(const Operands&) = delete;
    ~Operands() = default;

    /// Appends an input that work in `queue` is about to read.
    void read(const Value& value, QueueHandle queue) { fill(items_.emplace_back(), value, queue); }
    /// Appends an output that work in `queue` is about to write.
    void write(const Tensor& tensor, QueueHandle queue) {
        set(items_.emplace_back(), tensor, queue, Access::write);
    }
    static void set(quern_operand& operand, const Tensor& tensor, QueueHandle queue, Access access);

    /// Appends absent operands.
    void pad(std::size_t count) {
        while (items_.size() < count) items_.emplace_back();
    }
    quern_operand& operator[](std::size_t index) { return items_[index]; }
    std::span<const quern_operand> all() const { return {items_.data(), items_.size()}; }

private:
    void fill(quern_operand& operand, const Value& value, QueueHandle queue);

    boost::container::small_vector<quern_operand, 6> items_;
    bridge::Arena parts_;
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
