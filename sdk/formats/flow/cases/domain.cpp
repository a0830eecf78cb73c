#include "draft.hpp"

#include <cmath>

namespace quern::formats::cases {
namespace {

constexpr Index most_cells_along = Index{1} << 24;
constexpr double most_cells = 0x1p40;

/// Cells are cubes, so the counts give the other extents.
void take_counts(Draft& draft, const Entry& cells, const Vector& size) {
    auto& domain = draft.flow().domain;
    require_vector(cells);
    domain.dimensions = cells.parts.size();
    for (std::size_t axis = 0; axis < domain.dimensions; ++axis)
        domain.cells[axis] = draft.whole(cells.parts[axis], 1, most_cells_along);
    domain.spacing = size[1] / static_cast<double>(domain.cells[1]);
}

void take_spacing(Draft& draft, const Entry& given, double spacing, const Vector& size) {
    auto& domain = draft.flow().domain;
    domain.dimensions = draft.is_written_in_3d ? 3 : 2;
    domain.spacing = spacing;
    for (std::size_t axis = 0; axis < domain.dimensions; ++axis) {
        const double count = std::round(size[axis] / spacing);
        if (count < 1 || count > static_cast<double>(most_cells_along))
            given.refuse("gives {} cells along {}, where 1 to {} are possible",
                         rounded(size[axis] / spacing), axis_names[axis], most_cells_along);
        domain.cells[axis] = static_cast<Index>(count);
    }
}

/// Returns the entry that decides.
const Entry& divide(Draft& draft, const Entry& table, const Vector& size) {
    if (const auto* spacing = table.find("spacing")) {
        take_spacing(draft, *spacing, draft.number(*spacing, Measure::length, Bound::positive),
                     size);
        return *spacing;
    }
    const auto& cells = table.need("cells", "[256, 128]");
    if (cells.is(Entry::Kind::number))
        take_spacing(draft, cells,
                     size[1] / static_cast<double>(draft.whole(cells, 1, most_cells_along)), size);
    else
        take_counts(draft, cells, size);
    return cells;
}

} // namespace

void read_domain(Draft& draft) {
    const auto& table = draft.table("domain");
    const auto& given = table.need("size", "[2, 1]");
    const auto size = draft.vector(given, Measure::length, 0, Bound::positive);
    draft.is_written_in_3d = given.parts.size() == 3;
    if (const auto* origin = table.find("origin"))
        draft.corner = draft.vector(*origin, Measure::length);
    const auto& division = divide(draft, table, size);

    auto& domain = draft.flow().domain;
    auto extent = size;
    double count = 1;
    // A spacing is expected to fit, and counts only to have the shape.
    const double slack = division.key == "spacing" ? 0.01 : 0.5;
    for (std::size_t axis = 0; axis < domain.dimensions; ++axis) {
        const auto cells = static_cast<double>(domain.cells[axis]);
        const double moved = std::abs(cells * domain.spacing - size[axis]) / domain.spacing;
        if (moved > 1e-9) extent[axis] = cells * domain.spacing;
        if (moved > slack && size[axis] > 0)
            draft.note(message("cells are cubes of {} m, so the {} along {} span {} m, not {} m",
                               rounded(domain.spacing), domain.cells[axis], axis_names[axis],
                               static_cast<float>(extent[axis]), static_cast<float>(size[axis])));
        domain.origin[axis] = draft.corner[axis];
        if (std::abs(domain.origin[axis]) > 1e12 * domain.spacing)
            table.find("origin")->refuse("is too far out to tell cells of {} m apart",
                                         rounded(domain.spacing));
        count *= cells;
    }
    if (count > most_cells)
        division.refuse("gives {} cells, and at most {} are possible", rounded(count),
                        rounded(most_cells));
    if (domain.dimensions == 3 && !draft.is_written_in_3d)
        draft.note(message("the case has two dimensions, and is drawn out to a depth of {} m",
                           rounded(extent[2])));
    draft.extent = extent;
    if (domain.dimensions == 2) draft.cut = draft.middle()[2];
}

} // namespace quern::formats::cases
