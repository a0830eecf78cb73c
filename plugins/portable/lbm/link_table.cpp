#include "portable/lbm/link_table.hpp"

#include <quern/lbm/block_checks.hpp>

#include <map>
#include <numeric>

namespace quern::portable::flow {
namespace {

using kernels::Formula;
using lbm::Cell;
using lbm::Link;
using lbm::Rule;
using lbm::VelocitySet;

static_assert(sizeof(LinkTable::Batch) == LinkTable::Batch::words * sizeof(std::int32_t));

std::int32_t word(Index value) { return static_cast<std::int32_t>(value); }

/// A link in the terms of its formula. `other` is g* of `from` in the direction `taken`.
struct Resolved {
    Formula formula;
    Cell from;
    std::size_t taken;
    double weight = 0;
    double drive = 0;
};

class LinkSorter {
public:
    LinkSorter(const lbm::Scheme& scheme, const kernels::Form& form,
               const kernels::Layout<Index>& layout)
        : form_(form), layout_(layout), grid_{layout.cells, scheme.periodic},
          groups_(scheme.groups) {}

    void add(const Link& link) {
        const auto cell = grid_.cell(link.cell);
        add(cell, link.direction, link.group, link.rule != Rule::opening, resolve(link, cell));
    }

    /// For the populations that cross a side of x and have no link.
    void wrap_x(std::span<const std::uint8_t> solid, std::span<const Link> links) {
        const auto key = [](const Link& link) {
            return std::pair{link.cell, std::size_t{link.direction}};
        };
        const Index width = grid_.cells[0];
        for (Index first = 0; first < std::ssize(solid); first += width)
            for (std::size_t j = 1; j < layout_.set.size(); ++j) {
                const auto& step = layout_.set[j];
                const Index at = step[0] > 0 ? first : first + width - 1;
                if (step[0] == 0 || solid[at] != 0 ||
                    std::ranges::binary_search(links, std::pair{at, j}, {}, key))
                    continue;
                const auto cell = grid_.cell(at);
                add(cell, j, 0, false, {Formula::copy, grid_.source(cell, step), j});
            }
    }

    LinkTable table() && {
        LinkTable table;
        table.sites.reserve(count_);
        table.layer_starts.resize(grid_.cells[2] + 1);
        for (auto& [kind, bin] : bins_) {
            const auto before = table.batches.size();
            cut_into_batches(kind, std::exchange(bin, {}), table);
            table.layer_starts[kind.layer + 1] += word(std::ssize(table.batches) - Index(before));
        }
        std::partial_sum(table.layer_starts.begin(), table.layer_starts.end(),
                         table.layer_starts.begin());
        number_parts(table);
        return table;
    }

private:
    /// What the links of a batch share.
    struct Kind {
        Index layer;
        std::size_t direction;
        Index group;
        Formula formula;
        bool has_load;
        Index target_shift;
        Index other_lane;
        Index other_shift;
        unsigned wrapping_sides;
        /// `cpu` has a faster way for most of these.
        bool crosses_x;

        auto operator<=>(const Kind&) const = default;
    };
    struct Bin {
        Cell sample{};
        std::vector<std::int32_t> sites;
        std::vector<double> values;
    };

    Resolved resolve(const Link& link, const Cell& cell) const {
        const std::size_t j = link.direction;
        const auto i = VelocitySet::opposite(j);
        const auto& set = layout_.set;
        const double q = link.fraction;
        if (link.rule != Rule::wall) {
            const auto beside = grid_.source(cell, set[j], link.axes);
            if (link.rule == Rule::mirror)
                return {Formula::copy, beside, set.mirrored(j, link.axes)};
            return {Formula::opening, beside, j, q * set.weight(j), link.drive};
        }
        const double drive = 6 * set.weight(j) * link.drive;
        if (q == 0.5) return {drive == 0 ? Formula::copy : Formula::blend, cell, i, 0, drive};
        if (q < 0.5) return {Formula::blend, grid_.source(cell, set[i]), i, 1 - 2 * q, drive};
        return {Formula::blend, cell, j, (2 * q - 1) / (2 * q), drive / (2 * q)};
    }

