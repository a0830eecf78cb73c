// A layer of cells, and where it lies in a picture.
#pragma once

#include "canvas.hpp"
#include "ticks.hpp"

#include <quern/lbm/flow.hpp>
#include <quern/lbm/voxels.hpp>

namespace quern::command::picture {

/// What a picture is about: the cells of some bodies, or of the fluid where there is no obstacle.
struct Subject {
    Subject(const lbm::Flow& flow, const lbm::Voxels& voxels);

    /// For each of `Voxels::owners`' values.
    std::array<bool, 256> has_owner{};
    bool is_fluid = false;
    lbm::Region bounds{};
    /// On each axis, a layer that shows much of the first obstacle, or else of the fluid.
    lbm::Cell layers{};
};

struct Section {
    /// All of a layer across `axis`. y runs upwards wherever it is in the picture.
    Section(const lbm::Domain& whole, std::size_t axis, Index layer);

    lbm::Domain domain;
    std::size_t normal;
    std::size_t across;
    std::size_t upwards;
    lbm::Region cells;
    Rectangle area{};

    Index columns() const { return cells.extent(across); }
    Index rows() const { return cells.extent(upwards); }
    /// Counted from the lower left. Beyond an edge it is the cell at that edge.
    lbm::Cell cell(Index column, Index row) const;

    /// Sizes the area. Cells are square, unless that would leave only a thin strip.
    void fit(int most_width, int most_height);
    /// In pixels.
    double cell_width() const { return area.width / static_cast<double>(columns()); }
    double cell_height() const { return area.height / static_cast<double>(rows()); }
    /// The place that is so many cells from the lower left corner, and the way back.
    Point place(Point in_cells) const;
    Point in_cells(Point place) const;
    /// Of a position in metres, seen along the normal.
    Point projected(const lbm::Vector& position) const;

    /// In metres.
    AxisRange range(std::size_t axis) const;
    /// Where it cuts and whether it is stretched, as far as that needs saying.
    std::vector<std::string> remarks() const;

private:
    bool is_stretched_ = false;
};

inline std::string axis_name(std::size_t axis) { return {"xyz"[axis]}; }

} // namespace quern::command::picture
