// What every provider of `lbm.block` checks, since it depends on values that the contract does not
// see. Each check throws InvalidArgument and changes nothing.
#pragma once

#include <quern/call.hpp>
#include <quern/lbm/scheme.hpp>

#include <cmath>

namespace quern::lbm {

/// Where a block's cells lie.
struct BlockGrid {
    Cell cells{};
    unsigned periodic = 0;

    Index position(const Cell& cell) const {
        return (cell[2] * cells[1] + cell[1]) * cells[0] + cell[0];
    }
    Cell cell(Index position) const {
        return {position % cells[0], position / cells[0] % cells[1],
                position / cells[0] / cells[1]};
    }
    /// `cell - step`, wrapped on periodic axes. On the axes in `kept` it stays.
    Cell source(Cell cell, const Cell& step, unsigned kept = 0) const {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if ((kept >> axis & 1U) == 0) cell[axis] -= step[axis];
            if ((periodic >> axis & 1U) == 0) continue;
            if (cell[axis] < 0) cell[axis] = cells[axis] - 1;
            if (cell[axis] == cells[axis]) cell[axis] = 0;
        }
        return cell;
    }
    /// A bit for each axis on which the cell lies outside.
    unsigned outside(const Cell& cell) const {
        unsigned axes = 0;
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (cell[axis] < 0 || cell[axis] >= cells[axis]) axes |= 1U << axis;
        return axes;
    }
};

/// From row-major host copies of the first three inputs.
template <class T>
std::vector<Link> decoded_links(std::span<const T> values, std::span<const Index> cells,
                                std::span<const std::int32_t> codes) {
    std::vector<Link> links(cells.size());
    for (std::size_t k = 0; k < links.size(); ++k) {
        links[k] = Link::from(cells[k], codes[k], values[2 * k], values[2 * k + 1]);
        if (links[k].code() != codes[k])
            throw InvalidArgument("link {} has the code {}, which means nothing", k, codes[k]);
    }
    return links;
}

/// A state keeps one, and calls the member of a step's name before it takes that step.
class BlockChecks {
public:
    struct Reading {
        Region region;
        Index every;
    };
    struct Transfer {
        Region region;
        std::size_t side;
    };

    /// `solid` is a row-major host copy. Neither span is kept.
    BlockChecks(const Scheme& scheme, const Cell& cells, std::span<const std::uint8_t> solid,
                std::span<const Link> links)
        : set_(scheme.lattice), grid_{cells, scheme.periodic}, groups_(scheme.groups) {
        Cuts linked;
        for (std::size_t k = 0; k < links.size(); ++k) {
            const auto flaw = flaw_of(links, k, solid);
            if (!flaw.empty()) throw InvalidArgument("link {} {}", k, flaw);
            const auto cell = grid_.cell(links[k].cell);
            const auto& step = set_[links[k].direction];
            ++(grid_.outside(grid_.source(cell, step)) != 0 ? linked.sides : linked.solids);
            if (links[k].rule != Rule::wall)
                has_halos_ |= grid_.outside(grid_.source(cell, step, links[k].axes)) != 0;
        }
        const auto all = count_cuts(solid);
        if (linked.solids != all.solids)
            throw InvalidArgument("{} populations come from solid cells, but only {} have a link",
                                  all.solids, linked.solids);
        has_halos_ |= linked.sides != all.sides;
    }

    const BlockGrid& grid() const { return grid_; }

    void advance() const {
        require_whole_step();
        if (has_halos_)
            throw InvalidArgument("some populations come from beyond a side that is not periodic, "
                                  "and have no link: add links, or step in parts and receive them");
    }
    /// The output has `divide_up(extent, every)` cells on each axis.
    Reading read(const Call& call) const {
        const auto region = save(call);
        const auto every = whole_number(call, 6);
        if (every < 1) throw InvalidArgument("`every` must be 1 or more, not {}", every);
        return {region, std::min(every, std::ranges::max(grid_.cells))};
    }
    Region save(const Call& call) const {
        require_whole_step();
        return within({cell_at(call, 0), cell_at(call, 3)});
    }
    Region load(const Call& call) const {
        require_whole_step();
        return within(filled(call));
    }
    void loads() const { require_whole_step(); }

