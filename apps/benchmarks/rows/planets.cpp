#include "benchmarks/peers/plain_gravity.hpp"
#include "benchmarks/process.hpp"
#include "benchmarks/rows.hpp"

#include <quern/nbody/elements.hpp>
#include <quern/nbody/simulation.hpp>

#include <fstream>
#include <numbers>
#include <random>

namespace quern::benchmarks {
namespace planets {
namespace {

using nbody::Body;
using System = std::vector<Body>;

constexpr double G = 2.95912208286e-4;
constexpr double step = 53;
constexpr std::size_t massive = 6;

/// The Sun and Jupiter to Pluto in AU, days and solar masses: Hairer, Lubich and Wanner, Geometric
/// Numerical Integration, I.2.4. The test particles are in the Kuiper belt.
System outer_planets(int particles) {
    System bodies{{1.00000597682},
                  {0.000954786104043,
                   {-3.5023653, -3.8169847, -1.5507963},
                   {0.00565429, -0.0041249, -0.00190589}},
                  {0.000285583733151,
                   {9.0755314, -3.0458353, -1.6483708},
                   {0.00168318, 0.00483525, 0.00192462}},
                  {4.37273164546e-5,
                   {8.310142, -16.2901086, -7.2521278},
                   {0.00354178, 0.00137102, 0.00055029}},
                  {5.17759138449e-5,
                   {11.4707666, -25.7294829, -10.8169456},
                   {0.0028893, 0.00114527, 0.00039677}},
                  {1 / 1.3e8,
                   {-15.5387357, -25.2225594, -3.1902382},
                   {0.00276725, -0.00170702, -0.00136504}}};
    std::mt19937 engine(1);
    const auto up_to = [&](double most) { return most * static_cast<double>(engine()) * 0x1p-32; };
    constexpr double turn = 2 * std::numbers::pi;
    for (int i = 0; i < particles; ++i)
        bodies.push_back(nbody::body_from(
            {42 + up_to(6), up_to(0.1), up_to(0.5), up_to(turn), up_to(turn), up_to(turn)}, 0,
            bodies[0], G));
    return bodies;
}

long double energy_of(const System& bodies) {
    long double sum = 0;
    for (std::size_t i = 0; i < massive; ++i) {
        for (const long double v : bodies[i].velocity) sum += bodies[i].mass * v * v / 2;
        for (std::size_t j = 0; j < i; ++j) {
            const auto apart = [&](std::size_t k) {
                return static_cast<long double>(bodies[i].position[k]) - bodies[j].position[k];
            };
            sum -= G / std::hypot(apart(0), apart(1), apart(2)) * bodies[i].mass * bodies[j].mass;
        }
    }
    return sum;
}

/// Both sides give the bodies after each interval.
struct Job {
    std::string name;
    System bodies;
    int intervals;
    /// In each interval.
    int steps;

    double interval() const { return step * steps; }
};

struct Outcome {
    double seconds = 0;
    std::vector<System> states{};

    double energy_error(const Job& job) const {
        double worst = 0;
        for (const auto& state : states) {
            const auto error = std::abs(energy_of(state) / energy_of(job.bodies) - 1);
            if (!(error <= worst)) worst = static_cast<double>(error);
        }
        return worst;
    }

    /// The root mean square over the bodies at the end, in AU.
    double distance_from(const Outcome& other) const {
        const auto &ours = states.back(), &theirs = other.states.back();
        double sum = 0;
        for (std::size_t i = 0; i < ours.size(); ++i)
            for (std::size_t k = 0; k < 3; ++k)
                sum += std::pow(ours[i].position[k] - theirs[i].position[k], 2);
        return std::sqrt(sum / static_cast<double>(ours.size()));
    }
};
using Runner = std::function<Outcome()>;

Runner by_quern(const Job& job, nbody::Integrator integrator, const Device& device,
                double dt = step) {
    return [=, bodies = nbody::bodies_from(job.bodies, device)] {
        nbody::Simulation simulation(bodies, {.integrator = integrator, .gravity = {G}, .dt = dt});
        Outcome outcome;
        for (int k = 1; k <= job.intervals; ++k) {
            nbody::Bodies now;
            outcome.seconds += timed([&] {
                simulation.advance_to(k * job.interval());
                now = simulation.bodies();
            })();
            outcome.states.push_back(nbody::list_of(now));
        }
        return outcome;
    };
}

class Rebound {
public:
    explicit Rebound(const Job& job)
        : job_(job),
          program_({python_with("rebound"), message("{}/rebound_planets.py", QUERN_PEERS_DIR),
                    saved_bodies(), to_text(G), folder_ / "states"}) {}

    Runner by(std::string_view method, int steps) const {
        return
            [this, line = message("{} {} {} {}", method, job_.intervals, job_.interval(), steps)] {
                Outcome outcome{number_after("seconds", program_.ask(line))};
                outcome.states.assign(job_.intervals, job_.bodies);
                std::ifstream file(folder_ / "states", std::ios::binary);
                for (auto& state : outcome.states)
                    for (auto& body : state) file.read(reinterpret_cast<char*>(&body), row_bytes);
                if (!file) throw CheckFailed("REBOUND wrote too few bodies");
                return outcome;
            };
    }

private:
    static constexpr std::streamsize row_bytes = offsetof(Body, radius);

