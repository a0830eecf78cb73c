#include "benchmarks/comparison.hpp"
#include "benchmarks/rebound_gravity.hpp"
#include "benchmarks/rows.hpp"

#include <quern/nbody/generators.hpp>
#include <quern/nbody/gravity.hpp>
#include <quern/tuning.hpp>

namespace quern::benchmarks {
namespace {

constexpr Index sphere_size = 100'000;

/// Bodies whose numbers are the same in f32 and f64, with the direct sums for some of them.
class TreeJob {
public:
    TreeJob(const Tensor& places, const Tensor& weights)
        : positions(places.astype(f32).astype(f64)), masses(weights.astype(f32).astype(f64)),
          exact_(masses.size() > sphere_size ? 250 : 2000),
          step_(masses.size() / std::ssize(exact_)) {
        const double* const x = positions.data<double>();
        const std::span mass(masses.data<double>(), masses.size());
        masses.device().runtime().services().parallel_for(std::ssize(exact_), [&](Index k) {
            const double* const at = x + 3 * k * step_;
            nbody::Vector sum{};
            for (std::size_t j = 0; j < mass.size(); ++j) {
                const std::array d{x[3 * j] - at[0], x[3 * j + 1] - at[1], x[3 * j + 2] - at[2]};
                const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
                const double weight = r2 > 0 ? mass[j] / (r2 * std::sqrt(r2)) : 0;
                sum = {sum[0] + weight * d[0], sum[1] + weight * d[1], sum[2] + weight * d[2]};
            }
            exact_[k] = sum;
        });
    }

    /// The root mean square of the bodies' relative errors.
    double error_of(const std::vector<double>& result) const {
        double squares = 0;
        for (Index k = 0; const auto& [x, y, z] : exact_) {
            const double* const a = &result.at(3 * step_ * k++);
            squares += std::pow(std::hypot(a[0] - x, a[1] - y, a[2] - z) / std::hypot(x, y, z), 2);
        }
        return std::sqrt(squares / static_cast<double>(exact_.size()));
    }

    std::function<Tensor()> tree(DType dtype, double theta,
                                 const std::string& provider = "highway-tree") const {
        return tree_on(masses.device(), dtype, theta, provider);
    }
    std::function<Tensor()> tree_on(const Device& device, DType dtype, double theta,
                                    const std::string& provider) const {
        return [=, x = positions.astype(dtype).to_device(device),
                m = masses.astype(dtype).to_device(device)] {
            auto result = nbody::tree_accelerations(x, m, {}, theta, {.provider = provider});
            device.synchronize();
            return result;
        };
    }
    double error_of(const std::function<Tensor()>& sum) const {
        return error_of(sum().to_vector<double>());
    }

