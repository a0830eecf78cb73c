// The portable tree on many bodies, against sums in extended precision.
#include "support/kernel_device.hpp"

#include <quern/nbody/generators.hpp>
#include <quern/nbody/gravity.hpp>

#include <ctime>
#include <numeric>
#include <random>

namespace quern::testing {
namespace {

/// A Plummer sphere, to be bent into other shapes.
struct Swarm {
    Swarm(const Device& on, Index count)
        : device(on),
          x(nbody::plummer(count, 1, on.runtime().host()).positions.to_vector<double>()),
          masses(count, 1 / static_cast<double>(count)) {}

    Index count() const { return std::ssize(masses); }
    Tensor placed(const std::vector<double>& numbers, const Shape& shape) const {
        return Tensor::from<double>(numbers, shape, device.runtime().host())
            .astype(dtype)
            .to_device(device);
    }
    std::vector<double> pulls(double theta = 0.5, const Control& control = {}) const {
        return nbody::tree_accelerations(placed(x, {count(), 3}), placed(masses, {count()}),
                                         gravity, theta,
                                         {.control = control, .provider = "portable"})
            .to_vector<double>();
    }

    /// The root mean square error of the first 20 bodies, each relative to the sum of its terms'
    /// sizes.
    double error_of(const std::vector<double>& result) const {
        const auto rounded = placed(x, {count(), 3}).to_vector<double>();
        long double squares = 0;
        for (Index i = 0; i < 20; ++i) {
            const double* const at = &rounded[3 * i];
            long double ax = 0, ay = 0, az = 0, sizes = 0;
            for (const double *other = rounded.data(), *mass = masses.data();
                 other != rounded.data() + 3 * count(); other += 3, ++mass) {
                const long double dx = other[0] - at[0], dy = other[1] - at[1],
                                  dz = other[2] - at[2];
                const auto r2 = dx * dx + dy * dy + dz * dz + gravity.softening * gravity.softening;
                if (r2 == 0) continue;
                const auto size = gravity.G * *mass / r2;
                const auto weight = size / std::sqrt(r2);
                ax += weight * dx, ay += weight * dy, az += weight * dz, sizes += size;
            }
            const auto error =
                std::hypot(result[3 * i] - ax, result[3 * i + 1] - ay, result[3 * i + 2] - az);
            squares += std::pow(error / sizes, 2);
        }
        return static_cast<double>(std::sqrt(squares / 20));
    }

