#include "lbm/setup/inflow.hpp"

namespace quern::lbm {
namespace {

/// A row of minus the Laplacian over an inlet's section.
struct SectionRow {
    std::size_t place = 0;
    double diagonal = 0;
    std::array<std::size_t, 4> neighbours{};
    std::size_t count = 0;
};

/// Conjugate gradients, scaled by the diagonal, for a right-hand side of 1.
std::vector<double> solve_section(std::span<const SectionRow> rows, std::size_t places,
                                  const Control& control) {
    std::vector<double> x(places);
    auto residual = x;
    auto direction = x;
    auto product = x;
    for (const auto& row : rows) residual[row.place] = 1;
    double former = 1;
    for (std::size_t iteration = 0; iteration < 2 * rows.size() + 10; ++iteration) {
        control.report(0);
        double square = 0;
        for (const auto& row : rows)
            square += residual[row.place] * residual[row.place] / row.diagonal;
        if (square < 1e-18 * static_cast<double>(rows.size())) break;
        for (const auto& [i, diagonal, neighbours, count] : rows)
            direction[i] = residual[i] / diagonal + square / former * direction[i];
        double curvature = 0;
        for (const auto& [i, diagonal, neighbours, count] : rows) {
            product[i] = diagonal * direction[i];
            for (std::size_t k = 0; k < count; ++k) product[i] -= direction[neighbours[k]];
            curvature += direction[i] * product[i];
        }
        for (const auto& row : rows) {
            x[row.place] += square / curvature * direction[row.place];
            residual[row.place] -= square / curvature * product[row.place];
        }
        former = square;
    }
    return x;
}

std::vector<Cell> steps_across(std::size_t axis, std::size_t dimensions) {
    std::vector<Cell> steps;
    for (std::size_t other = 0; other < dimensions; ++other)
        for (const Index sign : {-1, 1})
            if (other != axis) steps.emplace_back()[other] = sign;
    return steps;
}

} // namespace

Inflow::Inflow(const Flow& flow, const Voxels& voxels, const Drainage& drainage, std::size_t side,
               const Control& control)
    : flow_(flow), surroundings_(flow, voxels), axis_(side / 2),
      profile_(flow.sides[side].profile) {
    auto open = surroundings_.fluid_on(side);
    if (open.empty())
        throw InvalidArgument("the inlet on the {} side is all solid: a duct must reach that side",
                              side_names[side]);
    std::erase_if(open, [&](const Cell& cell) { return !drainage.has_way_out(cell); });
    if (open.empty())
        throw InvalidArgument("no way leads from the inlet on the {} side to an outlet: the bodies "
                              "close it, or leave gaps of less than a cell",
                              side_names[side]);
    const Index places = flow.domain.whole().size() / flow.domain.cells[axis_];
    // In a round pipe, that is the parabola.
    if (profile_ == Profile::parabolic && std::ssize(open) < places) profile_ = Profile::developed;
    if (profile_ != Profile::developed) return;
    speeds_.resize(static_cast<std::size_t>(places));
    develop(voxels, open, control);
}

std::size_t Inflow::place(const Cell& cell) const {
    const auto first = (axis_ + 1) % 3;
    return static_cast<std::size_t>(cell[(axis_ + 2) % 3] * flow_.domain.cells[first] +
                                    cell[first]);
}

/// Walls between centres are as in Gibou, Fedkiw, Cheng and Kang 2002, J. Comput. Phys. 176, 205.
void Inflow::develop(const Voxels& voxels, std::span<const Cell> open, const Control& control) {
    const auto steps = steps_across(axis_, flow_.domain.dimensions);
    std::vector<SectionRow> rows;
    bool has_wall = false;
    for (const auto& cell : open) {
        SectionRow row{place(cell)};
        double walls = 0;
        for (const auto& step : steps) {
            const auto next = surroundings_.of(cell, step);
            const auto side = Surroundings::side(step, next.outside / 2);
            if (next.body)
                walls += 1 / std::max(voxels.fraction(cell, step, *next.body), 1e-3);
            else if (next.outside == 0)
                row.neighbours[row.count++] = place(next.cell);
            else if (flow_.sides[side].kind == Side::Kind::wall)
                walls += 2;
        }
        row.diagonal = walls + static_cast<double>(row.count);
        has_wall = has_wall || walls > 0;
        rows.push_back(row);
    }
    if (!has_wall) {
        profile_ = Profile::uniform;
        return;
    }
    speeds_ = solve_section(rows, speeds_.size(), control);
    // The mean is that of the links, of which each slanted one carries a sixth.
    double flux = 0;
    for (const auto& cell : open) {
        flux += at(cell, {}) * (1 - static_cast<double>(steps.size()) / 6);
        for (const auto& step : steps) flux += at(cell, step) / 6;
    }
    for (auto& speed : speeds_) speed *= static_cast<double>(open.size()) / flux;
}

double Inflow::parabolas(const Cell& cell, const Cell& step) const {
    double product = 1;
    for (std::size_t axis = 0; axis < flow_.domain.dimensions; ++axis) {
        if (axis == axis_) continue;
        const double s = static_cast<double>(2 * cell[axis] + 1 + step[axis]) /
                         static_cast<double>(2 * flow_.domain.cells[axis]);
        const bool is_walled_below = flow_.sides[2 * axis].kind == Side::Kind::wall;
        const bool is_walled_above = flow_.sides[2 * axis + 1].kind == Side::Kind::wall;
        if (is_walled_below && is_walled_above)
            product *= 6 * s * (1 - s);
        else if (is_walled_below || is_walled_above)
            product *= 1.5 * (is_walled_below ? s * (2 - s) : 1 - s * s);
    }
    return product;
}

double Inflow::at(const Cell& cell, const Cell& step) const {
    if (profile_ == Profile::uniform) return 1;
    if (profile_ == Profile::parabolic) return parabolas(cell, step);
    auto across = step;
    across[axis_] = 0;
    const auto next = surroundings_.of(cell, across);
    for (std::size_t axis = 0; axis < 3; ++axis)
        if ((next.outside >> axis & 1U) != 0 &&
            flow_.sides[Surroundings::side(step, axis)].kind == Side::Kind::wall)
            return 0;
    return (speeds_[place(cell)] + speeds_[place(next.cell)]) / 2;
}

} // namespace quern::lbm
