#include "lbm/setup/inflow.hpp"
#include "lbm/setup/pressures.hpp"

#include <quern/lbm/setup.hpp>
#include <quern/lbm/vectors.hpp>

#include <cmath>

namespace quern::lbm {
namespace {

Vector as_vector(const Cell& step) {
    return {static_cast<double>(step[0]), static_cast<double>(step[1]),
            static_cast<double>(step[2])};
}

/// Where sides meet, the one that ranks highest has the link. So every cell of an inlet takes in
/// its whole share, and every cell under a lid keeps its mass.
int rank_of(const Side& side) {
    const bool is_moving = side.velocity_at || side.velocity != Vector{};
    switch (side.kind) {
    case Side::Kind::inlet: return 5;
    case Side::Kind::wall: return is_moving ? 4 : 3;
    case Side::Kind::outlet: return 2;
    default: return 1;
    }
}

/// An outlet that absorbs lets its pressure go, and draws it back in about a quarter of the time
/// that sound takes through the domain (Poinsot and Lele 1992, J. Comput. Phys. 101, 104).
double stiffness_of(const Flow& flow, std::size_t index) {
    const double soft = 4 / static_cast<double>(flow.domain.cells[index / 2]);
    return flow.sides[index].absorbs ? std::min(soft, 2.) : 2;
}

class Linker {
public:
    Linker(const Flow& flow, const Setup& setup, const Voxels& voxels, const Control& control)
        : flow_(flow), setup_(setup), voxels_(voxels), set_(setup.scheme.lattice),
          surroundings_(flow, voxels), drainage_(flow, voxels) {
        for (std::size_t side = 0; side < 2 * set_.dimensions(); ++side)
            if (flow.sides[side].kind == Side::Kind::inlet)
                inflows_[side].emplace(flow, voxels, drainage_, side, control);
    }

    void add_links(const Cell& cell, std::vector<Link>& links) const {
        if (!surroundings_.is_fluid(cell)) return;
        for (std::size_t direction = 1; direction < set_.size(); ++direction) {
            const auto& step = set_[VelocitySet::opposite(direction)];
            const auto source = surroundings_.of(cell, step);
            if (source.outside == 0 && !source.body) continue;
            auto link = source.body && source.outside == 0
                            ? to_body(cell, step, source, *source.body)
                            : to_side(cell, step, source);
            link.cell = flow_.domain.index(cell);
            link.direction = static_cast<std::uint8_t>(direction);
            links.push_back(link);
        }
    }

private:
    Vector point_on(const Cell& cell, const Cell& step, double fraction) const {
        return plus(flow_.domain.centre(cell), scaled(as_vector(step), fraction * setup_.dx));
    }

    double drive_of(const Vector& velocity, const Cell& step) const {
        return -dot(velocity, as_vector(step)) / setup_.speed_unit();
    }

    /// Beyond a side, a body is taken to go straight on.
    Link to_body(const Cell& cell, const Cell& step, const Neighbour& source,
                 std::size_t index) const {
        double fraction = voxels_.fraction(cell, source.step, index);
        const auto behind = surroundings_.of(cell, {-step[0], -step[1], -step[2]});
        if (fraction < 0.5 && (behind.body || behind.outside != 0)) fraction = 0.5;
        const auto& body = flow_.bodies[index];
        auto arm = minus(point_on(cell, step, fraction), body.position);
        for (std::size_t axis = 0; axis < set_.dimensions(); ++axis)
            if (setup_.scheme.is_periodic(axis))
                arm[axis] = std::remainder(
                    arm[axis], static_cast<double>(flow_.domain.cells[axis]) * setup_.dx);
        return {.group = static_cast<std::uint16_t>(group_of_body(index)),
                .fraction = fraction,
                .drive = drive_of(plus(body.velocity, cross(body.spin, arm)), step)};
    }

