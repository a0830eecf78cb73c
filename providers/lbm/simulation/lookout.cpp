#include "lbm/simulation/lookout.hpp"

namespace quern::lbm::simulation {
namespace {

double passing_steps(const Scene& scene) {
    return scene.flow.reference.length / scene.flow.reference.speed / scene.setup.dt;
}

/// Even, and long enough that sampling costs little. In a creeping flow, viscosity is quicker than
/// the flow.
Index beat_of(const Scene& scene) {
    const double steps = passing_steps(scene) * std::min(1., scene.flow.reynolds() / 4);
    const double beat = std::max(steps / 50, std::min(steps / 10, 40.));
    return 2 * static_cast<Index>(std::clamp(std::round(beat / 2), 4., 1e9));
}

Index record_interval_of(const Scene& scene) {
    const auto& every = scene.flow.watch.sample_every;
    if (!every) return beat_of(scene);
    return static_cast<Index>(std::clamp(std::round(*every / scene.setup.dt), 1., 1e18));
}

double rounding_noise(const Scene& scene) {
    if (scene.setup.scheme.storage == Storage::half) return 2e-3;
    return 32 * (scene.dtype == f32 ? std::numeric_limits<float>::epsilon()
                                    : std::numeric_limits<double>::epsilon());
}

Index next_multiple(Index step, Index interval) { return (step / interval + 1) * interval; }

} // namespace

Index Lookout::Net::size() const {
    return divide_up(region.extent(0), every) * divide_up(region.extent(1), every) *
           divide_up(region.extent(2), every);
}

Lookout::Net Lookout::glance_net(const Domain& domain) {
    Net net{domain.whole()};
    const Index most = std::clamp<Index>(domain.whole().size() / 8, 64, 2048);
    while (net.size() > most) ++net.every;
    for (std::size_t axis = 0; axis < 3; ++axis)
        net.region.begin[axis] = (domain.cells[axis] - 1) % net.every / 2;
    return net;
}

/// A few along the longest axis, off the planes of symmetry.
Lookout::Net Lookout::point_net(const Domain& domain) {
    const auto& cells = domain.cells;
    const auto longest = static_cast<std::size_t>(std::ranges::max_element(cells) - cells.begin());
    Cell begin{cells[0] * 3 / 8, cells[1] * 3 / 8, cells[2] * 3 / 7};
    begin[longest] = cells[longest] / 7;
    Net net{{begin, moved(begin, {1, 1, 1})}, divide_up(cells[longest], 4)};
    net.region.end[longest] = cells[longest];
    return net;
}

Lookout::Lookout(const Scene& scene, bool is_driven)
    : scene_(scene), beat_(beat_of(scene)), record_interval_(record_interval_of(scene)),
      glance_(glance_net(scene.domain())),
      points_(is_driven && !has_bodies() ? std::optional(point_net(scene.domain())) : std::nullopt),
      balance_(scene), judge_(criteria(is_driven)) {
    for (const auto& probe : scene.flow.watch.probes)
        probes_.emplace_back(scene, probe.position, message("the probe '{}'", probe.name));
}

Criteria Lookout::criteria(bool is_driven) const {
    const auto& flow = scene_.flow;
    const auto dimensions = static_cast<Index>(scene_.dimensions());
    Criteria criteria{
        .steady_tolerance = flow.watch.steady_tolerance,
        .periodic_tolerance = flow.watch.periodic_tolerance,
        .noise = rounding_noise(scene_),
        .start = static_cast<double>(scene_.setup.ramp_steps) / static_cast<double>(beat_),
        .is_driven = is_driven,
        .shedding_time =
            flow.reynolds() > 10 ? 12 * passing_steps(scene_) / static_cast<double>(beat_) : 0,
        .signals = points_ ? points_->size() * dimensions : 3 * std::ssize(flow.bodies),
        .has_bodies = has_bodies(),
        .points = static_cast<std::size_t>(glance_.size()),
        .dimensions = scene_.dimensions()};
    for (const auto& side : flow.sides)
        if (side.modulation)
            criteria.modulations.emplace_back(
                [&side, seconds = scene_.time_at(beat_)](double beats) {
                    return side.modulation(beats * seconds);
                });
    return criteria;
}

Index Lookout::next_stop(Index step) const {
    Index next = next_multiple(step, has_bodies() || points_ ? beat_ : beat_ * beats_per_glance);
    if (listener_) next = std::min(next, next_multiple(step, record_interval_));
    return has_bodies() && next > step + 1 ? next - 1 : next;
}

void Lookout::look_ahead(Block& block, Index step) {
    const bool is_needed =
        has_bodies() && step > 0 && ((step + 1) % beat_ == 0 || is_recorded(step + 1));
    earlier_loads_ = is_needed ? balance_.read(block) : Tensor();
}

void Lookout::look(Block& block, Index step) {
    balance_.carry({});
    const bool is_glance = step % (beat_ * beats_per_glance) == 0;
    const bool is_beat = step % beat_ == 0 && (has_bodies() || points_ || is_glance);
    if (!is_beat && !is_recorded(step)) return;
    Sample sample{step, is_beat, is_recorded(step)};
    if (earlier_loads_.is_defined()) sample.loads.push_back(earlier_loads_);
    if (has_bodies()) sample.loads.push_back(balance_.read(block));
    if (sample.is_recorded)
        for (const auto& probe : probes_) probe.read(block, sample.probes);
    if (is_beat && points_) sample.points = block.read(points_->region, points_->every);
    if (is_glance) sample.glance = block.read(glance_.region, glance_.every);
    queue_.push_back(std::move(sample));
}

/// Over the reference speed.
std::vector<double> Lookout::velocities(const std::vector<double>& values) const {
    const double unit = scene_.setup.speed_unit() / scene_.flow.reference.speed;
    const std::size_t dimensions = scene_.dimensions();
    std::vector<double> found(values.size() / moments * dimensions);
    for (std::size_t cell = 0; cell < values.size() / moments; ++cell)
        for (std::size_t axis = 0; axis < dimensions; ++axis)
            found[cell * dimensions + axis] = values[cell * moments + 1 + axis] * unit;
    return found;
}

void Lookout::digest(Index last_step) {
    for (const auto& sample : std::exchange(queue_, {}))
        if (sample.step <= last_step) digest(sample);
}

void Lookout::digest(const Sample& sample) {
    auto loads = balance_.loads(sample.loads);
    if (sample.is_beat) {
        // Beats that have no signals are not sampled.
        while (judge_.beats() + 1 < sample.step / beat_) judge_.beat({});
        if (sample.glance.is_defined()) glance(values_of(sample.glance));
        judge_.beat(points_ ? velocities(values_of(sample.points)) : balance_.signals(loads));
    }
    if (!sample.is_recorded) return;
    auto& record =
        records_.emplace_back(Record{sample.step, scene_.time_at(sample.step), std::move(loads)});
    std::span<const Tensor> reads = sample.probes;
    for (const auto& probe : probes_) record.readings.push_back(probe.reading(scene_.setup, reads));
}

void Lookout::glance(const std::vector<double>& values) {
    const double unit = scene_.setup.speed_unit() / std::sqrt(3.) / scene_.flow.reference.speed;
    std::vector<double> densities(values.size() / moments);
    for (std::size_t k = 0; k < densities.size(); ++k) densities[k] = values[k * moments] * unit;
    judge_.glance(velocities(values), densities);
}

void Lookout::deliver() {
    while (!records_.empty()) {
        const auto record = std::move(records_.front());
        records_.pop_front();
        if (listener_) listener_(record);
    }
}

void Lookout::restore(const Archive& archive, Index step) {
    judge_.keep(archive);
    const Index each = has_bodies() || points_ ? 1 : beats_per_glance;
    archive.require(judge_.beats() == step / (beat_ * each) * each, "history.count");
}

} // namespace quern::lbm::simulation
