#include "promotion.hpp"
#include "session.hpp"
#include "settings.hpp"

#include <quern/invoke.hpp>

#include <set>

namespace quern::command {
namespace {

/// An operation's arrays in host memory, of the types that it takes.
struct RunInputs {
    DType dtype;
    std::vector<Tensor> arrays;
    /// A bit for each table of one row or column, which may stand for a vector, and for each that
    /// is taken as one at first.
    std::uint64_t may_be_vector = 0;
    std::uint64_t likely_vector = 0;
};

RunInputs read_inputs(Session& session, const Operation& operation, const Settings& settings,
                      std::span<const std::string> paths) {
    const auto positions = array_inputs(operation);
    const auto is_data = [&](std::size_t i) {
        return operation.inputs[positions[i]].role == Role::data;
    };
    std::vector<formats::ArrayFile> files;
    std::vector<formats::ArrayFile> data;
    for (std::size_t i = 0; i < paths.size(); ++i) {
        files.push_back(formats::read_array_file(paths[i], session.read_options()));
        if (is_data(i)) data.push_back(files.back());
    }
    RunInputs inputs{
        job_dtype(operation, data, session.precision(), settings.has_complex_scalar())};
    for (std::size_t i = 0; i < files.size(); ++i) {
        const auto& [values, is_typed] = files[i];
        auto dtype = is_data(i) ? inputs.dtype : values.dtype();
        if (!is_typed) dtype = own_dtype(operation, positions[i], inputs.dtype).value_or(dtype);
        inputs.arrays.push_back(converted(values, dtype, paths[i]));
        if (is_typed || i >= 8) continue;
        const bool is_column = values.shape()[1] == 1;
        if (is_column || values.shape()[0] == 1) inputs.may_be_vector |= 1U << i;
        // A first column stays a matrix, so that a column times a row is their outer product.
        if (is_column && (i > 0 || files.size() == 1)) inputs.likely_vector |= 1U << i;
    }
    return inputs;
}

/// Takes tables as vectors or matrices, in the likeliest way that the operation's contract accepts.
std::vector<TensorType> settle_ranks(const Runtime& runtime, const Operation& operation,
                                     const Settings& settings, RunInputs& inputs) {
    std::vector<std::uint64_t> choices{inputs.likely_vector};
    for (auto vectors = inputs.may_be_vector + 1; vectors-- > 0;)
        if ((vectors & ~inputs.may_be_vector) == 0) choices.push_back(vectors);
    std::exception_ptr first_refusal;
    for (auto vectors : choices) {
        auto arrays = inputs.arrays;
        std::vector<TensorType> types;
        for (auto& array : arrays) {
            if (vectors & 1U) array = array.reshape({array.size()});
            vectors >>= 1U;
            types.push_back({array.dtype(), array.shape()});
        }
        types = input_types(operation, types, settings);
        try {
            runtime.requirements(operation.name, types, settings.attributes);
            inputs.arrays = std::move(arrays);
            return types;
        } catch (const InvalidArgument&) {
            if (!first_refusal) first_refusal = std::current_exception();
        }
    }
    std::rethrow_exception(first_refusal);
}

std::vector<Value> values_on(const Device& device, const Operation& operation,
                             const std::vector<Tensor>& arrays, const Settings& settings) {
    std::vector<Value> values(operation.inputs.size());
    const auto positions = array_inputs(operation);
    for (std::size_t i = 0; i < arrays.size(); ++i)
        values[positions[i]] = arrays[i].to_device(device);
    for (const auto& [position, number] : settings.scalars)
        values[position] = number.imag() == 0 ? Value(number.real()) : Value(number);
    return values;
}

void require_runnable(const Operation& operation, const Settings& settings,
                      const std::vector<std::string>& outputs) {
    if (!operation.steps.empty())
        throw InvalidArgument("{} makes a state and gives no arrays: call it from a program",
                              operation.name);
    for (std::size_t i = 0; const auto& input : operation.inputs) {
        if (input.role == Role::scalar && !input.optional && !settings.scalars.contains(i))
            throw InvalidArgument("{} needs --set {}=NUMBER", operation.name, input.name);
        ++i;
    }
    if (outputs.size() != operation.outputs.size())
        throw InvalidArgument("{} output(s) given after -o, but {}", outputs.size(),
                              signature(operation));
    std::set<std::filesystem::path> distinct;
    for (const auto& path : outputs) {
        formats::require_array_output(path, 0);
        if (!distinct.insert(std::filesystem::absolute(path).lexically_normal()).second)
            throw InvalidArgument("{} is named for two outputs", path);
    }
}

Result run_operation(Session& session) {
    const auto& operands = session.arguments().operands();
    const auto& runtime = session.runtime();
    if (operands.empty())
        throw InvalidArgument("run needs an operation, before -o. Operations: {}",
                              join(runtime.operations()));
    const auto& operation = session.main_operation(operands.front());
    const auto settings = parse_settings(session.arguments(), operation);
    const auto paths = session.arguments().all("output");
    require_array_count(operation, operands.size() - 1);
    require_runnable(operation, settings, paths);

    auto inputs = read_inputs(session, operation, settings, std::span(operands).subspan(1));
    const auto types = settle_ranks(runtime, operation, settings, inputs);
    const auto output_types = runtime.output_types(operation.name, types, settings.attributes);
    for (std::size_t i = 0; i < paths.size(); ++i)
        formats::require_array_output(paths[i], output_types[i].shape.size());
    const auto device = runtime.device(
        session.device_id(), runtime.requirements(operation.name, types, settings.attributes));
    device.synchronize(); // Loading the driver is no part of the computation.

    std::vector<Tensor> outputs;
    const double seconds = session.best_seconds(
        "computing", [&] { outputs.clear(); },
        [&](const Control& control) {
            outputs = invoke(operation.name, values_on(device, operation, inputs.arrays, settings),
                             settings.attributes, {control});
            for (auto& output : outputs) output = output.to_device(runtime.host());
            device.synchronize();
        });

    auto result = session.report(operation.name, device, inputs.dtype, seconds);
    result.json["op"] = operation.name;
    result.json["outputs"] = Json::array();
    for (std::size_t i = 0; i < paths.size(); ++i) {
        const auto& shape = outputs[i].shape();
        const auto& name = operation.outputs[i].name;
        formats::write_array(paths[i], outputs[i], session.control("writing"));
        result.json["outputs"].push_back({{"name", name},
                                          {"path", paths[i]},
                                          {"shape", std::vector(shape.begin(), shape.end())},
                                          {"dtype", to_string(outputs[i].dtype())}});
        result.text += message("wrote {} ({}) to {}\n", name, shape, paths[i]);
    }
    return result;
}

} // namespace

Subcommand run_subcommand() {
    return {
        .name = "run",
        .summary = "Run any operation on files",
        .synopsis = "OP INPUT... -o OUTPUT...",
        .most_operands = SIZE_MAX,
        .description =
            "Inputs are .npy files or text tables; an output's extension names its format. Inputs\n"
            "are converted to one type, as NumPy would. A table of one row or column serves as a\n"
            "vector. `quern providers OP` shows what an operation takes.",
        .flags = {{"output", "FILE...", "A .npy, .csv, .tsv or .txt file for each output",
                   Repeat::values, 'o'},
                  set_flag()},
        .examples = {"dense.matmul a.npy b.csv -o x.npy --set transpose_a=true --set alpha=-2",
                     "nbody.accelerations positions.npy masses.npy -o a.csv --set softening=0.01"},
        .run = run_operation};
}

} // namespace quern::command
