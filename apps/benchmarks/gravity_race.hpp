// What the rows of direct gravity share: the bodies, the plain loops, and the timing of a field.
#pragma once

#include "benchmarks/comparison.hpp"
#include "benchmarks/peers/plain_gravity.hpp"

#include <quern/nbody.hpp>

#include <map>

namespace quern::benchmarks {

inline constexpr nbody::Gravity gravity{.softening = 0x1p-7};

/// A Plummer sphere of unequal masses, whose numbers are the same in f32 and f64.
class Cluster {
public:
    Cluster(const Device& cpu, Index count);

    Index count() const { return masses.size(); }
    /// The root mean square error of about 130 bodies, relative to the accelerations' own, against
    /// sums in extended precision.
    double error_of(const std::vector<double>& result) const;

    const Tensor positions;
    const Tensor masses;

private:
    std::map<Index, std::array<long double, 3>> exact_;
};

struct Contestant {
    std::string name;
    Side side;
    std::function<std::vector<double>()> result;
};

/// In f32, on quern's thread pool.
Contestant plain_side(const Cluster& cluster, std::string name, PlainLoops::Loop loop);

/// Times, checks and prints each, and returns their seconds.
std::vector<double> race(const Scoreboard& scores, const Cluster& cluster, DType dtype,
                         const std::vector<Contestant>& field, int rounds);

} // namespace quern::benchmarks
