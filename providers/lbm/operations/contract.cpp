// lbm.block, which <quern/lbm/scheme.hpp> and <quern/lbm/block.hpp> specify.
#include "lbm/operations/operations.hpp"
#include "lbm/reference/plain_block.hpp"

#include <cmath>

namespace quern::lbm {
namespace {

using Types = std::vector<TensorType>;

constexpr Index most_groups = Index{1} << 16;
constexpr double most_elements = 0x1p48;

/// An extent that is `open_extent` may be any.
void require_input(Operand input, std::string_view name, DType dtype, const Shape& shape) {
    const auto fits = [](Index wanted, Index given) { return wanted < 0 || wanted == given; };
    if (input.kind() != OperandKind::tensor) throw InvalidArgument("{} must be a tensor", name);
    if (input.dtype() != dtype || !std::ranges::equal(shape, input.shape(), fits)) {
        std::vector<std::string> extents;
        for (const auto extent : shape) extents.push_back(extent < 0 ? "any" : to_text(extent));
        throw InvalidArgument("{} must be {} {}, not {} {}", name, join(extents, " x "), dtype,
                              Shape(input.shape()), input.dtype());
    }
    double count = 1;
    for (const auto extent : input.shape()) count *= std::max(static_cast<double>(extent), 1.0);
    if (count > most_elements)
        throw InvalidArgument("{} is {}: more than 2^48 elements", name, Shape(input.shape()));
}

void check_scheme(const Request& request) {
    const auto scheme = Scheme::of(request);
    const bool is_flat = scheme.lattice == Lattice::d2q9;
    for (const char* name : {"viscosity", "magic"})
        if (const auto value = request.attribute<double>(name); !(value > 0) || std::isinf(value))
            throw InvalidArgument("{} must be finite and above 0, not {}", name, value);
    if (!(scheme.smagorinsky >= 0) || std::isinf(scheme.smagorinsky))
        throw InvalidArgument("smagorinsky must be finite and 0 or more, not {}",
                              scheme.smagorinsky);
    for (const double part : scheme.force)
        if (!std::isfinite(part)) throw InvalidArgument("the force must be finite, not {}", part);
    if (is_flat && scheme.force[2] != 0) throw InvalidArgument("D2Q9 takes no force along z");
    if (const auto bits = request.attribute<Index>("periodic");
        bits < 0 || bits > (is_flat ? 3 : 7))
        throw InvalidArgument("periodic has a bit for each of {} axes, so it cannot be {}",
                              is_flat ? 2 : 3, bits);
    if (scheme.groups < 1 || scheme.groups > most_groups)
        throw InvalidArgument("there must be 1 to {} groups, not {}", most_groups, scheme.groups);
    if (scheme.storage == Storage::half && request.dtype() != f32)
        throw InvalidArgument("f16 storage computes in f32, not {}", request.dtype());
}

Types infer_block(const Request& request) {
    check_scheme(request);
    require_input(request.input(0), "link_values", request.dtype(), {open_extent, 2});
    require_input(request.input(1), "link_cells", i64, {request.input(0).extent(0)});
    require_input(request.input(2), "link_codes", i32, {request.input(0).extent(0)});
    const Index depth = Scheme::of(request).lattice == Lattice::d2q9 ? 1 : open_extent;
    require_input(request.input(3), "solid", u8, {depth, open_extent, open_extent});
    if (request.input(3).size() == 0)
        throw InvalidArgument("a block of {} has no cells", Shape(request.input(3).shape()));
    return {};
}

/// The last extents of a step's tensors.
Index group_count(const Request& step) { return step.origin().attribute<Index>("groups"); }
Index direction_count(const Request& step) {
    return static_cast<Index>(VelocitySet(Scheme::of(step.origin()).lattice).size());
}
Index leaving_count(const Request& step) {
    const VelocitySet set(Scheme::of(step.origin()).lattice);
    Index count = 0;
    for (std::size_t j = 0; j < set.size(); ++j) count += set.leaves(j, 0) ? 1 : 0;
    return count;
}

Shape for_cells(Index width) { return {open_extent, open_extent, open_extent, width}; }
Types gives(const Request& step, const Shape& shape) { return {{step.origin().dtype(), shape}}; }
Types takes(const Request& step, std::string_view name, const Shape& shape) {
    require_input(step.input(0), name, step.origin().dtype(), shape);
    return {};
}

/// The steps in which viscosity reaches across the block: across the narrowest gap between its
/// sides, if it has any.
double diffusion_time(const Request& origin) {
    const auto scheme = Scheme::of(origin);
    auto width = std::ranges::max(origin.input(3).shape());
    for (std::size_t axis = 0; axis < VelocitySet(scheme.lattice).dimensions(); ++axis)
        if (!scheme.is_periodic(axis)) width = std::min(width, origin.input(3).extent(2 - axis));
    return static_cast<double>(width) * static_cast<double>(width) / scheme.viscosity;
}

/// A step does not know how many came before it, nor the flow outside its region. So this is for
/// speeds of the order of 0.1, and for a run of any length that does not amplify its rounding.
/// That adds up for as long as the slowest mode lasts, which is a tenth of the diffusion time.
double rounding_share(const Request& step) {
    constexpr double most = 0x1p-5;
    const auto origin = step.origin();
    if (Scheme::of(origin).storage == Storage::half) return most;
    return std::clamp(origin.dtype().epsilon() * diffusion_time(origin) / 10,
                      origin.dtype() == f32 ? 0x1p-11 : 0x1p-36, most);
}

double largest_output(const Call& call) {
    double largest = 0;
    visit_real(call.output(0).dtype(), [&]<class T>(T) {
        for (const T value : std::span(call.output(0).data<T>(), call.output(0).size()))
            largest = std::max<double>(largest, std::isnan(value) ? HUGE_VAL : std::abs(value));
    });
    return largest;
}

/// `usual` is the size of an element at a speed of 0.1. Nothing is asked of a flow that has
/// diverged.
auto bound_for_cells(double usual) {
    return [=](const Request& step, const Call& call, std::size_t, std::span<double> bounds) {
        const double largest = largest_output(call);
        std::ranges::fill(bounds, largest < 1 ? rounding_share(step) * (usual + largest) : -1);
    };
}

constexpr double usual_speed = 0.1;
constexpr double usual_population = 0.03;

void bound_loads(const Request& step, const Call& call, std::size_t, std::span<double> bounds) {
    const auto origin = step.origin();
    const auto links = static_cast<double>(origin.input(1).size());
    const auto width = static_cast<double>(std::ranges::max(origin.input(3).shape()));
    visit_real(origin.dtype(), [&]<class T>(T) {
        for (Index k = 0; k < std::ssize(bounds); ++k) {
            double arm = width;
            for (Index axis = 0; axis < 3; ++axis)
                arm += std::abs(call.input(0).at<T>(k / 6 * 3 + axis));
            const double noise = usual_population * std::sqrt(links) * (k % 6 < 3 ? 1 : arm);
            const double size = std::abs(call.output(0).at<T>(k));
            bounds[k] = std::isfinite(size) ? rounding_share(step) * (noise + size) : -1;
        }
    });
}

/// The tensor, if there is one, and then scalars.
std::vector<Input> inputs_named(std::string_view tensor, std::span<const char* const> place,
                                std::string_view last = {}) {
    std::vector<Input> inputs;
    if (!tensor.empty()) inputs.push_back({std::string(tensor)});
    for (const char* name : place) inputs.push_back({name, Role::scalar});
    if (!last.empty()) inputs.push_back({std::string(last), Role::scalar});
    return inputs;
}

std::vector<Operation> block_steps() {
    constexpr std::array region{"begin_x", "begin_y", "begin_z", "end_x", "end_y", "end_z"};
    const auto cell = std::span(region).first(3);
    using Step = const Request&;
    std::vector<Operation> steps;
    const auto add = [&](const char* name, std::vector<Input> inputs, const char* output,
                         Types (*infer)(Step)) -> Operation& {
        auto& step = steps.emplace_back();
        step.name = name;
        step.inputs = std::move(inputs);
        if (output) step.outputs.push_back({output});
        step.infer = infer;
        return step;
    };
    add("advance", inputs_named("scales", {}), nullptr,
        [](Step step) { return takes(step, "scales", {open_extent, group_count(step)}); });
    add("read", inputs_named({}, region, "every"), "fields", [](Step step) {
        return gives(step, for_cells(4));
    }).error_bound = bound_for_cells(usual_speed);
    add("save", inputs_named({}, region), "populations", [](Step step) {
        return gives(step, for_cells(direction_count(step)));
    }).error_bound = bound_for_cells(usual_population);
    add("load", inputs_named("populations", cell), nullptr,
        [](Step step) { return takes(step, "populations", for_cells(direction_count(step))); });
    add("loads", inputs_named("centres", {}), "loads", [](Step step) {
        takes(step, "centres", {group_count(step), 3});
        return gives(step, {group_count(step), 6});
    }).error_bound = bound_loads;
    add("fault", {}, "fault", [](Step) { return Types{{i64, {2}}}; });
    add("sweep", inputs_named({}, region), nullptr, [](Step) { return Types{}; });
    add("send", inputs_named({}, region, "side"), "populations", [](Step step) {
        return gives(step, for_cells(leaving_count(step)));
    }).error_bound = bound_for_cells(usual_population);
    add("receive", inputs_named("populations", cell, "side"), nullptr,
        [](Step step) { return takes(step, "populations", for_cells(leaving_count(step))); });
    add("finish", inputs_named("scales", {}), nullptr,
        [](Step step) { return takes(step, "scales", {group_count(step)}); });
    return steps;
}

} // namespace

Attributes attributes_of(const Scheme& scheme) {
    const auto name = [](const auto& names, auto choice) {
        const auto index = static_cast<std::size_t>(choice);
        return index < names.size() ? std::string(names[index]) : to_text(index);
    };
    return {{"lattice", name(lattice_names, scheme.lattice)},
            {"collision", name(collision_names, scheme.collision)},
            {"storage", name(storage_names, scheme.storage)},
            {"viscosity", scheme.viscosity},
            {"magic", scheme.magic},
            {"smagorinsky", scheme.smagorinsky},
            {"force_x", scheme.force[0]},
            {"force_y", scheme.force[1]},
            {"force_z", scheme.force[2]},
            {"periodic", Index{scheme.periodic}},
            {"groups", scheme.groups}};
}

Operation block_operation() {
    return {.name = "lbm.block",
            .summary = "A block of lattice-Boltzmann cells with halos, to step in time",
            .inputs = {{"link_values"},
                       {"link_cells", Role::other},
                       {"link_codes", Role::other},
                       {"solid", Role::other}},
            .attributes = attributes_of({}),
            .dtypes = {f32, f64},
            .infer = infer_block,
            .reference = reference_block,
            .cases = block_cases,
            .steps = block_steps()};
}

} // namespace quern::lbm
