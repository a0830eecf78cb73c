#pragma once

#include "section.hpp"

namespace quern::command::picture {

/// The subject's cells as lit cubes, seen from the left, the top and the front, with y upwards.
class ShadedView {
public:
    ShadedView(const lbm::Domain& domain, const Subject& subject, const Rectangle& area);

    /// `colours` has one for each of the owners' values.
    void draw(Canvas& canvas, const lbm::Voxels& voxels, std::span<const Colour> colours) const;
    /// Of a position in metres.
    Point projected(const lbm::Vector& position) const;
    double pixels_per_cell() const { return scale_; }

private:
    struct Fragment;

    /// Of a position in cells.
    Point place(const lbm::Vector& position) const;
    bool is_shown(std::span<const std::uint8_t> owners, const lbm::Cell& cell) const;
    /// Away from the cells around it, which smooths the steps of a curved surface.
    lbm::Vector outwards(std::span<const std::uint8_t> owners, const lbm::Cell& cell) const;
    void add_cell(std::span<Fragment> fragments, std::span<const std::uint8_t> owners,
                  const lbm::Cell& cell) const;
    void draw_directions(Canvas& canvas) const;

    lbm::Domain domain_;
    Subject subject_;
    Rectangle area_;
    /// The same in the half pixels that it is drawn on.
    Rectangle fine_;
    lbm::Vector middle_{};
    double scale_ = 1;
};

} // namespace quern::command::picture
