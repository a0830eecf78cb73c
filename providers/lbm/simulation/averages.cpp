#include "lbm/simulation/averages.hpp"

#include "lbm/simulation/archive.hpp"
#include "lbm/simulation/streaming.hpp"

#include <quern/tensor/elementwise.hpp>

namespace quern::lbm::simulation {
namespace {

Tensor part_of(const Tensor& field, const Region& region) {
    return field(Slice{region.begin[2], region.end[2]}, Slice{region.begin[1], region.end[1]},
                 Slice{region.begin[0], region.end[0]});
}

Index first_averaged_step(const Scene& scene) {
    const double steps = scene.flow.watch.average_from.value_or(0) / scene.setup.dt;
    return static_cast<Index>(std::clamp(std::ceil(steps - 1e-6), 0., 1e18));
}

} // namespace

Averages::Averages(const Scene& scene, Index interval)
    : scene_(scene), first_step_(first_averaged_step(scene)), interval_(interval) {
    for (auto* field : {&mean_, &rest_, &variance_})
        *field =
            zeros(shape_of(scene.domain().whole(), moments), scene.dtype, scene.device).evaluate();
}

/// By Welford's updates (1962, Technometrics 4, 419).
void Averages::sample(Block& block) {
    const double share = 1 / static_cast<double>(++count_);
    const auto& domain = scene_.domain();
    const Index most = scene_.device.is_host() ? 1 << 15 : 1 << 18;
    for (const auto& region : slabs(domain, 0, domain.whole().size(), most)) {
        const auto flat = [&](const Tensor& field) { return part_of(field, region).reshape({-1}); };
        const auto mean = flat(mean_);
        const auto rest = flat(rest_);
        const auto variance = flat(variance_);
        const auto departure = block.read(region).reshape({-1});
        departure -= mean + rest;
        variance += (departure * departure * (1 - share) - variance) * share;
        rest += departure * share;
        if (count_ % 256 != 1) continue;
        const auto sum = (mean + rest).evaluate();
        rest -= sum - mean;
        mean.copy_from(sum);
    }
}

std::vector<double> Averages::means(const Region& region) const {
    auto sums = values_of(part_of(mean_, region));
    std::ranges::transform(sums, values_of(part_of(rest_, region)), sums.begin(), std::plus());
    return sums;
}

std::vector<double> Averages::variances(const Region& region) const {
    return values_of(part_of(variance_, region));
}

void Averages::save(SavedState& state, const std::function<void()>& guard) const {
    if (count_ == 0) return;
    state.items["averages.first_step"] = first_step_;
    state.items["averages.count"] = count_;
    for (const auto& [name, field] : {std::pair{"averages.mean", &mean_},
                                      {"averages.rest", &rest_},
                                      {"averages.variance", &variance_}})
        state.items[name] = streamed_field(scene_, moments, guard, [field](const Region& region) {
            return part_of(*field, region);
        });
}

void Averages::restore(const SavedState& state, Index step, const Control& control) {
    const Archive archive(state);
    Index saved_first = -1;
    if (state.has("averages.count")) archive.keep("averages.first_step", saved_first, step);
    if (saved_first != first_step_) {
        if (first_step_ >= step) return;
        throw InvalidArgument(
            "{} has no averages from {} s, and is at {} s already: average from "
            "then or later{}",
            state.source, rounded(scene_.time_at(first_step_)), scene_.time_at(step),
            saved_first < 0 ? ""
                            : message(", or from {} s as it did", scene_.time_at(saved_first)));
    }
    archive.keep("averages.count", count_, step + 1);
    archive.require(count_ == (step - first_step_) / interval_ + 1, "averages.count");
    for (const auto& [name, field] : {std::pair{"averages.mean", &mean_},
                                      {"averages.rest", &rest_},
                                      {"averages.variance", &variance_}}) {
        const auto write = [&whole = *field](const Region& region, const Tensor& slab) {
            part_of(whole, region).copy_from(slab);
        };
        restore_field(scene_, state, name, moments, write, {control.stop, {}});
    }
}

} // namespace quern::lbm::simulation
