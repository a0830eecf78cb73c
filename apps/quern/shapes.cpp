#include "shapes.hpp"
#include "sparse_operands.hpp"

#include <quern/guarded_call.hpp>

namespace quern::command {
namespace {

Shape parse_shape(const std::string& text) {
    Shape shape;
    if (text == "scalar") return shape;
    for (const auto& extent : split(text, "xX,"))
        shape.push_back(integer_from(extent, "each extent of --shape " + text, 0));
    return shape;
}

/// Of a sparse matrix, only the rows and the columns have to be counted.
Sample outline_of(const TensorType& type, bool is_sparse) {
    double elements = 1;
    for (const auto extent : type.shape) {
        const auto length = static_cast<double>(std::max<Index>(extent, 1));
        elements = is_sparse ? std::max(elements, length) : elements * length;
    }
    if (elements > 0x1p56)
        throw InvalidArgument("--shape {} has too many elements", join(type.shape, "x"));
    return is_sparse ? sparse_outline(type) : Sample{type.dtype, type.shape};
}

/// What `count` inputs with no shapes of their own may have, in the order of preference: all the
/// same, or the last shape for some and its leading extents for the rest.
std::vector<std::vector<Shape>> shapes_after(const Shape& last, bool needs_vector,
                                             std::size_t count) {
    std::vector<std::vector<Shape>> choices;
    if (needs_vector && last.size() == 2) choices.emplace_back(count, Shape{last[1]});
    for (std::size_t whole = 0; whole < std::max<std::size_t>(count, 1); ++whole)
        for (auto rank = last.size() + 1; rank-- > 0;) {
            auto& shapes = choices.emplace_back(whole, last);
            shapes.resize(count, Shape(std::span(last.data(), rank)));
        }
    return choices;
}

} // namespace

Flag shape_flag() {
    return {"shape", "SHAPE...", "Of each input: 512x512, 100 or scalar", Repeat::values};
}

Case outline_from_shapes(Session& session, const Operation& operation, const Settings& settings,
                         DType dtype, const std::vector<std::string>& texts) {
    std::vector<Shape> shapes;
    shapes.reserve(texts.size());
    for (const auto& text : texts) shapes.push_back(parse_shape(text));
    if (shapes.empty()) return {};
    const auto positions = array_inputs(operation);
    auto count = shapes.size();
    for (std::size_t i = count; i < positions.size(); ++i)
        if (!operation.inputs[positions[i]].optional) count = i + 1;
    require_array_count(operation, count);

    const auto are_sparse = sparse_inputs(operation);
    const bool needs_vector = shapes.size() < count && are_sparse[positions[shapes.size() - 1]] &&
                              !are_sparse[positions[shapes.size()]];
    std::exception_ptr first_refusal;
    for (const auto& rest : shapes_after(shapes.back(), needs_vector, count - shapes.size())) {
        std::vector<TensorType> arrays;
        arrays.reserve(count);
        for (std::size_t i = 0; i < count; ++i)
            arrays.push_back({own_dtype(operation, positions[i], dtype).value_or(dtype),
                              i < shapes.size() ? shapes[i] : rest[i - shapes.size()]});
        const auto types = input_types(operation, arrays, settings);
        try {
            Case job{.attributes = settings.attributes};
            for (std::size_t i = 0; i < types.size(); ++i)
                job.inputs.push_back(outline_of(types[i], are_sparse[i]));
            size_of(session.runtime(), operation.name, job);
            return job;
        } catch (const InvalidArgument&) {
            if (!first_refusal) first_refusal = std::current_exception();
        }
    }
    std::rethrow_exception(first_refusal);
}

Case case_from_shapes(Session& session, const Operation& operation, const Settings& settings,
                      DType dtype, const std::vector<std::string>& texts) {
    if (!operation.steps.empty())
        throw InvalidArgument("{} makes a state, so only a program can give it other shapes "
                              "than its own",
                              operation.name);
    const auto types = outline_from_shapes(session, operation, settings, dtype, texts).inputs;
    const auto cases = operation.cases(dtype);
    Case made{.inputs = cases.empty() ? std::vector<Sample>() : cases.front().inputs};
    made.inputs.resize(types.size(), Sample::absent());
    for (std::size_t i = 0; i < types.size(); ++i) {
        auto& sample = made.inputs[i];
        if (settings.scalars.contains(i))
            sample = Sample::scalar(settings.scalars.at(i).real());
        else if (types[i].kind == OperandKind::sparse)
            sample = sparse_example(types[i], session.runtime().host());
        else if (operation.inputs[i].role != Role::scalar)
            sample = {.dtype = types[i].dtype,
                      .shape = types[i].shape,
                      .low = sample.low,
                      .high = sample.high,
                      .values = sample.values,
                      .format = sample.kind == OperandKind::tensor ? sample.format : ""};
    }
    return made;
}

} // namespace quern::command
