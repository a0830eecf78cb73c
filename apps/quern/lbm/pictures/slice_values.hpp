#pragma once

#include "section.hpp"

#include <quern/lbm/simulation.hpp>

namespace quern::command::picture {

/// A field on a section. Where cells are smaller than pixels it holds their means, so that it is
/// never larger than the picture.
class SliceValues {
public:
    struct Sample {
        /// A scalar, a vector's length, or the vorticity about the normal.
        double value = 0;
        /// A vector's part in the section, in the directions of the picture's pixels.
        Point flow{};
        /// The share of the cells around that are fluid. Only those give values.
        double fluid = 0;
    };

    SliceValues(const lbm::Simulation& simulation, lbm::Field field, const Section& section);

    Sample at(Point place) const;
    /// Of all that hold fluid.
    std::vector<float> values() const;
    /// Of the cells themselves. Both ends are 0 if there is no fluid.
    AxisRange extremes() const {
        return extremes_.low <= extremes_.high ? extremes_ : AxisRange{0, 0};
    }

private:
    struct Bin {
        float value = 0;
        float across = 0;
        float upwards = 0;
        float cells = 0;
    };

    void add(const lbm::Cell& cell, std::span<const double> components, bool is_vorticity);

    Section section_;
    /// The cells in a bin, across and upwards, and the bins that makes.
    std::array<Index, 2> strides_;
    Index columns_;
    Index rows_;
    std::vector<Bin> bins_;
    AxisRange extremes_{lbm::endless, -lbm::endless};
};

} // namespace quern::command::picture
