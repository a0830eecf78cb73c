#include "nbody/integrators/forces.hpp"

#include "nbody/arguments.hpp"
#include "nbody/integrators/plain_sum.hpp"
#include "nbody/masses.hpp"

#include <quern/dense.hpp>
#include <quern/tensor/indexing.hpp>

#include <numeric>

namespace quern::nbody::integrators {
namespace {

/// Up to this many pairs, a plain loop is done before an operation's call would be.
constexpr double most_plain_pairs = 600;
static_assert((PlainSum::most_sources + 1) * (PlainSum::most_sources + 1) > most_plain_pairs);

bool is_watched(const Runtime& runtime) {
    return runtime.is_cross_checking() || !runtime.pinned("nbody.accelerations").empty() ||
           !runtime.pinned("nbody.field").empty() || !runtime.pinned("nbody.jerks").empty();
}

std::span<Vector> as_vectors(const Tensor& rows) {
    return {reinterpret_cast<Vector*>(rows.data<double>()),
            static_cast<std::size_t>(rows.shape()[0])};
}

} // namespace

Forces::Forces(const Tensor& masses, const SimulationOptions& options, Pins pins)
    : masses_(masses), host_masses_(masses.to_vector<double>()), count_(masses.size()),
      source_count_(count_with_mass(host_masses_)), gravity_(options.gravity),
      is_tree_(options.summation == Summation::tree), opening_angle_(options.opening_angle),
      own_(options.forces), uses_velocity_(std::ranges::any_of(own_, &Force::depends_on_velocity)),
      needs_jerks_(options.integrator == Integrator::hermite), pins_(std::move(pins)) {
    const auto& device = masses.device();
    const auto n = static_cast<double>(count_);
    const auto sources = static_cast<double>(source_count_);
    is_plain_ = device.is_host() && !is_tree_ && n * std::max(sources, 1.0) <= most_plain_pairs &&
                pins_.empty() && !is_watched(device.runtime());
    pairs_ = n * n;
    if (is_plain_) {
        order_.resize(count_);
        std::iota(order_.begin(), order_.end(), 0);
        std::ranges::stable_partition(order_, [this](Index i) { return host_masses_[i] != 0; });
        for (const double mass : host_masses_) pulls_.push_back(gravity_.G * mass);
    } else if (!is_tree_ && 2 * source_count_ < count_) {
        source_indices_ = Tensor::from(rows_with_mass(host_masses_), {source_count_}, device);
        source_masses_ = sources_of(masses).evaluate();
    }
}

std::string_view Forces::operation() const {
    if (is_plain_) return {};
    if (needs_jerks_) return "nbody.jerks";
    if (is_tree_) return "nbody.tree_accelerations";
    return source_indices_.is_defined() ? "nbody.field" : "nbody.accelerations";
}

Tensor Forces::sources_of(const Tensor& rows) const {
    return source_indices_.is_defined() ? take(rows, source_indices_, 0) : rows;
}

template <class T> void Forces::sum_plainly(const T* x, T* a) const {
    PlainSum{order_, source_count_, pulls_.data(), gravity_.softening}(std::array{x}, a);
}
template void Forces::sum_plainly(const float*, float*) const;
template void Forces::sum_plainly(const double*, double*) const;

template <class T> void Forces::sum_plainly(const T* x, const T* offset, T* a) const {
    PlainSum{order_, source_count_, pulls_.data(), gravity_.softening}(std::array{x, offset}, a);
}
template void Forces::sum_plainly(const float*, const float*, float*) const;
template void Forces::sum_plainly(const double*, const double*, double*) const;

CallOptions Forces::call_options(std::string_view operation, const std::vector<TensorType>& inputs,
                                 const Attributes& attributes, const Control& control) {
    auto found = pins_.find(operation);
    if (found == pins_.end()) {
        const auto& device = masses_.device();
        const auto chosen =
            device.runtime().explain(operation, inputs, attributes, device.id()).chosen;
        // Without a candidate the call itself says what is wrong.
        const auto pin = chosen ? message("{}:{}", chosen->provider,
                                          chosen->variant.empty() ? "default" : chosen->variant)
                                : "";
        found = pins_.emplace(operation, pin).first;
    }
    return {.control = {control.stop}, .provider = found->second};
}

void Forces::sum_by_operation(const Tensor& x, const Tensor& a, const Control& control) {
    const auto attributes =
        is_tree_ ? attributes_of(gravity_, opening_angle_) : attributes_of(gravity_);
    const auto type = [](const Tensor& tensor) {
        return TensorType{tensor.dtype(), tensor.shape()};
    };
    const auto call = [&](const auto&... inputs) {
        invoke_into(operation(), {inputs...}, {&a, 1}, attributes,
                    call_options(operation(), {type(inputs)...}, attributes, control));
    };
    if (source_indices_.is_defined())
        call(x, sources_of(x), source_masses_);
    else
        call(x, masses_);
}

void Forces::add_on_host(const Force& force, double time, const Bodies& bodies, const Tensor& a) {
    const auto host = a.device().runtime().host();
    const auto here = [&](const Tensor& rows) { return rows.to_device(host).astype(f64); };
    const auto x = here(bodies.positions);
    const auto v = here(bodies.velocities);
    const auto sums = here(a);
    force.on_host(time, {host_masses_, as_vectors(x), as_vectors(v)}, as_vectors(sums));
    if (!sums.is_same_view(a)) a.copy_from(sums.astype(a.dtype()));
}

void Forces::add_own(double time, const Tensor& x, const Tensor& v, const Tensor& a, Which which) {
    const Bodies bodies{masses_, x, v};
    for (const auto& force : own_) {
        if (which != Which::all && force.depends_on_velocity != (which == Which::with_velocity))
            continue;
        if (force.on_host && (a.device().is_host() || !force.on_tensors)) {
            add_on_host(force, time, bodies, a);
            continue;
        }
        const auto added = force.on_tensors(time, bodies);
        if (!added.is_defined() || added.shape() != a.shape() || added.dtype().is_complex())
            throw InvalidArgument(
                "the force '{}' must give {} real accelerations, not {}", force.name, a.shape(),
                added.is_defined() ? message("{} of {}", added.shape(), added.dtype()) : "nothing");
        dense::axpy(1, added.astype(a.dtype()).to_device(a.device()), a);
    }
}

} // namespace quern::nbody::integrators