    Region sweep(const Call& call) {
        const auto region = within({cell_at(call, 0), cell_at(call, 3)});
        if (swept_in(region) > 0)
            throw InvalidArgument("some of {} were swept already in this step", text(region));
        if (region.size() > 0) swept_.push_back(region);
        return region;
    }
    Transfer send(const Call& call) const {
        const auto region = within({cell_at(call, 0), cell_at(call, 3)});
        require_swept(region);
        return {region, side_at(call, 6)};
    }
    /// The region is of halo cells. All of the block's cells on that side have been swept.
    Transfer receive(const Call& call) {
        const auto region = filled(call);
        const auto side = side_at(call, 4);
        const auto axis = side / 2;
        if ((grid_.periodic >> axis & 1U) != 0)
            throw InvalidArgument("side {} is periodic, so it receives nothing", side);
        Region halo{{}, grid_.cells};
        for (std::size_t other = 0; other < set_.dimensions(); ++other)
            if ((grid_.periodic >> other & 1U) == 0) halo.begin[other] = -1, ++halo.end[other];
        Region beside{{}, grid_.cells};
        halo.begin[axis] = side % 2 == 0 ? grid_.cells[axis] : -1;
        beside.begin[axis] = side % 2 == 0 ? grid_.cells[axis] - 1 : 0;
        halo.end[axis] = halo.begin[axis] + 1;
        beside.end[axis] = beside.begin[axis] + 1;
        require_within(region, halo);
        require_swept(beside);
        has_received_ = true;
        return {region, side};
    }
    void finish() {
        require_swept({{}, grid_.cells});
        if (has_halos_ && !has_received_)
            throw InvalidArgument("some populations come from halos, but none were received");
        swept_.clear();
        has_received_ = false;
    }

private:
    /// Populations of fluid cells, by where they come from.
    struct Cuts {
        Index solids = 0;
        Index sides = 0;
    };

    std::string flaw_of(std::span<const Link> links, std::size_t k,
                        std::span<const std::uint8_t> solid) const {
        const auto key = [](const Link& each) { return std::pair{each.cell, each.direction}; };
        const auto is_solid = [&](const Cell& cell) {
            return grid_.outside(cell) == 0 && solid[grid_.position(cell)] != 0;
        };
        const auto& link = links[k];
        if (link.cell < 0 || link.cell >= std::ssize(solid))
            return message("is on cell {}, but there are {}", link.cell, solid.size());
        if (solid[link.cell] != 0) return message("is on the solid cell {}", link.cell);
        if (link.direction == 0 || link.direction >= set_.size())
            return message("has the direction {}, not 1 to {}", +link.direction, set_.size() - 1);
        if (k > 0 && key(links[k - 1]) >= key(link)) return "does not ascend by cell and direction";
        if (link.rule > Rule::opening) return "has an unknown rule";
        if (link.group >= groups_)
            return message("is of group {}, but there are {}", link.group, groups_);
        if (const int most = link.rule == Rule::opening ? 2 : 1;
            !(link.fraction >= 0 && link.fraction <= most))
            return message("has the fraction {}, not 0 to {}", link.fraction, most);
        if (!std::isfinite(link.drive)) return message("has the drive {}", link.drive);

        const auto cell = grid_.cell(link.cell);
        const auto source = grid_.source(cell, set_[link.direction]);
        if (grid_.outside(source) == 0 && !is_solid(source)) return "has a fluid source";
        if (link.rule == Rule::wall) {
            // Opposite directions are neighbours in the order. k - 1 may wrap round.
            const auto other = link.direction % 2 == 1 ? k + 1 : k - 1;
            const bool is_gap = other < links.size() && links[other].cell == link.cell &&
                                links[other].direction == VelocitySet::opposite(link.direction);
            return link.fraction < 0.5 && is_gap ? "has a fraction below 1/2 and no fluid behind it"
                                                 : "";
        }
        if (link.axes == 0 || (link.axes & ~grid_.outside(source)) != 0)
            return message("has the axes {}, but its source lies outside on {}", +link.axes,
                           grid_.outside(source));
        return is_solid(grid_.source(cell, set_[link.direction], link.axes))
                   ? "takes a population from a solid cell"
                   : "";
    }

