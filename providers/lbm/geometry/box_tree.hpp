// A tree of boxes, to find the few faces of many that a line may meet.
#pragma once

#include "lbm/geometry/shape.hpp"

namespace quern::lbm::geometry {

class BoxTree {
public:
    /// Holds the bounds that it was made from, and all that touches them.
    struct Entry {
        std::array<float, 3> low{};
        std::array<float, 3> high{};
        std::uint32_t item = 0;
    };
    static Entry entry(const Bounds& bounds, std::size_t item);

    BoxTree() = default;
    /// An item may have several entries.
    explicit BoxTree(std::vector<Entry> entries, const Control& control = {});

    /// The items whose boxes the line meets for t from `first` to `last`: ascending, and each once.
    std::vector<std::uint32_t> find(const Line& line, double first = -endless,
                                    double last = endless) const;

private:
    std::size_t first_entry(std::size_t node) const;
    void split(std::size_t node, std::size_t count);

    std::vector<Entry> entries_;
    /// Node 1 is the root, and the children of k are 2k and 2k + 1. Each has half of k's entries.
    /// In place of an item, a node has their number.
    std::vector<Entry> nodes_;
};

} // namespace quern::lbm::geometry