    unsigned wrapping_sides(const Cell& cell) const {
        unsigned sides = 0;
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (const Index period = layout_.periods[axis]; period > 0)
                sides |= ((cell[axis] == 0 ? 1U : 0U) | (cell[axis] == period - 1 ? 2U : 0U))
                         << (2 * axis);
        return sides;
    }

    void add(const Cell& cell, std::size_t j, Index group, bool has_load, const Resolved& link) {
        const Index site = layout_.site(cell);
        const auto shift = [&](const Cell& of, std::size_t incoming) {
            return layout_.site(layout_.neighbour(of, layout_.reach(incoming))) - site;
        };
        const auto other = VelocitySet::opposite(link.taken);
        const Index source = cell[0] - layout_.set[j][0];
        const Kind kind{form_.is_host ? cell[2] : 0,
                        j,
                        group,
                        link.formula,
                        has_load,
                        shift(cell, j),
                        layout_.lane(other),
                        shift(link.from, other),
                        link.formula == Formula::opening ? wrapping_sides(cell) : 0,
                        form_.is_host && (source < 0 || source == grid_.cells[0])};
        auto& latest = latest_[j];
        if (!latest || latest->first != kind) latest = &*bins_.try_emplace(kind, Bin{cell}).first;
        auto& bin = latest->second;
        bin.sites.push_back(word(site));
        if (link.formula != Formula::copy)
            bin.values.insert(bin.values.end(), {link.weight, link.drive});
        if (++count_ > std::numeric_limits<std::int32_t>::max())
            throw InvalidArgument("a block can have 2^31 - 1 links at most: split it");
    }

    void cut_into_batches(const Kind& kind, const Bin& bin, LinkTable& table) const {
        const auto words = [](const Cell& cell) {
            return std::array{word(cell[0]), word(cell[1]), word(cell[2])};
        };
        const auto i = VelocitySet::opposite(kind.direction);
        const Index longest = kernels::longest_batch(form_);
        for (Index first = 0; first < std::ssize(bin.sites); first += longest)
            table.batches.push_back(
                {word(std::ssize(table.sites) + first),
                 word(std::min(longest, std::ssize(bin.sites) - first)),
                 word(std::ssize(table.values) / 2 + first), static_cast<int>(kind.formula),
                 word(kind.group), word(layout_.lane(i)), word(kind.target_shift),
                 word(kind.other_lane), word(kind.other_shift), words(bin.sample),
                 words(layout_.set[i]), kind.has_load ? 0 : -1});
        table.sites.insert(table.sites.end(), bin.sites.begin(), bin.sites.end());
        table.values.insert(table.values.end(), bin.values.begin(), bin.values.end());
    }

    void number_parts(LinkTable& table) const {
        auto& starts = table.part_starts;
        starts.resize(groups_ + 1);
        for (auto& batch : table.batches)
            if (batch.part >= 0) batch.part = starts[batch.group + 1]++;
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (auto& batch : table.batches)
            if (batch.part >= 0) batch.part += starts[batch.group];
    }

    kernels::Form form_;
    kernels::Layout<Index> layout_;
    lbm::BlockGrid grid_;
    Index groups_;
    std::map<Kind, Bin> bins_;
    /// The bin that each direction used last, which is nearly always the next one's too.
    std::array<std::pair<const Kind, Bin>*, VelocitySet::most> latest_{};
    Index count_ = 0;
};

} // namespace

LinkTable tabulate_links(const lbm::Scheme& scheme, const kernels::Form& form,
                         const kernels::Layout<Index>& layout, std::span<const std::uint8_t> solid,
                         std::span<const Link> links) {
    LinkSorter sorter(scheme, form, layout);
    for (const auto& link : links) sorter.add(link);
    if (scheme.is_periodic(0) && !layout.may_wrap_x) sorter.wrap_x(solid, links);
    return std::move(sorter).table();
}

} // namespace quern::portable::flow