    Device device;
    std::vector<double> x;
    std::vector<double> masses;
    DType dtype = f32;
    nbody::Gravity gravity{};
};

using Bend = void (*)(Swarm&);

/// Sets each coordinate to `move(x, body, axis)`.
template <class Move> void move_each(Swarm& swarm, const Move& move) {
    for (Index k = 0; auto& x : swarm.x) x = move(x, k / 3, k % 3), ++k;
}

const std::map<std::string, Bend> hard_shapes{
    {"all but one at one point",
     [](Swarm& s) { move_each(s, [](double x, Index i, Index) { return i == 0 ? x : 0.3; }); }},
    {"one body 1e15 away", [](Swarm& s) { s.x[0] = 1e15; }},
    {"one body 1e30 away",
     [](Swarm& s) {
         s.x[0] = -1e30;
         std::ranges::fill(s.masses, 1e25);
     }},
    {"clusters within clusters",
     [](Swarm& s) {
         move_each(s, [](double x, Index i, Index) { return std::pow(0.1, i % 14) * (x + 30); });
     }},
    {"flat",
     [](Swarm& s) { move_each(s, [](double x, Index, Index axis) { return axis == 1 ? 0 : x; }); }},
    {"collinear",
     [](Swarm& s) { move_each(s, [](double x, Index, Index axis) { return axis == 2 ? x : 7; }); }},
    {"so far out that bodies share points",
     [](Swarm& s) { move_each(s, [](double x, Index, Index) { return x + 1e6; }); }},
    {"mostly massless", [](Swarm& s) { std::fill(s.masses.begin() + 100, s.masses.end(), 0); }},
    {"a galaxy in metres and kilograms",
     [](Swarm& s) {
         move_each(s, [](double x, Index, Index) { return 1e20 * x; });
         std::ranges::fill(s.masses, 1e36);
         s.gravity = {.G = 6.674e-11, .softening = 1e18};
     }},
};

/// Whether a hundred thousand bodies take about a second, and CI has the time to compile for it.
bool takes_many(const std::string& device_name) {
    if (device_name == "opencl") return std::getenv("QUERN_TEST_FULL") != nullptr;
    return device_name != "interpreted" && device_name != "checked" && device_name != "stand-in";
}

} // namespace

TEST_CASE("the portable tree's error falls with theta as fast as a quadrupole's") {
    ON_EVERY_DEVICE();
    if (!takes_many(device_name)) return;
    const Swarm sphere(device, 20'000);
    const auto error_at = [&](double theta) { return sphere.error_of(sphere.pulls(theta)); };
    CHECK(error_at(0.8) < 2e-3);
    CHECK(error_at(0.4) < error_at(0.8) / 8);
    CHECK(error_at(0) < 1e-5);
}

TEST_CASE("the portable tree is as accurate on hard shapes as on a sphere") {
    ON_EVERY_DEVICE();
    if (!takes_many(device_name)) return;
    const Swarm sphere(device, 20'000);
    for (const auto& [name, bend] : hard_shapes) {
        CAPTURE(name);
        auto swarm = sphere;
        bend(swarm);
        CHECK(swarm.error_of(swarm.pulls(0.3)) < 3e-4);
    }
}

// A direct sum would take tens of times the sphere's processor time.
TEST_CASE("no hard shape makes the portable tree a direct sum") {
    const KernelDevice cpu("compiled");
    const Swarm sphere(cpu.device(), 100'000);
    const auto work = [](const Swarm& swarm) {
        const auto start = std::clock();
        swarm.pulls(0.9);
        return std::clock() - start;
    };
    work(sphere);
    const auto usual = work(sphere);
    for (const auto& [name, bend] : hard_shapes) {
        CAPTURE(name);
        auto swarm = sphere;
        bend(swarm);
        CHECK(work(swarm) < 8 * usual);
    }
}

TEST_CASE("the portable tree's results depend neither on the bodies' order nor on threads") {
    ON_EVERY_DEVICE();
    if (!takes_many(device_name)) return;
    const Swarm sphere(device, 30'011);
    const auto expected = sphere.pulls();
    std::vector<Index> order(sphere.count());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(3));

    const KernelDevice other(device_name, {.threads = 3});
    Swarm shuffled(other.device(), sphere.count());
    move_each(shuffled, [&](double, Index i, Index axis) { return sphere.x[3 * order[i] + axis]; });
    Index differing = 0;
    for (Index k = 0; const double pull : shuffled.pulls())
        differing += pull != expected[3 * order[k / 3] + k % 3], ++k;
    CHECK(differing == 0);
}

TEST_CASE("a long walk of the portable tree reports its progress and can be stopped") {
    ON_EVERY_DEVICE();
    if (!takes_many(device_name)) return;
    const Swarm sphere(device, static_cast<Index>(14'000 * std::sqrt(device.info().compute_units)));
    std::vector<double> reports;
    sphere.pulls(0, {.progress = [&](double done) { reports.push_back(done); }});
    CHECK(std::ranges::is_sorted(reports));
    CHECK(std::ranges::any_of(reports, [](double done) { return done > 0.1 && done < 1; }));

    std::stop_source stop;
    const auto stop_in_walk = [&](double done) {
        if (done >= 0.1) stop.request_stop();
    };
    CHECK_THROWS_AS(sphere.pulls(0, {stop.get_token(), stop_in_walk}), Cancelled);
}

TEST_CASE("the portable tree takes under 135 bytes a body in f64, however deep it is") {
    const bool is_deep = GENERATE(false, true);
    const KernelDevice cpu("compiled");
    const auto& device = cpu.device();
    Swarm swarm(device, 120'000);
    swarm.dtype = f64;
    // In each run of 120 bodies, every cell parts one body from the rest.
    if (is_deep)
        move_each(swarm, [](double, Index i, Index axis) {
            const Index run = i / 120;
            return static_cast<double>(axis == 0 ? run : 0) +
                   (axis == i % 3 ? std::ldexp(0.5, -static_cast<int>(i % 120 / 3)) : 0);
        });
    const auto positions = swarm.placed(swarm.x, {swarm.count(), 3});
    const auto masses = swarm.placed(swarm.masses, {swarm.count()});
    device.trim_pool();
    const auto before = device.pool_usage().used_bytes;
    const auto result =
        nbody::tree_accelerations(positions, masses, {}, 0.5, {.provider = "portable"});
    const auto after = device.pool_usage();
    const auto each =
        (after.used_bytes + after.cached_bytes - before) / swarm.count() - 3 * sizeof(double);
    CAPTURE(is_deep);
    CHECK(each > 50);
    CHECK(each < 135);
    CHECK(swarm.error_of(result.to_vector<double>()) < 1e-3);
}

} // namespace quern::testing
