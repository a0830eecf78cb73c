// Marching squares, over the squares whose corners are the cells' centres.
#include "smooth_bodies.hpp"

#include <bit>

namespace quern::command::picture {
namespace {

constexpr Colour body_grey{158, 158, 158};
constexpr Pen wall_pen{{70, 70, 70}, 1.2};

class BodyShapes {
public:
    BodyShapes(const Section& section, const lbm::Voxels& voxels)
        : section_(section), voxels_(voxels), owners_(voxels.owners()),
          samples_(section.area.area()) {
        for (Index row = -1; row < section.rows(); ++row)
            for (Index column = -1; column < section.columns(); ++column)
                add_square({corner(column, row), corner(column + 1, row),
                            corner(column + 1, row + 1), corner(column, row + 1)});
    }

    double cover(int x, int y) const {
        return std::popcount(samples_[section_.area.index(x, y)]) / 16.0;
    }
    const std::vector<Stroke>& walls() const { return walls_; }

private:
    struct Corner {
        Index column;
        Index row;
        std::uint8_t owner;
    };

    Corner corner(Index column, Index row) const {
        return {column, row, owners_[section_.domain.index(section_.cell(column, row))]};
    }
    Point place(const Corner& at) const {
        return section_.place({double(at.column) + 0.5, double(at.row) + 0.5});
    }

    /// One of the two is fluid, and the other solid.
    Point wall_between(const Corner& a, const Corner& b) const {
        const auto& [fluid, solid] = a.owner == 0 ? std::tie(a, b) : std::tie(b, a);
        const auto from = section_.cell(fluid.column, fluid.row);
        auto step = section_.cell(solid.column, solid.row);
        for (std::size_t axis = 0; axis < 3; ++axis) step[axis] -= from[axis];
        const double share =
            has_large_cells() ? voxels_.fraction(from, step, solid.owner - 1) : 0.5;
        return place(fluid) + share * (place(solid) - place(fluid));
    }
    bool has_large_cells() const {
        return std::min(section_.cell_width(), section_.cell_height()) >= 1.5;
    }

    void add_square(const std::array<Corner, 4>& corners) {
        const auto is_solid = [&](std::size_t i) { return corners[i % 4].owner != 0; };
        const auto solids = 4 - std::ranges::count(corners, 0, &Corner::owner);
        if (solids == 0) return;
        Stroke polygon;
        for (std::size_t i = 0; i < 4; ++i) {
            if (!is_solid(i)) continue;
            polygon.push_back(place(corners[i]));
            if (is_solid(i + 1)) continue;
            auto next = i + 2;
            while (!is_solid(next)) ++next;
            Stroke wall{wall_between(corners[i], corners[(i + 1) % 4])};
            // The wall on the diagonal keeps a body's corners sharp.
            if (solids % 2 == 1) {
                const auto odd_one = solids == 1 ? i : i + 1;
                wall.push_back(wall_between(corners[odd_one % 4], corners[(odd_one + 2) % 4]));
            }
            wall.push_back(wall_between(corners[(next - 1) % 4], corners[next % 4]));
            polygon.insert(polygon.end(), wall.begin(), wall.end());
            if (has_large_cells()) walls_.push_back(std::move(wall));
        }
        fill(polygon);
    }

    void fill(const Stroke& polygon) {
        section_.area.around(polygon).for_each([&](int x, int y) {
            const Point first(x + 0.125, y + 0.125);
            for (unsigned i = 0; i < 16; ++i)
                if (encloses(polygon, first + 0.25 * Point(i & 3U, i >> 2U)))
                    samples_[section_.area.index(x, y)] |= 1U << i;
        });
    }

    const Section& section_;
    const lbm::Voxels& voxels_;
    std::span<const std::uint8_t> owners_;
    /// A bit for each of 4 × 4 places in each pixel.
    std::vector<std::uint16_t> samples_;
    std::vector<Stroke> walls_;
};

} // namespace

void draw_smooth_bodies(Canvas& canvas, const Section& section, const lbm::Voxels& voxels) {
    const BodyShapes shapes(section, voxels);
    section.area.for_each([&](int x, int y) {
        if (const double cover = shapes.cover(x, y); cover > 0)
            canvas.paint(x, y, body_grey, cover);
    });
    canvas.draw(shapes.walls(), wall_pen, section.area);
}

} // namespace quern::command::picture
