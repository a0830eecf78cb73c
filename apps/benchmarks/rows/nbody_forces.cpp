#include "benchmarks/gravity_race.hpp"
#include "benchmarks/peers/plain_forces.hpp"
#include "benchmarks/rows.hpp"

#include <quern/nbody/close_pairs.hpp>
#include <quern/tensor/elementwise.hpp>
#include <quern/tensor/making.hpp>

#include <numeric>

namespace quern::benchmarks {
namespace {

/// Two n x 3 tensors and a vector, as the plain loops take them.
template <class T> class PlainColumns {
public:
    PlainColumns(const Tensor& first, const Tensor& second, const Tensor& weights)
        : weights_(weights.to_vector<T>()) {
        for (std::size_t k = 0; const Tensor& tensor : {first, second}) {
            const auto rows = tensor.to_vector<T>();
            for (std::size_t i = 0; i < rows.size(); ++i) columns_[k + i % 3].push_back(rows[i]);
            k += 3;
        }
    }

    /// One of so many equal parts.
    PlainParticles<T> part(std::size_t number, std::size_t parts) const {
        const auto first = number * weights_.size() / parts;
        const auto end = (number + 1) * weights_.size() / parts;
        PlainParticles<T> particles{static_cast<int>(end - first), {}, &weights_[first]};
        for (std::size_t k = 0; k < 6; ++k) particles.coordinates[k] = &columns_[k][first];
        return particles;
    }

private:
    std::array<std::vector<T>, 6> columns_;
    std::vector<T> weights_;
};

nbody::Bodies sphere_of(Index count, std::uint64_t seed, const Device& cpu, DType dtype) {
    const auto all = nbody::plummer(std::max<Index>(count, 2), seed, cpu).copy_to(cpu, dtype);
    return {all.masses.slice(0, 0, count), all.positions.slice(0, 0, count),
            all.velocities.slice(0, 0, count)};
}

/// The threads share the points in runs that fit the cache, or else the bodies.
template <class T> class PlainField {
public:
    PlainField(const nbody::Bodies& points, const nbody::Bodies& bodies, bool has_jerks)
        : runtime_(points.masses.device().runtime()),
          points_(points.positions, points.velocities, points.masses),
          bodies_(bodies.positions, bodies.velocities, bodies.masses), has_jerks_(has_jerks),
          count_(points.count()), point_runs_(divide_up(count_, 256)),
          body_runs_(point_runs_ == 1 ? runtime_.threads() : 1), sums_(body_runs_ * 6 * count_) {}

    void run() {
        runtime_.services().parallel_for(point_runs_ * body_runs_, [&](Index task) {
            const Index run = task / body_runs_;
            const auto points = points_.part(run, point_runs_);
            std::array<T*, 6> sums{};
            for (Index k = 0; k < (has_jerks_ ? 6 : 3); ++k) {
                sums[k] = &sums_[(task % body_runs_ * 6 + k) * count_ + run * count_ / point_runs_];
                std::fill_n(sums[k], points.count, T{0});
            }
            add_plain_field(points, bodies_.part(task % body_runs_, body_runs_),
                            static_cast<T>(gravity.softening * gravity.softening), has_jerks_,
                            sums);
        });
    }

    /// Of the jerks if there are any, relative to their root mean square.
    double difference_from(const Tensor& result) const {
        double squares = 0;
        double errors = 0;
        for (Index k = 0; const double value : result.to_vector<double>()) {
            double own = 0;
            for (Index run = 0; run < body_runs_; ++run)
                own += sums_[(run * 6 + (has_jerks_ ? 3 : 0) + k % 3) * count_ + k / 3];
            squares += value * value;
            errors += (value - own) * (value - own);
            ++k;
        }
        return std::sqrt(errors / squares);
    }

private:
    Runtime runtime_;
    PlainColumns<T> points_;
    PlainColumns<T> bodies_;
    bool has_jerks_;
    Index count_;
    Index point_runs_;
    Index body_runs_;
    std::vector<T> sums_;
};

template <class T>
void race_at_points(const Scoreboard& scores, const nbody::Bodies& points,
                    const nbody::Bodies& bodies, bool has_jerks) {
    const auto sum = [&](const char* provider) {
        const CallOptions options{.provider = provider};
        return has_jerks
                   ? nbody::jerks(points.positions, points.velocities, bodies, gravity, options)
                         .jerks
                   : nbody::field(points.positions, bodies.positions, bodies.masses, gravity,
                                  options);
    };
    PlainField<T> plain(points, bodies, has_jerks);
    const auto seconds = best_times({timed([&] { sum("highway"); }),
                                     timed([&] { sum("portable"); }), timed([&] { plain.run(); })},
                                    12);
    const auto job = message("{}, {} from {}, {}", has_jerks ? "jerks" : "field", points.count(),
                             bodies.count(), dtype_of<T>);
    const auto pairs = static_cast<double>(points.count() * bodies.count());
    for (const char* provider : {"highway", "portable"})
        require_accuracy(provider, plain.difference_from(sum(provider)),
                         1000 * dtype_of<T>.epsilon());
    for (std::size_t k = 0; const char* side : {"highway", "portable", "plain loop"})
        scores.figure(message("{}: {}", job, side), pairs / seconds[k++] / 1e9, "Gpairs/s");
}

struct TimedPaths {
    Tensor before;
    Tensor after;
    Tensor reaches;
    Tensor masses;