    std::size_t side_crossed(const Cell& step, unsigned outside) const {
        std::size_t best = 0;
        int best_rank = 0;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const auto side = Surroundings::side(step, axis);
            if ((outside >> axis & 1U) == 0 || rank_of(flow_.sides[side]) <= best_rank) continue;
            best = side;
            best_rank = rank_of(flow_.sides[side]);
        }
        return best;
    }

    Vector velocity_of(std::size_t index, const Cell& cell, const Cell& step) const {
        const auto& side = flow_.sides[index];
        const auto& inflow = inflows_[index];
        if (inflow && !drainage_.has_way_out(cell)) return {};
        if (!side.velocity_at) return scaled(side.velocity, inflow ? inflow->at(cell, step) : 1);
        const auto point = point_on(cell, step, 0.5);
        auto velocity = side.velocity_at(point);
        if (!std::isfinite(norm(velocity)))
            throw InvalidArgument("the velocity of the {} side is not finite at ({})",
                                  side_names[index],
                                  join(std::span(point).first(set_.dimensions())));
        if (side.kind == Side::Kind::wall) velocity[index / 2] = 0;
        return velocity;
    }

    Link to_side(const Cell& cell, const Cell& step, const Neighbour& source) const {
        const auto index = side_crossed(step, source.outside);
        const auto& side = flow_.sides[index];
        Link link{.group = static_cast<std::uint16_t>(index)};
        if (side.kind == Side::Kind::wall || side.kind == Side::Kind::inlet) {
            link.drive = drive_of(velocity_of(index, cell, step), step);
            return link;
        }
        if (source.body) return to_body(cell, step, source, *source.body);
        link.axes = static_cast<std::uint8_t>(source.outside);
        link.rule = side.kind == Side::Kind::slip ? Rule::mirror : Rule::opening;
        if (link.rule == Rule::mirror) return link;
        link.fraction = stiffness_of(flow_, index);
        link.drive = (side.pressure - (is_pulsing(side) ? 0 : setup_.base_pressure)) /
                     setup_.pressure_unit();
        return link;
    }

    const Flow& flow_;
    const Setup& setup_;
    const Voxels& voxels_;
    VelocitySet set_;
    Surroundings surroundings_;
    Drainage drainage_;
    std::array<std::optional<Inflow>, side_count> inflows_;
};

/// Marks the cells of a row that have a solid cell or a side next to them.
void mark_edges(const Flow& flow, const Voxels& voxels, Index y, Index z,
                std::vector<std::uint8_t>& marks) {
    const Surroundings surroundings(flow, voxels);
    const Index depth = flow.domain.dimensions == 3 ? 1 : 0;
    const auto width = marks.size() - 2;
    std::ranges::fill(marks, 0);
    for (Index dz = -depth; dz <= depth; ++dz)
        for (Index dy = -1; dy <= 1; ++dy) {
            const auto row = surroundings.of({0, y, z}, {0, dy, dz});
            const auto* owners = voxels.owners().data() + flow.domain.index(row.cell);
            const auto outside = static_cast<std::uint8_t>(row.outside);
            auto* inner = marks.data() + 1;
            for (std::size_t x = 0; x < width; ++x) inner[x] |= owners[x] | outside;
        }
    marks.front() = marks.back() = 1;
}

} // namespace

std::vector<Link> links_of(const Flow& flow, const Setup& setup, const Voxels& voxels,
                           const Control& control) {
    const Linker linker(flow, setup, voxels, control);
    const auto [width, height, depth] = flow.domain.cells;
    std::vector<Link> links;
    std::vector<std::uint8_t> marks(static_cast<std::size_t>(width) + 2);
    for (Index row = 0; row < height * depth; ++row) {
        if (row % 256 == 0)
            control.report(static_cast<double>(row) / static_cast<double>(height * depth));
        const Index y = row % height;
        const Index z = row / height;
        mark_edges(flow, voxels, y, z, marks);
        for (std::size_t x = 0; x + 2 < marks.size(); ++x)
            if ((marks[x] | marks[x + 1] | marks[x + 2]) != 0)
                linker.add_links({static_cast<Index>(x), y, z}, links);
    }
    return links;
}

} // namespace quern::lbm
