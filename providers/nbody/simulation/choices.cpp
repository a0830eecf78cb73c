#include "nbody/simulation/choices.hpp"

#include "nbody/masses.hpp"
#include "nbody/simulation/checks.hpp"
#include "nbody/simulation/rows.hpp"

#include <quern/nbody/time_step.hpp>

#include <numeric>

namespace quern::nbody {
namespace simulation {
namespace {

/// From so many bodies with mass, the tree is clearly faster than the direct sum.
constexpr Index tree_from_on_processor = 10'000;
constexpr Index tree_from_on_gpu = 150'000;

constexpr double never = std::numeric_limits<double>::infinity();

/// The times in which one body's motion changes.
struct TimeScales {
    /// To fall or to move across the distance to what attracts it.
    double crossing = never;
    /// To pass the pericentre of its tightest orbit.
    double pericentre = never;
};

class Survey {
public:
    Survey(const Bodies& bodies, const Gravity& gravity)
        : masses_(bodies.masses.to_vector<double>()), sources_(rows_with_mass(masses_)),
          x_(bodies.positions), v_(bodies.velocities), g_(std::abs(gravity.G)),
          softening_(gravity.softening * gravity.softening),
          total_(std::accumulate(masses_.begin(), masses_.end(), 0.0)) {
        for (const Index j : sources_) drift_ = drift_ + masses_[j] / total_ * v_[j];
    }

    /// The few bodies that hold most of the mass, such as a star and its planets. Each counts.
    std::vector<Index> major_rows() const {
        if (sources_.empty()) return {};
        const double least = (total_ - std::ranges::max(masses_)) / 100;
        std::vector<Index> rows;
        std::ranges::copy_if(sources_, std::back_inserter(rows),
                             [&](Index j) { return masses_[j] >= least; });
        return rows;
    }

    /// All bodies, or so many as a few million pairs allow.
    std::vector<Index> sampled_rows() const {
        const Index n = std::ssize(masses_);
        const Index count =
            std::min(n, std::max<Index>(4'000'000 / (std::ssize(sources_) + 1), 200));
        std::vector<Index> rows(count);
        for (Index k = 0; k < count; ++k) rows[k] = k * n / count;
        return rows;
    }

    TimeScales scales_of(Index i) const {
        const Vector here = x_[i];
        Vector pull{};
        double depth = 0;
        double tightest = 0;
        Index partner = -1;
        for (const Index j : sources_) {
            const Vector d = x_[j] - here;
            const double square = squared(d) + softening_;
            if (j == i || square == 0) continue;
            const double inverse = 1 / std::sqrt(square);
            const double cube = inverse * inverse * inverse;
            depth += g_ * masses_[j] * inverse;
            pull = pull + g_ * masses_[j] * cube * d;
            const double tightness = (masses_[i] + masses_[j]) * cube;
            if (tightness <= tightest || !is_a_centre(j)) continue;
            tightest = tightness;
            partner = j;
        }
        // Near one mass, the potential over the acceleration is the distance to it.
        const double speed = std::max(std::sqrt(depth), length(v_[i] - drift_));
        const double crossing = depth / safe_length(pull) / speed;
        return {crossing > 0 ? crossing : never, partner < 0 ? never : pericentre(i, partner)};
    }

private:
    /// In a cluster, a neighbour is left behind long before an orbit about it would be finished.
    bool is_a_centre(Index j) const { return sources_.size() <= 16 || masses_[j] >= total_ / 10; }

    double pericentre(Index i, Index j) const {
        const Vector r = x_[j] - x_[i];
        const Vector u = v_[j] - v_[i];
        const double mu = g_ * (masses_[i] + masses_[j]);
        const double now = std::sqrt(squared(r) + softening_);
        const double latus = squared(cross(r, u)) / mu;
        const double e = std::sqrt(std::max(1 + (squared(u) / mu - 2 / now) * latus, 0.0));
        if (!(e < 20)) return never; // It is hardly deflected.
        const double least = std::sqrt(std::pow(latus / (1 + e), 2) + softening_);
        if (least == 0) return 0;
        const double fastest = squared(u) + 2 * mu * (1 / least - 1 / now);
        return least / std::sqrt(std::max(fastest, mu / least));
    }

    std::vector<double> masses_;
    std::vector<Index> sources_;
    Rows x_;
    Rows v_;
    double g_;
    double softening_;
    double total_;
    Vector drift_{};
};

double step_for(const TimeScales& scales, const SimulationOptions& options) {
    if (is_adaptive(options))
        return scales.crossing / (options.integrator == Integrator::hermite ? 8 : 100);
    // No step resolves a fall straight into a point, so there is a limit to trying.
    const double floor = std::isfinite(scales.crossing) ? scales.crossing * 1e-5 : 0;
    const double step = std::min(scales.crossing / 100, std::max(scales.pericentre / 20, floor));
    if (step == 0) return never;
    return options.integrator == Integrator::leapfrog ? step : 3 * step;
}

std::vector<double> steps_for(const std::vector<Index>& rows, const Survey& survey,
                              const Device& device, const SimulationOptions& options,
                              const Control& control) {
    std::vector<double> steps(rows.size());
    const Index piece = 32;
    const Index count = std::ssize(rows);
    if (count == 0) return steps;
    device.runtime().services().parallel_for(divide_up(count, piece), [&](Index k) {
        for (Index p = k * piece; p < std::min(count, (k + 1) * piece); ++p) {
            if (control.stop.stop_requested()) throw Cancelled("stopped on request");
            steps[p] = step_for(survey.scales_of(rows[p]), options);
        }
    });
    return steps;
}

} // namespace

Summation suitable_summation(const Tensor& masses, const SimulationOptions& options) {
    // The tree's error jumps as cells open, which an adaptive step would take for fast motion.
    if (options.integrator == Integrator::hermite || is_adaptive(options)) return Summation::direct;
    const bool is_gpu = masses.device().info().kind == DeviceKind::gpu;
    const Index sources = count_with_mass(masses.to_vector<double>());
    return sources >= (is_gpu ? tree_from_on_gpu : tree_from_on_processor) ? Summation::tree
                                                                           : Summation::direct;
}

double rounded_down(double value) {
    std::array<char, 32> digits{};
    auto* end =
        std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific, 9).ptr;
    end = std::copy(std::find(digits.begin(), end, 'e'), end, digits.begin() + 1);
    std::from_chars(digits.begin(), end, value);
    return value;
}

} // namespace simulation

double suitable_time_step(const Bodies& bodies, const SimulationOptions& options,
                          const Control& control) {
    using namespace simulation;
    check_options(options);
    check_bodies(bodies);
    const Survey survey(bodies, options.gravity);
    const auto& device = bodies.masses.device();
    // Among many bodies some are always in a close passage, and must not set the step for all.
    auto sampled = steps_for(survey.sampled_rows(), survey, device, options, control);
    std::ranges::sort(sampled);
    double step = sampled.empty() ? never : sampled[sampled.size() / 50];
    for (const double major : steps_for(survey.major_rows(), survey, device, options, control))
        step = std::min(step, major);
    // Without forces, any step is exact.
    return std::isfinite(step) ? rounded_down(step) : 0.01;
}

} // namespace quern::nbody
