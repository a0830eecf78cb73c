#include "lbm/setup/drainage.hpp"

#include <utility>

namespace quern::lbm {

Drainage::Drainage(const Flow& flow, const Voxels& voxels) : domain_(flow.domain) {
    if (flow.bodies.empty()) return;
    const Surroundings surroundings(flow, voxels);
    std::vector<Cell> seeds;
    int inlets = 0;
    for (std::size_t side = 0; side < 2 * domain_.dimensions; ++side) {
        inlets += flow.sides[side].kind == Side::Kind::inlet ? 1 : 0;
        if (flow.sides[side].kind != Side::Kind::outlet) continue;
        const auto open = surroundings.fluid_on(side);
        if (open.empty())
            throw InvalidArgument("the outlet on the {} side is all solid: a duct must reach that "
                                  "side",
                                  side_names[side]);
        seeds.insert(seeds.end(), open.begin(), open.end());
    }
    if (inlets != 1 || seeds.empty()) return;
    drained_.resize(static_cast<std::size_t>(domain_.whole().size()));
    flood(surroundings, std::move(seeds));
}

/// A run along x at a time. Each run beside it becomes one seed.
void Drainage::flood(const Surroundings& surroundings, std::vector<Cell> seeds) {
    const auto is_dry = [&](const Cell& cell) {
        return surroundings.is_fluid(cell) && !has_way_out(cell);
    };
    while (!seeds.empty()) {
        const auto [x, y, z] = seeds.back();
        seeds.pop_back();
        if (!is_dry({x, y, z})) continue;
        Index first = x;
        Index last = x;
        while (first > 0 && is_dry({first - 1, y, z})) --first;
        while (last + 1 < domain_.cells[0] && is_dry({last + 1, y, z})) ++last;
        std::fill_n(drained_.begin() + domain_.index({first, y, z}), last + 1 - first, true);
        seeds.push_back(surroundings.of({first, y, z}, {-1, 0, 0}).cell);
        seeds.push_back(surroundings.of({last, y, z}, {1, 0, 0}).cell);
        for (const Cell& step : {Cell{0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}}) {
            bool was_dry = false;
            for (auto cell = surroundings.of({first, y, z}, step).cell; cell[0] <= last; ++cell[0])
                if (const bool dry = is_dry(cell); std::exchange(was_dry, dry) != dry && dry)
                    seeds.push_back(cell);
        }
    }
}

} // namespace quern::lbm