    std::string saved_bodies() const {
        std::ofstream file(folder_ / "bodies", std::ios::binary);
        for (const auto& body : job_.bodies)
            file.write(reinterpret_cast<const char*>(&body), row_bytes);
        return folder_ / "bodies";
    }

    const Job& job_;
    WorkFolder folder_;
    Conversation program_;
};

/// Each outcome has its side's best time.
std::vector<Outcome> best_of(const std::vector<Runner>& runners, int rounds) {
    std::vector<Outcome> outcomes(runners.size());
    std::vector<Side> sides;
    sides.reserve(runners.size());
    for (std::size_t i = 0; i < runners.size(); ++i)
        sides.emplace_back([&, i] { return (outcomes[i] = runners[i]()).seconds; });
    for (std::size_t i = 0; const double best : best_times(sides, rounds))
        outcomes[i++].seconds = best;
    return outcomes;
}

void compare(Scoreboard& scores, const Job& job, const Rebound& rebound, const Device& device) {
    const auto outcomes = best_of({rebound.by("ias15 default", job.steps),
                                   by_quern(job, nbody::Integrator::radau15, device),
                                   rebound.by("whfast default", job.steps),
                                   by_quern(job, nbody::Integrator::wisdom_holman, device)},
                                  4);
    const auto &ias15 = outcomes[0], &radau = outcomes[1], &whfast = outcomes[2],
               &map = outcomes[3];
    for (std::size_t i = 0; const auto* name : {"IAS15", "radau15", "WHFast", "wisdom-holman"}) {
        const auto& outcome = outcomes[i++];
        const auto from_ias15 =
            message(", {} AU from IAS15", rounded(outcome.distance_from(ias15)));
        scores.figure(message("{}: {}", job.name, name), 1e3 * outcome.seconds,
                      message("ms, energy error {}{}", rounded(outcome.energy_error(job)),
                              &outcome == &ias15 ? "" : from_ias15));
    }
    // Both are at the level of rounding, where the ratio of two errors is chance.
    require_accuracy("radau15", radau.energy_error(job), std::max(ias15.energy_error(job), 1e-14));
    require_accuracy("radau15", radau.distance_from(ias15), 1e-8);
    require_accuracy("wisdom-holman", map.energy_error(job), 1.05 * whfast.energy_error(job));
    require_accuracy("wisdom-holman", map.distance_from(ias15), 1.05 * whfast.distance_from(ias15));
    scores.judge(job.name + ": radau15 / IAS15", ias15.seconds / radau.seconds, "x", at_least(1));
    scores.judge(job.name + ": wisdom-holman / WHFast", whfast.seconds / map.seconds, "x",
                 at_least(1));
}

/// Both can also kick to fourth order. Each gets the longest step that keeps the energy so well.
void compare_modified_kicks(Scoreboard& scores, const Job& job, const Rebound& rebound,
                            const Device& device, double error) {
    const auto name = message("{}, to {}", job.name, error);
    const std::array<std::function<Runner(int)>, 2> sides{
        [&](int steps) { return rebound.by("whfast modifiedkick", steps); },
        [&](int steps) {
            return by_quern(job, nbody::Integrator::wisdom_holman4, device, job.interval() / steps);
        }};
    std::array<int, 2> steps{job.steps / 8, job.steps / 8};
    for (const std::size_t i : {0, 1})
        while (steps[i] < job.steps && !(sides[i](steps[i])().energy_error(job) <= error))
            steps[i] += steps[i] / 10;
    const auto outcomes = best_of({sides[0](steps[0]), sides[1](steps[1])}, 4);
    for (const std::size_t i : {0, 1})
        scores.figure(message("{}: {}", name, i == 0 ? "WHFast, modified kick" : "wisdom-holman4"),
                      1e3 * outcomes[i].seconds,
                      message("ms, energy error {}, steps of {} days",
                              rounded(outcomes[i].energy_error(job)),
                              rounded(job.interval() / steps[i])));
    require_accuracy("wisdom-holman4", outcomes[1].energy_error(job), error);
    scores.judge(name + ": wisdom-holman4 / WHFast", outcomes[0].seconds / outcomes[1].seconds, "x",
                 at_least(1));
}

} // namespace
} // namespace planets

void planets_row(Scoreboard& scores) {
    // REBOUND has one thread.
    const auto device = Runtime({.threads = 1}).device("cpu");
    // 1,000 and 20 orbits of Jupiter.
    const planets::Job alone{"6 bodies", planets::outer_planets(0), 50, 1635};
    const planets::Job with_belt{"1,006 bodies", planets::outer_planets(1000), 3, 545};
    const planets::Rebound rebound(alone);
    planets::compare(scores, alone, rebound, device);
    for (const double error : {1e-10, 1e-12})
        planets::compare_modified_kicks(scores, alone, rebound, device, error);
    planets::compare(scores, with_belt, planets::Rebound(with_belt), device);
    scores.not_run("WHFast512", plain_avx512_loops().each_pair_once
                                    ? "this row does not time it"
                                    : "this processor lacks AVX-512");
}

} // namespace quern::benchmarks
