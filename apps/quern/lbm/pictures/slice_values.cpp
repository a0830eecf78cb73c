#include "slice_values.hpp"

#include <quern/formats/flow_fields.hpp>

#include <numeric>

namespace quern::command::picture {

SliceValues::SliceValues(const lbm::Simulation& simulation, lbm::Field field,
                         const Section& section)
    : section_(section), strides_{divide_up(section.columns(), Index{section.area.width}),
                                  divide_up(section.rows(), Index{section.area.height})},
      columns_(divide_up(section.columns(), strides_[0])),
      rows_(divide_up(section.rows(), strides_[1])), bins_(columns_ * rows_) {
    const auto owners = simulation.voxels().owners();
    for (const auto& slab : formats::slabs_of(section.cells)) {
        const auto numbers = simulation.field(field, slab).to_vector<double>();
        const std::size_t width = numbers.size() / slab.size();
        const double* next = numbers.data();
        for (Index z = slab.begin[2]; z < slab.end[2]; ++z)
            for (Index y = slab.begin[1]; y < slab.end[1]; ++y)
                for (Index x = slab.begin[0]; x < slab.end[0]; ++x, next += width)
                    if (owners[section.domain.index({x, y, z})] == 0)
                        add({x, y, z}, {next, width}, field == lbm::Field::vorticity);
    }
}

void SliceValues::add(const lbm::Cell& cell, std::span<const double> components,
                      bool is_vorticity) {
    const bool is_vector = components.size() > 1 && !is_vorticity;
    const double value = is_vector
                             ? std::sqrt(std::inner_product(components.begin(), components.end(),
                                                            components.begin(), 0.0))
                             : components[components.size() > 1 ? section_.normal : 0];
    if (!std::isfinite(static_cast<float>(value))) return;
    extremes_ = {std::min(extremes_.low, value), std::max(extremes_.high, value)};
    const Index column = (cell[section_.across] - section_.cells.begin[section_.across]);
    const Index row = (cell[section_.upwards] - section_.cells.begin[section_.upwards]);
    auto& bin = bins_[row / strides_[1] * columns_ + column / strides_[0]];
    bin.cells += 1;
    const auto average = [&](float& mean, double next) {
        mean += static_cast<float>((next - mean) / bin.cells);
    };
    average(bin.value, value);
    if (!is_vector) return;
    average(bin.across, components[section_.across]);
    average(bin.upwards, components[section_.upwards]);
}

SliceValues::Sample SliceValues::at(Point place) const {
    const Point cells = section_.in_cells(place);
    const auto between = [](double at, Index stride, Index count) {
        const double bin = std::clamp(at / double(stride) - 0.5, 0.0, double(count - 1));
        const auto first = static_cast<Index>(bin);
        const double share = bin - double(first);
        return std::array{std::pair(first, 1 - share),
                          std::pair(std::min(first + 1, count - 1), share)};
    };
    const auto columns = between(cells.real(), strides_[0], columns_);
    Sample sum;
    for (const auto& [row, row_share] : between(cells.imag(), strides_[1], rows_))
        for (const auto& [column, column_share] : columns) {
            const auto& bin = bins_[row * columns_ + column];
            const double weight = row_share * column_share * bin.cells;
            sum.value += weight * bin.value;
            sum.flow += weight * Point(bin.across, bin.upwards);
            sum.fluid += weight;
        }
    if (sum.fluid == 0) return sum;
    const Point flow(sum.flow.real() * section_.cell_width(),
                     -sum.flow.imag() * section_.cell_height());
    const double least_scale = std::min(section_.cell_width(), section_.cell_height());
    return {sum.value / sum.fluid, flow / (sum.fluid * least_scale),
            sum.fluid / double(strides_[0] * strides_[1])};
}

std::vector<float> SliceValues::values() const {
    std::vector<float> found;
    for (const auto& bin : bins_)
        if (bin.cells > 0) found.push_back(bin.value);
    return found;
}

} // namespace quern::command::picture