    const Tensor positions;
    const Tensor masses;

private:
    std::vector<nbody::Vector> exact_;
    Index step_;
};

TreeJob plummer_job(const Device& cpu, Index count) {
    const auto bodies = nbody::plummer(count, 1, cpu);
    return {bodies.positions, bodies.masses};
}

/// A hundred Plummer spheres, each a fifth smaller and nearer the origin than the last, and one
/// body 10^15 away.
TreeJob nested_job(const Device& cpu, Index count) {
    const auto bodies = nbody::plummer(count, 1, cpu);
    auto x = bodies.positions.to_vector<double>();
    for (Index i = 0; i < 3 * count; ++i) {
        const Index sphere = i / 3 % 100;
        x[i] = (x[i] + (i % 3 == sphere % 3 ? 20 : 0)) * std::pow(0.8, sphere);
    }
    x.back() = 1e15;
    return {Tensor::from<double>(x, {count, 3}, cpu), bodies.masses};
}

void show_tree(const Scoreboard& scores, const std::string& name, double seconds, double error) {
    scores.figure(name, 1e3 * seconds, message("ms, rms error {}", rounded(error)));
}

void time_tree(const Scoreboard& scores, const std::string& name, const TreeJob& job,
               const std::function<Tensor()>& sum, int rounds = 3) {
    Tensor result;
    const double seconds = best_times({timed([&] { result = sum(); })}, rounds)[0];
    show_tree(scores, name, seconds, job.error_of(result.to_vector<double>()));
}

void tree_against_rebound(Scoreboard& scores, const TreeJob& job, const std::string& provider) {
    const ReboundGravity peer(job.positions, job.masses, 0, 0.5);
    const Side rebound = [&] { return peer.run(); };
    const double first_time = rebound();
    const double limit = job.error_of(peer.result());

    int twentieths = 10;
    while (twentieths < 30 &&
           job.error_of(job.tree(f64, (twentieths + 1) / 20.0, provider)) <= limit)
        ++twentieths;
    const double theta = twentieths / 20.0;
    const auto sum = job.tree(f64, theta, provider);
    const double error = job.error_of(sum);
    require_accuracy("quern", error, limit);
    const auto seconds = best_times({timed(sum), rebound, timed(sum)}, 1);
    const double theirs = std::min(first_time, seconds[1]);
    const double ours = std::min(seconds[0], seconds[2]);
    show_tree(scores, "f64: REBOUND, 1 thread, theta 0.5", theirs, limit);
    show_tree(scores, message("f64: quern, theta {}", theta), ours, error);
    scores.judge("f64: quern / REBOUND, at no larger error", theirs / ours, "x", at_least(10));
    const auto alone = plummer_job(Runtime({.threads = 1}).host(), sphere_size);
    time_tree(scores, message("f64: quern, 1 thread, theta {}", theta), alone,
              alone.tree(f64, theta, provider));
}

/// The least of 1024, 1280, 1600 and so on at which the tree is the faster.
void find_crossover(const Scoreboard& scores, const Device& cpu, DType dtype) {
    for (Index n = 1024; n < sphere_size; n += n / 4) {
        const auto bodies = nbody::plummer(n, 1, cpu).copy_to(cpu, dtype);
        const auto seconds =
            best_times({timed([&] { nbody::tree_accelerations(bodies.positions, bodies.masses); }),
                        timed([&] { nbody::accelerations(bodies.positions, bodies.masses); })},
                       7);
        if (seconds[0] < seconds[1])
            return scores.figure(message("{}: the tree beats the direct sum from", dtype),
                                 static_cast<double>(n), "bodies");
    }
}

void time_portable_tree(const Scoreboard& scores, const Device& device, const std::string& shape,
                        const TreeJob& job, const std::string& provider = "portable") {
    const double usual = nbody::default_opening_angle;
    for (const auto dtype : {f64, f32}) {
        if (!device.info().supports(dtype)) continue;
        const auto name = message("{}: {} on {}, {} in {}", dtype, provider, device.id(),
                                  job.masses.size(), shape);
        const auto sum = job.tree_on(device, dtype, usual, provider);
        const double error = job.error_of(sum);
        require_accuracy(name, error, 1e-3);
        show_tree(scores, name, best_times({timed(sum)}, 3)[0], error);
    }
}

} // namespace

void portable_tree_row(Scoreboard& scores) {
    const Runtime runtime;
    const auto cpu = runtime.host();
    const auto sphere = plummer_job(cpu, sphere_size);
    const auto nested = nested_job(cpu, sphere_size);
    for (const auto& device : devices_to_time(runtime)) {
        time_portable_tree(scores, device, "a sphere", sphere);
        time_portable_tree(scores, device, "nested clusters", nested);
        if (device.info().kind == DeviceKind::gpu) {
            const auto large = plummer_job(cpu, 10 * sphere_size);
            for (const auto& variant : runtime.variants(
                     {"nbody.tree_accelerations", device, {{f32, {1, 3}}, {f32, {1}}}}, "portable"))
                time_portable_tree(scores, device, "a sphere", large, "portable:" + variant);
        }
        if (!device.is_host()) continue;
        try {
            tree_against_rebound(scores, sphere, "portable");
        } catch (const Unavailable& reason) {
            scores.not_run("f64: REBOUND", reason.what());
        }
    }
}

void tree_row(Scoreboard& scores) {
    const Runtime runtime;
    const auto cpu = runtime.host();
    const auto sphere = plummer_job(cpu, sphere_size);
    try {
        tree_against_rebound(scores, sphere, "highway-tree");
    } catch (const Unavailable& reason) {
        scores.not_run("f64: REBOUND", reason.what());
    }
    const double usual = nbody::default_opening_angle;
    for (const auto dtype : {f64, f32}) {
        for (const double theta : {0.3, usual, 0.7, 1.0})
            time_tree(scores, message("{}: theta {}", dtype, theta), sphere,
                      sphere.tree(dtype, theta));
        try {
            time_tree(scores, message("{}: portable", dtype), sphere,
                      sphere.tree(dtype, usual, "portable"), 2);
        } catch (const Error& reason) {
            scores.not_run(message("{}: portable", dtype), reason.what());
        }
        find_crossover(scores, cpu, dtype);
    }
    const auto large = plummer_job(cpu, 10 * sphere_size);
    for (const auto dtype : {f64, f32})
        time_tree(scores, message("{}: 10^6 bodies", dtype), large, large.tree(dtype, usual), 1);
    for (const Index count : {sphere_size, 10 * sphere_size}) {
        const auto nested = nested_job(cpu, count);
        time_tree(scores, message("f64: {} in nested clusters", count), nested,
                  nested.tree(f64, usual), 1);
    }
}

} // namespace quern::benchmarks
