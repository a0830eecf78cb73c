#include "lbm/geometry/box_tree.hpp"

#include "lbm/geometry/pool.hpp"

#include <bit>

namespace quern::lbm::geometry {
namespace {

constexpr std::size_t entries_per_leaf = 6;

class BoxTest {
public:
    BoxTest(const Line& line, double first, double last) : line_(line), first_(first), last_(last) {
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (std::abs(line.along[axis]) > 1e-100) slowness_[axis] = 1 / line.along[axis];
    }

    bool meets(const BoxTree::Entry& box) const {
        double first = first_;
        double last = last_;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const double low = box.low[axis] - line_.from[axis];
            const double high = box.high[axis] - line_.from[axis];
            if (slowness_[axis] != 0) {
                first = std::max(first, std::min(low * slowness_[axis], high * slowness_[axis]));
                last = std::min(last, std::max(low * slowness_[axis], high * slowness_[axis]));
            } else if (low > 0 || high < 0) {
                return false;
            }
        }
        return first <= last;
    }

private:
    Line line_;
    double first_;
    double last_;
    Vector slowness_{};
};

} // namespace

BoxTree::Entry BoxTree::entry(const Bounds& bounds, std::size_t item) {
    const auto slack = [](double at) { return 2 * touch + 2e-7 * std::abs(at); };
    Entry made{.item = static_cast<std::uint32_t>(item)};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        made.low[axis] = static_cast<float>(bounds.low[axis] - slack(bounds.low[axis]));
        made.high[axis] = static_cast<float>(bounds.high[axis] + slack(bounds.high[axis]));
    }
    return made;
}

BoxTree::BoxTree(std::vector<Entry> entries, const Control& control)
    : entries_(std::move(entries)) {
    if (entries_.empty()) return;
    const std::size_t leaves = std::bit_ceil(entries_.size() / entries_per_leaf + 1);
    nodes_.resize(2 * leaves);
    for (std::size_t width = 1; width <= leaves; width *= 2) {
        control.report(static_cast<double>(std::countr_zero(width)) /
                       static_cast<double>(std::countr_zero(leaves) + 1));
        for_each_index(static_cast<Index>(width), [&](Index k) {
            const std::size_t node = width + static_cast<std::size_t>(k);
            split(node, (node - width + 1) * entries_.size() / width - first_entry(node));
        });
    }
}

std::size_t BoxTree::first_entry(std::size_t node) const {
    const std::size_t width = std::bit_floor(node);
    return (node - width) * entries_.size() / width;
}

void BoxTree::split(std::size_t node, std::size_t count) {
    const std::span own(entries_.data() + first_entry(node), count);
    Entry box = own[0];
    Bounds middles;
    for (const auto& [low, high, item] : own) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            box.low[axis] = std::min(box.low[axis], low[axis]);
            box.high[axis] = std::max(box.high[axis], high[axis]);
        }
        middles.add(Vector{low[0] + high[0], low[1] + high[1], low[2] + high[2]});
    }
    box.item = static_cast<std::uint32_t>(count);
    nodes_[node] = box;
    if (2 * node >= nodes_.size()) return;
    const std::size_t axis = middles.longest_axis();
    std::nth_element(own.data(), entries_.data() + first_entry(2 * node + 1), own.data() + count,
                     [axis](const Entry& a, const Entry& b) {
                         return a.low[axis] + a.high[axis] < b.low[axis] + b.high[axis];
                     });
}

std::vector<std::uint32_t> BoxTree::find(const Line& line, double first, double last) const {
    std::vector<std::uint32_t> items;
    const BoxTest test(line, first, last);
    for (std::size_t node = 1; node < nodes_.size();) {
        if (test.meets(nodes_[node])) {
            if (2 * node < nodes_.size()) {
                node *= 2;
                continue;
            }
            for (const auto& leaf : std::span(&entries_[first_entry(node)], nodes_[node].item))
                if (test.meets(leaf)) items.push_back(leaf.item);
        }
        // On to the sibling of the nearest ancestor that is a first child.
        node = (node + 1) >> std::countr_one(node);
        if (node == 1) break;
    }
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
    return items;
}

} // namespace quern::lbm::geometry
