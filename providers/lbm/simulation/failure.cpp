#include "lbm/simulation/failure.hpp"

namespace quern::lbm::simulation {
namespace {

/// In cells.
constexpr Index nearby = 4;

std::vector<std::string> things_near(const Scene& scene, const Cell& cell) {
    std::vector<std::string> things;
    const auto around = widened({cell, moved(cell, {1, 1, 1})}, nearby, scene.dimensions());
    for (const auto& piece : scene.pieces(around))
        for_each_cell(piece.region, [&](const Cell& other) {
            const auto owner =
                scene.voxels.owners()[static_cast<std::size_t>(scene.domain().index(other))];
            if (owner == 0) return;
            auto name = message("the body '{}'", scene.flow.bodies.at(owner - 1U).name);
            if (std::ranges::find(things, name) == things.end()) things.push_back(std::move(name));
        });
    for (std::size_t side = 0; side < 2 * scene.dimensions(); ++side) {
        const auto kind = scene.flow.sides[side].kind;
        const Index gap =
            side % 2 == 0 ? cell[side / 2] : scene.domain().cells[side / 2] - 1 - cell[side / 2];
        if (kind != Side::Kind::periodic && gap < nearby)
            things.push_back(message("the {} side ({})", side_names[side],
                                     side_kind_names.at(static_cast<std::size_t>(kind))));
    }
    return things;
}

bool is_near_outlet(const std::vector<std::string>& things) {
    return std::ranges::any_of(things,
                               [](const auto& thing) { return thing.ends_with("(outlet)"); });
}

std::string advice(const Scene& scene, bool is_at_outlet) {
    const auto& scheme = scene.setup.scheme;
    const double cell_reynolds =
        scene.flow.reference.speed * scene.setup.dx / scene.flow.fluid.viscosity;
    const auto slower = message("a method.mach below {}", rounded(scene.setup.mach));
    // With so much viscosity the lattice is stable, so the flow itself is too fast for it.
    if (cell_reynolds < 2)
        return message("The flow is faster than the time step allows: try {}, and check what "
                       "drives it against reference.speed",
                       slower);
    std::vector<std::string> remedies{"more domain.cells"};
    if (scheme.collision != Collision::regularised)
        remedies.emplace_back("method.collision = \"regularised\"");
    if (scheme.smagorinsky < 0.25)
        remedies.push_back(
            message("method.smagorinsky = {}", scheme.smagorinsky < 0.15 ? 0.17 : 0.25));
    if (is_at_outlet) remedies.emplace_back("an outlet further downstream");
    return message(
        "A cell's Reynolds number is {}, and the relaxation time is 1/2 + {}: try {}, or {}",
        rounded(cell_reynolds), rounded(3 * scheme.viscosity), join(remedies), slower);
}

} // namespace

std::string describe_failure(const Scene& scene, Index step, const Cell& cell) {
    const auto things = things_near(scene, cell);
    return message("the flow went unstable at step {} ({} s): it reached the lattice's speed of "
                   "sound at {}, {}. {}",
                   step, rounded(scene.time_at(step)), scene.place(scene.domain().centre(cell)),
                   things.empty() ? "away from any wall" : "near " + join(things, " and "),
                   advice(scene, is_near_outlet(things)));
}

} // namespace quern::lbm::simulation
