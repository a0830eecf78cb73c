#include "tuning/shape_class.hpp"

#include <cmath>

namespace quern::detail {
namespace {

std::string operand_class(Operand operand) {
    auto text = shape_class(operand.dtype(), operand.shape(), operand.strides());
    if (operand.kind() == OperandKind::tensor) return text;
    std::vector<std::string> parts;
    parts.reserve(operand.part_count());
    for (std::size_t i = 0; i < operand.part_count(); ++i)
        parts.push_back(operand_class(operand.part(i)));
    if (operand.kind() == OperandKind::list) return message("({})", join(parts));
    return message("{} {} ({})", operand.format(),
                   shape_class(operand.dtype(), operand.shape(), {}), join(parts));
}

} // namespace

Index size_class(Index size) {
    if (size == 0) return 0;
    const auto exponent = std::lround(std::log2(std::abs(static_cast<double>(size))));
    return (size < 0 ? -1 : 1) * (Index{1} << std::min(exponent, 62L));
}

std::string shape_class(DType dtype, std::span<const Index> shape, std::span<const Index> strides) {
    Shape classes;
    // The strides of the last two axes that have any.
    Index last = 0;
    Index before_last = 0;
    bool is_contiguous = true;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        classes.push_back(size_class(shape[axis]));
        if (shape[axis] < 2 || strides.empty()) continue;
        before_last = std::exchange(last, strides[axis]);
        is_contiguous = last == 1;
    }
    return message("{} {}{}", dtype, join(classes, "x"),
                   is_contiguous      ? ""
                   : before_last == 1 ? " columns"
                                      : " strided");
}

std::string shape_class(const Operation& operation, const Request& request) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < operation.inputs.size(); ++i)
        if (const auto& input = operation.inputs[i]; input.role != Role::scalar && !input.optional)
            parts.push_back(operand_class(request.input(i)));
    for (std::size_t i = 0; parts.empty() && i < request.output_count(); ++i)
        parts.push_back(operand_class(request.output(i)));
    for (const auto& raw : std::span(request.raw().attributes, request.raw().attribute_count))
        std::visit(
            [&]<class T>(const T& value) {
                if constexpr (std::is_same_v<T, std::vector<Index>>)
                    parts.push_back(message("{}={}", raw.name, join(value, " ")));
                else if constexpr (!std::is_same_v<T, double>)
                    parts.push_back(message("{}={}", raw.name, value));
            },
            Attribute::from(raw).value);
    return join(parts);
}

} // namespace quern::detail
