#include "dispatch/contract.hpp"
#include "dispatch/operands.hpp"
#include "dispatch/samples.hpp"

#include <quern/invoke.hpp>
#include <quern/run_case.hpp>
#include <quern/runtime.hpp>

#include <random>

namespace quern {
namespace {

/// A tensor in the middle of a buffer whose other bytes are all ones, which is NaN. So reading
/// beside it spoils the result, and writing beside it shows.
class Guarded {
public:
    Guarded(const TensorType& type, SampleLayout layout, const Device& device) {
        const auto& shape = type.shape;
        const auto strides = detail::sample_strides(shape, layout);
        const Index margin = layout == SampleLayout::padded ? 65 : 64;
        const auto [begin, end] = span_of(shape, strides, 0);
        const auto length = end - begin + 2 * margin;
        const std::vector<unsigned char> ones(length * type.dtype.size(), 0xff);
        buffer_ = Tensor::from_host(ones.data(), {length}, type.dtype, device);
        view_ = buffer_.as_strided(shape, strides, margin - begin);
    }

    const Tensor& view() const { return view_; }

    bool is_intact() const {
        const auto host = buffer_.device().runtime().host();
        const auto copy = buffer_.to_device(host).clone();
        const Guarded blank({view_.dtype(), view_.shape()}, SampleLayout::row_major, host);
        copy.as_strided(view_.shape(), view_.strides(), view_.offset()).copy_from(blank.view());
        const auto* bytes = static_cast<const unsigned char*>(copy.bytes());
        return std::all_of(bytes, bytes + copy.size() * copy.dtype().size(),
                           [](unsigned char byte) { return byte == 0xff; });
    }

private:
    Tensor buffer_;
    Tensor view_;
};

Tensor sample_values(const Sample& sample, const Device& host, std::uint64_t seed) {
    std::mt19937_64 engine(seed);
    std::size_t drawn = 0;
    const auto next = [&] {
        if (!sample.values.empty()) return sample.values[drawn++ % sample.values.size()];
        return sample.low +
               (sample.high - sample.low) * static_cast<double>(engine() >> 11U) * 0x1p-53;
    };
    const auto values = Tensor::empty(sample.shape, c128, host);
    for (auto& value : std::span(values.data<std::complex<double>>(), values.size())) {
        value = next();
        if (sample.dtype.is_complex()) value.imag(next());
    }
    return values.astype(sample.dtype);
}

} // namespace

Shape detail::sample_strides(const Shape& shape, SampleLayout layout) {
    auto extents = shape;
    const auto last = shape.size() - 1;
    const bool is_turned = layout == SampleLayout::column_major && shape.size() > 1;
    if (is_turned) std::swap(extents[last - 1], extents[last]);
    if (layout == SampleLayout::padded && !shape.empty()) extents[last] += 3;
    auto strides = row_major_strides(extents);
    if (is_turned) std::swap(strides[last - 1], strides[last]);
    if (layout == SampleLayout::scattered)
        for (std::size_t axis = 0; axis < shape.size(); ++axis) strides[axis] *= -2;
    return strides;
}

std::vector<Value> detail::make_samples(const std::vector<Sample>& samples, const Device& device,
                                        std::uint64_t seed) {
    return bridge::collect(samples.data(), samples.size(), [&](const Sample& sample) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        return make_sample(sample, device, seed);
    });
}

using detail::make_samples;

Value make_sample(const Sample& sample, const Device& device, std::uint64_t seed) {
    if (sample.kind == OperandKind::absent) return {};
    if (sample.kind == OperandKind::list)
        return Value::list(make_samples(sample.parts, device, seed));
    if (sample.kind == OperandKind::sparse)
        return Value::sparse(sample.format, sample.dtype, sample.shape,
                             make_samples(sample.parts, device, seed));
    if (sample.shape.empty() && sample.dtype == f64 && sample.values.size() == 1)
        return sample.values.front();
    const Guarded guarded({sample.dtype, sample.shape}, sample.layout, device);
    guarded.view().copy_from(sample_values(sample, device.runtime().host(), seed));
    return guarded.view();
}

void run_case(const Device& device, std::string_view name, const std::string& provider,
              const Case& conformance_case, std::uint64_t seed, const Control& control) {
    const auto& [case_name, samples, attributes, steps] = conformance_case;
    const auto& operation = device.runtime().operation(name);
    const auto inputs = make_samples(samples, device, seed);
    const CallOptions options{{control.stop}, device.create_queue(), provider, true};
    if (!operation.steps.empty()) {
        StateHandle state(name, inputs, attributes, options);
        for (const auto& step : steps)
            state.step(step.name, make_samples(step.inputs, device, ++seed), options.control);
        return;
    }

    detail::Operands operands;
    for (const auto& input : inputs) operands.read(input, options.queue->handle());
    const detail::Contract contract(operation, device.state(), operands.all(), {}, attributes);
    std::vector<Guarded> guards;
    std::vector<Tensor> outputs;
    for (const auto& type : contract.output_types()) {
        if (std::ranges::count(type.shape, open_extent) > 0)
            return static_cast<void>(invoke(name, inputs, attributes, options));
        const auto updated = static_cast<std::size_t>(operation.outputs[outputs.size()].updates);
        const auto layout =
            updated < samples.size() ? samples[updated].layout : SampleLayout::row_major;
        outputs.push_back(guards.emplace_back(type, layout, device).view());
    }
    invoke_into(name, inputs, outputs, attributes, options);
    for (std::size_t i = 0; i < guards.size(); ++i)
        if (!guards[i].is_intact())
            throw CheckFailed("{} ({} on {}) wrote outside its output {}", name, provider,
                              device.id(), operation.outputs[i].name);
}

} // namespace quern