    Cuts count_cuts(std::span<const std::uint8_t> solid) const {
        const Index width = grid_.cells[0];
        Cuts cuts;
        for (Index first = 0; first < std::ssize(solid); first += width) {
            const auto* row = solid.data() + first;
            const Index fluid = std::count(row, row + width, 0);
            for (std::size_t j = 1; j < set_.size(); ++j) {
                const Index shift = set_[j][0];
                const auto from = grid_.source(grid_.cell(first), set_[j], 1);
                const Index edge = shift > 0 ? 0 : width - 1;
                if (grid_.outside(from) != 0) {
                    cuts.sides += fluid;
                    continue;
                }
                const auto* sources = solid.data() + grid_.position(from);
                if (shift != 0 && (grid_.periodic & 1U) == 0) cuts.sides += row[edge] == 0;
                // Each pair of a solid and a fluid cell is counted from its solid one.
                if (fluid == width) continue;
                if (shift != 0 && (grid_.periodic & 1U) != 0)
                    cuts.solids += row[edge] != 0 && sources[width - 1 - edge] == 0;
                for (Index x = std::max<Index>(shift, 0); x < std::min(width, width + shift); ++x)
                    cuts.solids += row[x] != 0 && sources[x - shift] == 0;
            }
        }
        return cuts;
    }

    static Index whole_number(const Call& call, std::size_t input) {
        const auto number = call.scalar<double>(input);
        if (!(std::abs(number) <= 0x1p53) || number != std::floor(number))
            throw InvalidArgument("input {} must be a whole number, not {}", input, number);
        return static_cast<Index>(number);
    }
    static Cell cell_at(const Call& call, std::size_t x) {
        return {whole_number(call, x), whole_number(call, x + 1), whole_number(call, x + 2)};
    }
    std::size_t side_at(const Call& call, std::size_t input) const {
        const auto side = whole_number(call, input);
        if (const auto last = 2 * set_.dimensions() - 1; side < 0 || std::cmp_greater(side, last))
            throw InvalidArgument("the side must be 0 to {}, not {}", last, side);
        return static_cast<std::size_t>(side);
    }
    /// The cells that the populations of `load` or `receive` are for.
    static Region filled(const Call& call) {
        Region region{cell_at(call, 1)};
        for (std::size_t axis = 0; axis < 3; ++axis)
            region.end[axis] = region.begin[axis] + call.input(0).extent(2 - axis);
        return region;
    }

    static std::string text(const Region& region) {
        return message("the cells from ({}) up to ({})", join(region.begin), join(region.end));
    }
    static void require_within(const Region& region, const Region& bounds) {
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (region.begin[axis] < bounds.begin[axis] || region.extent(axis) < 0 ||
                region.end[axis] > bounds.end[axis])
                throw InvalidArgument("{} are not among {}", text(region), text(bounds));
    }
    Region within(const Region& region) const {
        require_within(region, {{}, grid_.cells});
        return region;
    }
    Index swept_in(const Region& region) const {
        Index count = 0;
        for (auto shared : swept_) {
            for (std::size_t axis = 0; axis < 3; ++axis)
                for (Index* bound : {&shared.begin[axis], &shared.end[axis]})
                    *bound = std::clamp(*bound, region.begin[axis], region.end[axis]);
            count += shared.size();
        }
        return count;
    }
    void require_swept(const Region& region) const {
        if (const auto left = region.size() - swept_in(region); left > 0)
            throw InvalidArgument("{} of {} are not swept yet", left, text(region));
    }
    void require_whole_step() const {
        if (!swept_.empty()) throw InvalidArgument("a step is under way: finish it first");
    }

    VelocitySet set_;
    BlockGrid grid_;
    Index groups_;
    bool has_halos_ = false;
    bool has_received_ = false;
    std::vector<Region> swept_;
};

} // namespace quern::lbm
