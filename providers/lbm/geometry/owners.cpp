// Fills the cells, row by row: the ducts first, then the obstacles in their order.
#include "lbm/geometry/pool.hpp"
#include "lbm/geometry/scene.hpp"

#include <utility>

namespace quern::lbm::geometry {
namespace {

/// Within the body, cells that hold `from` get `to`.
void replace_within(Scene& scene, const PlacedBody& body, std::uint8_t from, std::uint8_t to,
                    const Control& control) {
    const auto fill_row = [&](const Cell& first) {
        Spans spans;
        body.add_spans({point_of(first), unit_vector(0)}, Extent::touching, spans);
        auto* row = scene.owners.data() + scene.domain.index(first);
        for (const auto& span : spans) {
            const auto [begin, end] = cells_of(span, scene.domain.cells[0]);
            std::replace(row + begin, row + end, from, to);
        }
    };
    for_each_row(scene.cells_near(body.bounds(), touch), 0, fill_row, control);
}

/// `ducts` has for each cell the duct that holds it, or 0. Those along the axes come first.
std::uint8_t duct_beside(const Scene& scene, const std::vector<std::uint8_t>& ducts,
                         const Cell& cell) {
    static constexpr VelocitySet steps(Lattice::d3q27);
    for (std::size_t k = 1; k < steps.size(); ++k) {
        const auto& [x, y, z] = steps[k];
        const auto other = scene.wrapped({cell[0] + x, cell[1] + y, cell[2] + z});
        if (!scene.holds(other)) continue;
        if (const auto duct = ducts[scene.domain.index(other)]; duct != 0) return duct;
    }
    return 0;
}

/// Whether a duct holds any cell of the row, or of the eight around it.
bool is_duct_near(const Scene& scene, const std::vector<std::uint8_t>& ducts, const Cell& first) {
    for (Index k = 0; k < 9; ++k) {
        const auto other = scene.wrapped({0, first[1] + k % 3 - 1, first[2] + k / 3 - 1});
        if (!scene.holds(other)) continue;
        const auto* row = ducts.data() + scene.domain.index(other);
        if (std::any_of(row, row + scene.domain.cells[0], std::identity{})) return true;
    }
    return false;
}

/// The owners hold each cell's duct. That becomes fluid, and the rest the wall of the duct beside
/// it, or of the first.
void wall_in_ducts(Scene& scene, std::uint8_t first_duct, bool are_several,
                   const Control& control) {
    const auto ducts = are_several ? scene.owners : std::vector<std::uint8_t>{};
    const auto wall_row = [&](Cell cell) {
        auto* row = scene.owners.data() + scene.domain.index(cell);
        const bool must_choose = are_several && is_duct_near(scene, ducts, cell);
        for (; cell[0] < scene.domain.cells[0]; ++cell[0]) {
            auto& owner = row[cell[0]];
            if (owner != 0) {
                owner = 0;
                continue;
            }
            if (must_choose) owner = duct_beside(scene, ducts, cell);
            if (owner == 0) owner = first_duct;
        }
    };
    for_each_row(scene.domain.whole(), 0, wall_row, control);
}

} // namespace

void fill_owners(Scene& scene, const Control& control) {
    const Index count = scene.domain.whole().size();
    try {
        scene.owners.resize(static_cast<std::size_t>(count));
    } catch (const std::bad_alloc&) {
        throw OutOfMemory("there is no room for {} cells", join(scene.domain.cells, " x "));
    }
    std::vector<std::uint8_t> ducts;
    std::vector<std::uint8_t> obstacles;
    for (std::size_t k = 0; k < scene.bodies.size(); ++k)
        (scene.bodies[k].is_duct ? ducts : obstacles).push_back(static_cast<std::uint8_t>(k + 1));
    const double share = 1 / static_cast<double>(scene.bodies.size() + 1);
    double done = 0;
    const auto next_part = [&] {
        const double from = std::exchange(done, std::min(done + share, 1.0));
        return control.part(from, done);
    };
    for (const auto duct : ducts)
        replace_within(scene, scene.bodies[duct - 1], 0, duct, next_part());
    if (!ducts.empty()) wall_in_ducts(scene, ducts[0], ducts.size() > 1, next_part());
    for (const auto obstacle : obstacles)
        replace_within(scene, scene.bodies[obstacle - 1], 0, obstacle, next_part());
}

} // namespace quern::lbm::geometry
