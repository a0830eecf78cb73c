#include "rig.hpp"

#include <catch2/catch.hpp>
#include <iostream>

namespace quern::testing {
namespace {

/// In pieces, to end soon after a fault. The drives rise over the first twentieth.
bool survives(Rig& rig, double steps) {
    constexpr int pieces = 400;
    for (int k = 1; k <= pieces && !rig.block.fault(); ++k)
        rig.run(steps / pieces, std::pow(std::sin(std::numbers::pi * std::min(k, 20) / 40), 2));
    return !rig.block.fault();
}

bool layers_survive(lbm::Scheme scheme, double speed) {
    scheme.periodic = 3;
    Rig rig(lbm::Sketch{scheme, {128, 128, 1}}.parts());
    rig.start(shear_layers(128, speed));
    return survives(rig, 2 * 128 / speed);
}

bool cavity_survives(lbm::Scheme scheme, double speed) {
    lbm::Sketch sketch{scheme, {64, 64, 1}};
    sketch.sides[3].velocity = {speed, 0, 0};
    Rig rig(sketch.parts(), f32);
    return survives(rig, 30 * 64 / speed);
}

bool cylinder_survives(lbm::Scheme scheme, double speed) {
    Rig rig(ball_in_channel(scheme, {128, 48, 1}, 12, speed).parts(), f32);
    return survives(rig, 5 * 128 / speed);
}

bool sphere_survives(lbm::Scheme scheme, double speed) {
    scheme.lattice = lbm::Lattice::d3q19;
    Rig rig(ball_in_channel(scheme, {56, 22, 22}, 8, speed).parts(), f32);
    return survives(rig, 4 * 56 / speed);
}

/// The highest cell Reynolds number of the list that runs, found by bisection.
double limit_of(bool (*flow)(lbm::Scheme, double), lbm::Scheme scheme, double speed) {
    constexpr std::array reynolds{0., 5., 10., 15., 20., 30., 50., 100., 200., 500., 1e3, 1e4};
    const auto runs = [&](double number) {
        scheme.viscosity = speed / number;
        return flow(scheme, speed);
    };
    if (runs(reynolds.back())) return reynolds.back();
    return *std::prev(std::partition_point(reynolds.begin() + 1, reynolds.end() - 1, runs));
}

} // namespace

TEST_CASE("the regularised collision carries shear layers at a Reynolds number of a million") {
    const double viscosity = 0.1 * 128 / 1e6;
    CHECK(layers_survive(flat_scheme(viscosity, 3, lbm::Collision::regularised), 0.1));
    CHECK_FALSE(layers_survive(flat_scheme(viscosity, 3), 0.1));
}

TEST_CASE("the limits of stability", "[.stability]") {
    using enum lbm::Collision;
    const double speed = GENERATE(0.1, 0.05);
    const double smagorinsky = GENERATE(0.0, 0.1);
    DYNAMIC_SECTION(message("speed {} smagorinsky {}", speed, smagorinsky)) {
        std::cout << message("Speed {}, smagorinsky {}: layers, cavity, cylinder, sphere\n", speed,
                             smagorinsky);
        for (const auto& [collision, magic] :
             {std::pair{regularised, 1.0}, {trt, 0.1875}, {bgk, 1}, {trt, 0.25}, {trt, 0.001}}) {
            auto scheme = flat_scheme(1, 0, collision);
            scheme.magic = magic;
            scheme.smagorinsky = smagorinsky;
            std::cout << lbm::collision_names[static_cast<std::size_t>(collision)];
            if (collision == trt) std::cout << ", magic " << magic;
            for (const auto flow :
                 {layers_survive, cavity_survives, cylinder_survives, sphere_survives})
                std::cout << " | " << limit_of(flow, scheme, speed);
            std::cout << '\n' << std::flush;
        }
    }
}

} // namespace quern::testing
