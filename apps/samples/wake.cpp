// Water flows past a rod in a channel, and sheds vortices: the case 2D-2 of Schäfer and Turek
// (1996), at a hundredth of its size. It runs until the flow is periodic.
// Usage: quern-sample-wake [CELLS-ACROSS-THE-ROD]
#include <quern/lbm/simulation.hpp>

#include <iostream>

int main(int count, char** arguments) try {
    using namespace quern;
    using Kind = lbm::Side::Kind;
    const Index tens = std::max(count > 1 ? std::stoi(arguments[1]) / 10 : 2, 1);

    lbm::Flow flow;
    flow.domain = {.dimensions = 2,
                   .cells = {220 * tens, 41 * tens, 1},
                   .spacing = 1e-4 / static_cast<double>(tens)};
    flow.fluid = {.density = 1000, .viscosity = 1e-6};
    flow.reference = {.speed = 0.1, .length = 1e-3};
    flow.sides[0] = {
        .kind = Kind::inlet, .velocity = {0.1, 0, 0}, .profile = lbm::Profile::parabolic};
    flow.sides[1] = {.kind = Kind::outlet};
    flow.sides[2] = flow.sides[3] = {.kind = Kind::wall};
    flow.bodies = {{.name = "rod", .form = lbm::Cylinder{1e-3}, .position = {2e-3, 2e-3, 0}}};

    lbm::Simulation simulation(flow);
    if (simulation.settle(100'000 * tens) != lbm::Regime::periodic) {
        std::cerr << "The flow did not become periodic\n";
        return 1;
    }
    const auto rod = simulation.coefficients(0);
    std::cout << "Periodic after " << simulation.time() << " s: drag up to " << rod.drag.most
              << ", lift up to " << rod.lift.most << ", Strouhal number "
              << rod.strouhal.value_or(0) << "\nThe pressure at its nose is now "
              << simulation.probe({1.5e-3, 2e-3, 0}).pressure << " Pa\n";
} catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
