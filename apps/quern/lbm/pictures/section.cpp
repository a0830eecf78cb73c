#include "section.hpp"

namespace quern::command::picture {
namespace {

/// How many cells of some kind there are in each layer of each axis.
using LayerCounts = std::array<std::vector<Index>, 3>;

template <class Test>
LayerCounts count_layers(const lbm::Domain& domain, const lbm::Voxels& voxels, const Test& counts) {
    LayerCounts layers;
    for (std::size_t axis = 0; axis < 3; ++axis) layers[axis].resize(domain.cells[axis]);
    const auto* owner = voxels.owners().data();
    for (auto& in_plane : layers[2])
        for (auto& in_row : layers[1])
            for (auto& in_column : layers[0])
                if (counts(*owner++)) ++in_plane, ++in_row, ++in_column;
    return layers;
}

/// That of the centroid, unless it cuts far less than another does, as between two parts.
Index telling_layer(const std::vector<Index>& counts) {
    double sum = 0;
    double moment = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        sum += static_cast<double>(counts[i]);
        moment += static_cast<double>(counts[i]) * (static_cast<double>(i) + 0.5);
    }
    if (sum == 0) return std::ssize(counts) / 2;
    const auto middle = static_cast<Index>(moment / sum);
    const auto fullest = std::ranges::max_element(counts);
    return 4 * counts[middle] >= *fullest ? middle : fullest - counts.begin();
}

} // namespace

Subject::Subject(const lbm::Flow& flow, const lbm::Voxels& voxels) : bounds(flow.domain.whole()) {
    std::array<bool, 256> occurs{};
    for (const auto owner : voxels.owners()) occurs[owner] = true;
    for (std::size_t i = 0; i < flow.bodies.size(); ++i)
        has_owner.at(i + 1) = occurs.at(i + 1) && !flow.bodies[i].is_duct;
    is_fluid = has_owner[0] = std::ranges::count(has_owner, true) == 0;

    const auto first = std::ranges::find(has_owner, true) - has_owner.begin();
    const auto of_first =
        count_layers(flow.domain, voxels, [&](int each) { return each == first; });
    const auto of_all =
        count_layers(flow.domain, voxels, [&](int each) { return has_owner[each]; });
    for (std::size_t axis = 0; axis < 3; ++axis) {
        layers[axis] = telling_layer(of_first[axis]);
        auto &begin = bounds.begin[axis], &end = bounds.end[axis];
        while (begin + 1 < end && of_all[axis][begin] == 0) ++begin;
        while (begin + 1 < end && of_all[axis][end - 1] == 0) --end;
    }
}

Section::Section(const lbm::Domain& whole, std::size_t axis, Index layer)
    : domain(whole), normal(axis), across(axis == 0 ? 2 : 0), upwards(axis == 1 ? 2 : 1),
      cells(whole.whole()) {
    cells.begin.at(axis) = layer;
    cells.end.at(axis) = layer + 1;
}

lbm::Cell Section::cell(Index column, Index row) const {
    auto found = cells.begin;
    found[across] += std::clamp<Index>(column, 0, columns() - 1);
    found[upwards] += std::clamp<Index>(row, 0, rows() - 1);
    return found;
}

void Section::fit(int most_width, int most_height) {
    constexpr int thinnest = 72;
    constexpr int stretched = 160;
    const auto [wide, high] = std::array{double(columns()), double(rows())};
    const double scale = std::min(most_width / wide, most_height / high);
    area.width = static_cast<int>(std::lround(scale * wide));
    area.height = static_cast<int>(std::lround(scale * high));
    auto& shorter = area.width < area.height ? area.width : area.height;
    is_stretched_ = shorter < thinnest;
    if (is_stretched_) shorter = stretched;
}

Point Section::place(Point in_cells) const {
    return {area.left + in_cells.real() * cell_width(),
            area.bottom() - in_cells.imag() * cell_height()};
}

Point Section::in_cells(Point place) const {
    return {(place.real() - area.left) / cell_width(),
            (area.bottom() - place.imag()) / cell_height()};
}

Point Section::projected(const lbm::Vector& position) const {
    return {area.left + area.width * range(across).share(position[across]),
            area.bottom() - area.height * range(upwards).share(position[upwards])};
}

AxisRange Section::range(std::size_t axis) const {
    return {domain.origin[axis] + static_cast<double>(cells.begin[axis]) * domain.spacing,
            domain.origin[axis] + static_cast<double>(cells.end[axis]) * domain.spacing};
}

std::vector<std::string> Section::remarks() const {
    std::vector<std::string> texts;
    if (domain.dimensions == 3) {
        const double position = domain.centre(cells.begin)[normal];
        texts.push_back(fmt::format("{} = {:.4g} m", axis_name(normal),
                                    std::abs(position) < 1e-6 * domain.spacing ? 0 : position));
    }
    if (is_stretched_) {
        const double ratio = cell_height() / cell_width();
        texts.push_back(message("{} stretched {} times", axis_name(ratio > 1 ? upwards : across),
                                rounded(std::max(ratio, 1 / ratio))));
    }
    return texts;
}

} // namespace quern::command::picture