    /// A step of 0.01 in a Plummer sphere, with reaches of 0.001.
    explicit TimedPaths(const nbody::Bodies& bodies)
        : before(bodies.positions), after((before + 0.01 * bodies.velocities).contiguous()),
          reaches(full({bodies.count()}, 1e-3, f64, before.device())), masses(bodies.masses) {}

    Side side(const char* provider) const {
        return timed([=, *this] { count(provider); });
    }
    Index count(const char* provider) const {
        return nbody::close_pairs(before, after, reaches, masses, nbody::default_most_pairs,
                                  {.provider = provider})
            .count();
    }
};

void race_close_pairs(const Scoreboard& scores, const Device& cpu, Index count) {
    const TimedPaths paths(sphere_of(count, 1, cpu, f64));
    const PlainColumns<double> columns(paths.before, paths.after, paths.reaches);
    std::vector<int> found(count);
    const auto plain = [&] {
        cpu.runtime().services().parallel_for(divide_up(count, 50), [&](Index run) {
            for (Index i = 50 * run; i < std::min(50 * run + 50, count); ++i)
                found[i] = count_plain_close_pairs(columns.part(0, 1), static_cast<int>(i));
        });
    };
    std::vector sides{paths.side("highway"), paths.side("portable")};
    const bool is_few = count <= 10'000;
    if (is_few) {
        sides.push_back(timed(plain));
        sides.push_back(timed([&] { nbody::accelerations(paths.before, paths.masses, gravity); }));
    }
    const std::array names{"highway", "portable", "plain loop", "a direct sum"};
    for (std::size_t k = 0; const double seconds : best_times(sides, is_few ? 15 : 3))
        scores.figure(message("close pairs of {}: {}", count, names[k++]), seconds * 1e3, "ms");
    const Index expected =
        is_few ? std::reduce(found.begin(), found.end()) : paths.count("portable");
    if (paths.count("highway") != expected || paths.count("portable") != expected)
        throw CheckFailed("the sides do not all find {} close pairs", expected);
}

void race_awkward_paths(const Scoreboard& scores, const Device& cpu) {
    constexpr Index count = 100'000;
    const auto race = [&](const char* name, const auto& change) {
        TimedPaths paths(sphere_of(count, 1, cpu, f64));
        for (Index i = 0; i < count; ++i)
            change(i, paths.before.data<double>() + 3 * i, paths.after.data<double>() + 3 * i,
                   paths.reaches.data<double>()[i], paths.masses.data<double>()[i]);
        const auto seconds = best_times({paths.side("highway"), paths.side("portable")}, 2);
        scores.figure(message("{}: highway", name), seconds[0] * 1e3, "ms");
        scores.figure(message("{}: portable", name), seconds[1] * 1e3, "ms");
        if (paths.count("highway") != paths.count("portable"))
            throw CheckFailed("the providers find different numbers of pairs with {}", name);
    };
    race("one body at 1e30", [](Index i, double* before, double* after, double&, double&) {
        if (i == 7) before[0] = after[0] = 1e30;
    });
    race("a drift of 100",
         [](Index, double*, double* after, double&, double&) { after[0] += 100; });
    race("1% of the bodies 100 times as fast",
         [](Index i, double* before, double* after, double&, double&) {
             for (int k = 0; k < 3 && i % 100 == 0; ++k) after[k] += 99 * (after[k] - before[k]);
         });
    race("10 reaches of 0.2", [](Index i, double*, double*, double& reach, double&) {
        if (i % 10'000 == 0) reach = 0.2;
    });
    race("all but 10 massless", [](Index i, double*, double*, double&, double& mass) {
        if (i % 10'000 != 0) mass = 0;
    });
    race("all within reach", [](Index, double*, double*, double& reach, double&) { reach = 1e6; });
}

/// As in Hermite's block steps: no shape comes twice.
void race_new_shapes(const Scoreboard& scores, const Device& cpu, const char* provider) {
    constexpr Index shapes = 5000;
    const auto points = sphere_of(shapes, 1, cpu, f64).positions;
    const auto bodies = sphere_of(2, 2, cpu, f64);
    const auto call = [&](Index count) {
        const auto some = points.slice(0, 0, count);
        nbody::jerks(some, some, bodies, gravity, {.provider = provider});
    };
    double extra = 0;
    for (Index count = 20; count < shapes; ++count) {
        const auto side = timed([&] { call(count); });
        const double first = side();
        extra += first - side();
    }
    scores.figure(message("jerks, the cost of a new shape: {}", provider),
                  extra / (shapes - 20) * 1e6, "us");
}

} // namespace

void nbody_forces_row(Scoreboard& scores) {
    const auto cpu = Runtime().device("cpu");
    const std::array<std::array<Index, 2>, 4> shapes{
        {{1'000'000, 5}, {4096, 4096}, {16, 4096}, {1, 1'000'000}}};
    for (const auto& [m, n] : shapes) {
        const auto points = sphere_of(m, 1, cpu, f64);
        const auto bodies = sphere_of(n, 2, cpu, f64);
        for (const bool has_jerks : {false, true}) {
            race_at_points<float>(scores, points.copy_to(cpu, f32), bodies.copy_to(cpu, f32),
                                  has_jerks);
            race_at_points<double>(scores, points, bodies, has_jerks);
        }
    }
    for (const char* provider : {"highway", "portable"}) race_new_shapes(scores, cpu, provider);
    for (const Index count : {1000, 10'000, 100'000, 1'000'000})
        race_close_pairs(scores, cpu, count);
    race_awkward_paths(scores, cpu);
}

} // namespace quern::benchmarks
