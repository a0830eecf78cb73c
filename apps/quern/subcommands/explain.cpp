#include "promotion.hpp"
#include "session.hpp"
#include "settings.hpp"
#include "text_table.hpp"

namespace quern::command {
namespace {

Shape parse_shape(const std::string& text) {
    Shape shape;
    if (text == "scalar") return shape;
    double elements = 1;
    for (const auto& extent : split(text, "xX,")) {
        shape.push_back(integer_from(extent, "each extent of --shape " + text, 0));
        elements *= static_cast<double>(std::max<Index>(shape[shape.size() - 1], 1));
    }
    if (elements > 0x1p56) throw InvalidArgument("--shape {} has too many elements", text);
    return shape;
}

/// The inputs' types. Those with no shape of their own get the last one or, where the contract
/// refuses that, its leading extents.
std::vector<TensorType> types_to_explain(Session& session, const Operation& operation,
                                         const Settings& settings, DType dtype) {
    std::vector<Shape> shapes;
    for (const auto& text : session.arguments().all("shape")) shapes.push_back(parse_shape(text));
    if (shapes.empty()) return {};
    const auto positions = array_inputs(operation);
    auto count = shapes.size();
    for (std::size_t i = count; i < positions.size(); ++i)
        if (!operation.inputs[positions[i]].optional) count = i + 1;
    require_array_count(operation, count);

    std::exception_ptr first_refusal;
    for (auto rank = shapes.back().size() + 1; rank-- > 0;) {
        const Shape repeated(std::span(shapes.back().data(), rank));
        std::vector<TensorType> arrays;
        arrays.reserve(count);
        for (std::size_t i = 0; i < count; ++i)
            arrays.push_back({own_dtype(operation, positions[i], dtype).value_or(dtype),
                              i < shapes.size() ? shapes[i] : repeated});
        auto types = input_types(operation, arrays, settings);
        try {
            session.runtime().requirements(operation.name, types, settings.attributes);
            return types;
        } catch (const InvalidArgument&) {
            if (!first_refusal) first_refusal = std::current_exception();
        }
    }
    std::rethrow_exception(first_refusal);
}

Json candidate_json(const Candidate& candidate) {
    return {{"provider", candidate.provider},
            {"device", candidate.device},
            {"priority", candidate.priority},
            {"reason", candidate.reason}};
}

Result explain_choice(Session& session) {
    const auto name = session.arguments().first_operand();
    if (name.empty())
        throw InvalidArgument("explain needs an operation, before any --shape. Operations: {}",
                              join(session.runtime().operations()));
    const auto& operation = session.main_operation(name);
    const auto settings = parse_settings(session.arguments(), operation);
    const auto dtype =
        job_dtype(operation, {}, session.precision(),
                  session.arguments().has("complex") || settings.has_complex_scalar());
    const auto types = types_to_explain(session, operation, settings, dtype);
    const auto [chosen, candidates] = session.runtime().explain(
        operation.name, types, settings.attributes, session.device_id(), dtype);

    auto list = Json::array();
    TextRows rows{{"DEVICE", "PROVIDER", "PRIORITY", "REASON"}};
    for (const auto& candidate : candidates) {
        list.push_back(candidate_json(candidate));
        rows.push_back(
            {candidate.device, candidate.provider, to_text(candidate.priority), candidate.reason});
    }
    std::vector<Shape> shapes;
    shapes.reserve(types.size());
    for (const auto& type : types) shapes.push_back(type.shape);
    const auto job =
        message("{} in {}{}", operation.name, dtype, shapes.empty() ? "" : " of " + join(shapes));
    Result result{{{"op", operation.name},
                   {"chosen", chosen ? candidate_json(*chosen) : Json()},
                   {"candidates", list}},
                  aligned(rows)};
    if (chosen)
        result.text.insert(0, message("{}: {} on {}\n\n", job, chosen->provider, chosen->device));
    else
        result.failure = Unavailable("nothing can serve {}", job);
    return result;
}

} // namespace

Subcommand explain_subcommand() {
    return {
        .name = "explain",
        .summary = "Say which device and provider would serve an operation, and why",
        .synopsis = "OP [--shape SHAPE...]",
        .most_operands = 1,
        .description =
            "Without --shape, the size of the job plays no part. Inputs with no shape of their\n"
            "own get the last one, or its leading extents where the operation needs that.",
        .flags = {{"shape", "SHAPE...", "Of each input: 512x512, 100 or scalar", Repeat::values},
                  {"complex", "", "For complex inputs"},
                  set_flag()},
        .examples = {"dense.matmul --shape 4096x512 512x512 --precision f32",
                     "nbody.accelerations --shape 1000x3"},
        .run = explain_choice};
}

} // namespace quern::command
