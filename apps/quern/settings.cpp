#include "settings.hpp"

#include <quern/formats/number.hpp>

namespace quern::command {
namespace {

void parse_into(bool& value, const std::string& text, const std::string& what) {
    const auto is_one_of = [&](std::initializer_list<const char*> words) {
        return std::ranges::any_of(words, [&](const char* word) { return same_name(word, text); });
    };
    value = is_one_of({"true", "yes", "on", "1"});
    if (!value && !is_one_of({"false", "no", "off", "0"}))
        throw InvalidArgument("{} takes true or false, not '{}'", what, text);
}

void parse_into(Index& value, const std::string& text, const std::string& what) {
    value = integer_from(text, what, INT64_MIN);
}

void parse_into(double& value, const std::string& text, const std::string& what) {
    value = real_from(text, what);
}

void parse_into(std::string& value, const std::string& text, const std::string& /*what*/) {
    value = text;
}

void parse_into(std::vector<Index>& values, const std::string& text, const std::string& what) {
    values.clear();
    if (text.empty()) return;
    for (const auto& item : split(text, ",")) values.push_back(integer_from(item, what, INT64_MIN));
}

std::vector<std::string> setting_names(const Operation& operation) {
    std::vector<std::string> names;
    for (const auto& input : operation.inputs)
        if (input.role == Role::scalar) names.push_back(input.name);
    for (const auto& attribute : operation.attributes) names.push_back(attribute.name);
    return names;
}

/// The operation's own spelling of the name. An exact match wins, as it may have both G and g.
std::string setting_name(const Operation& operation, const std::string& typed) {
    const auto names = setting_names(operation);
    if (std::ranges::count(names, typed) > 0) return typed;
    for (const auto& name : names)
        if (same_name(name, typed)) return name;
    throw InvalidArgument("there is no setting '{}'.{} {}", typed, suggestion(typed, names),
                          signature(operation));
}

} // namespace

Flag set_flag() {
    return {"set", "NAME=VALUE", "An attribute or a scalar input of the operation", Repeat::flag};
}

bool Settings::has_complex_scalar() const {
    return std::ranges::any_of(scalars, [](const auto& entry) { return entry.second.imag() != 0; });
}

Settings parse_settings(const Arguments& arguments, const Operation& operation) {
    Settings settings;
    std::vector<std::string> seen;
    for (const auto& assignment : arguments.all("set")) {
        const auto parts = split_assignment(assignment, "--set");
        const auto name = setting_name(operation, parts.first);
        const auto& text = parts.second;
        const auto what = "--set " + name;
        if (std::ranges::count(seen, name) > 0) throw InvalidArgument("{} is given twice", what);
        seen.push_back(name);

        const auto declared = std::ranges::find(operation.attributes, name, &Attribute::name);
        if (declared != operation.attributes.end()) {
            std::visit([&](auto& value) { parse_into(value, text, what); },
                       settings.attributes.emplace_back(*declared).value);
            continue;
        }
        const auto number = formats::parse_complex(text);
        if (!number) throw InvalidArgument("{}: {}", what, formats::why_no_number(text));
        const auto input = std::ranges::find(operation.inputs, name, &Input::name);
        settings.scalars[input - operation.inputs.begin()] = *number;
    }
    return settings;
}

std::vector<std::size_t> array_inputs(const Operation& operation) {
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < operation.inputs.size(); ++i)
        if (operation.inputs[i].role != Role::scalar) positions.push_back(i);
    return positions;
}

void require_array_count(const Operation& operation, std::size_t count) {
    const auto positions = array_inputs(operation);
    bool fits = count <= positions.size();
    for (auto i = count; i < positions.size(); ++i)
        fits = fits && operation.inputs[positions[i]].optional;
    if (!fits) throw InvalidArgument("{} input(s) given, but {}", count, signature(operation));
}

std::string signature(const Operation& operation) {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (const auto& input : operation.inputs)
        if (input.role != Role::scalar)
            inputs.push_back(input.optional ? '[' + input.name + ']' : input.name);
    outputs.reserve(operation.outputs.size());
    for (const auto& output : operation.outputs) outputs.push_back(output.name);
    const auto settings = setting_names(operation);
    return message("{} takes {} and gives {}{}", operation.name,
                   inputs.empty() ? "no arrays" : join(inputs, " "),
                   operation.steps.empty() ? join(outputs, " ") : "a state",
                   settings.empty() ? "" : ". Its settings: " + join(settings));
}

std::optional<DType> own_dtype(const Operation& operation, std::size_t input, DType dtype) {
    if (operation.inputs[input].role != Role::other || !operation.cases) return std::nullopt;
    for (const auto& example : operation.cases(dtype))
        if (input < example.inputs.size() && example.inputs[input].kind == OperandKind::tensor)
            return example.inputs[input].dtype;
    return std::nullopt;
}

std::vector<TensorType> input_types(const Operation& operation,
                                    const std::vector<TensorType>& arrays,
                                    const Settings& settings) {
    std::vector<TensorType> types;
    auto array = arrays.begin();
    for (const auto& input : operation.inputs) {
        const bool is_scalar = input.role == Role::scalar;
        if (!is_scalar && array == arrays.end()) break;
        // A scalar's value plays no part in planning, so one that is left out may stand in.
        const bool is_needed = !input.optional || array != arrays.end();
        if (is_scalar && !is_needed && !settings.scalars.contains(types.size())) break;
        types.push_back(is_scalar ? TensorType{f64, {}} : *array++);
    }
    return types;
}

} // namespace quern::command
