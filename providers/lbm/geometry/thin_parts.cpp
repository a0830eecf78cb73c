// Parts of a body that the cells cannot show.
#include "lbm/geometry/pool.hpp"
#include "lbm/geometry/scene.hpp"

#include <map>
#include <mutex>

namespace quern::lbm::geometry {
namespace {

/// Points, gathered in blocks. Those of blocks that touch belong to one part.
class Marks {
public:
    void add(const Vector& point) {
        Cell block{};
        for (std::size_t axis = 0; axis < 3; ++axis)
            block[axis] = static_cast<Index>(std::floor(point[axis] / block_size));
        const std::lock_guard lock(mutex_);
        blocks_[block].add(point);
    }

    std::vector<Flaw> take_parts() {
        std::vector<Flaw> parts;
        while (!blocks_.empty()) {
            const auto bounds = take_part();
            parts.push_back({Flaw::Kind::thin_part, bounds.middle(), bounds.longest() + 1});
        }
        return parts;
    }

private:
    static constexpr double block_size = 4;

    Bounds take_part() {
        Bounds bounds;
        std::vector<Cell> pending{blocks_.begin()->first};
        while (!pending.empty()) {
            const auto [x, y, z] = pending.back();
            pending.pop_back();
            for (Index k = 0; k < 27; ++k)
                if (const auto found =
                        blocks_.extract({x + k % 3 - 1, y + k / 3 % 3 - 1, z + k / 9 - 1})) {
                    bounds.add(found.mapped());
                    pending.push_back(found.key());
                }
        }
        return bounds;
    }

    std::mutex mutex_;
    std::map<Cell, Bounds> blocks_;
};

/// Lines between cells also graze round bodies and cut the edges of blunt ones. A part is thin
/// only if its two faces are within 45 degrees of being back to back.
bool are_back_to_back(const Crossing& first, const Crossing& second, const Vector& along) {
    const auto forwards = [&](const Vector& normal) {
        return normalised(dot(normal, along) < 0 ? scaled(normal, -1) : normal);
    };
    return dot(forwards(first.normal), forwards(second.normal)) > 0.71;
}

/// Marks walls between two fluid cells, and a duct's passages between two solid ones.
void mark_row(const Scene& scene, const PlacedBody& body, const Cell& first, std::size_t axis,
              Marks& marks) {
    const Line line{point_of(first), unit_vector(axis)};
    const auto count = static_cast<double>(scene.domain.cells[axis]);
    const auto consider = [&](const Crossing& begin, const Crossing& end, bool is_wall) {
        const double middle = (begin.t + end.t) / 2;
        if (!(middle >= -0.5 && middle <= count - 0.5) || end.t - begin.t >= 1) return;
        for (const Index side : {0, 1}) {
            auto cell = first;
            cell[axis] = static_cast<Index>(std::floor(middle)) + side;
            cell = scene.wrapped(cell);
            if (!scene.holds(cell) || scene.is_fluid(cell) != is_wall) return;
        }
        if (are_back_to_back(begin, end, line.along)) marks.add(line.at(middle));
    };
    Spans spans;
    body.find_spans(line, Extent::with_sheets, spans);
    for (std::size_t k = 0; k < spans.size(); ++k) {
        consider(spans[k].begin, spans[k].end, !body.is_duct);
        if (body.is_duct && k > 0) consider(spans[k - 1].end, spans[k].begin, true);
    }
}

/// Whether no cell near a point of the surface is on the body's inner side. The corner of a cube
/// is at most 2.4 cells from one. Beyond the domain there is no telling.
bool is_forsaken(const Scene& scene, const PlacedBody& body, const Vector& point) {
    for (const Index reach : {1, 3}) {
        Region near{{}, {1, 1, 1}};
        for (std::size_t axis = 0; axis < scene.domain.dimensions; ++axis) {
            near.begin[axis] = static_cast<Index>(std::floor(point[axis])) + 1 - reach;
            near.end[axis] = near.begin[axis] + 2 * reach;
        }
        for (Index z = near.begin[2]; z < near.end[2]; ++z)
            for (Index y = near.begin[1]; y < near.end[1]; ++y)
                for (Index x = near.begin[0]; x < near.end[0]; ++x) {
                    const auto cell = scene.wrapped({x, y, z});
                    if (!scene.holds(cell) || scene.is_fluid(cell) == body.is_duct) return false;
                }
    }
    return true;
}

} // namespace

std::vector<Flaw> thin_parts(const Scene& scene, const PlacedBody& body, const Control& control) {
    Marks marks;
    const auto region = scene.cells_near(body.bounds(), 1);
    for (std::size_t axis = 0; axis < scene.domain.dimensions; ++axis) {
        const double done = static_cast<double>(axis) / 4;
        const auto row = [&](const Cell& first) { mark_row(scene, body, first, axis, marks); };
        for_each_row(region, axis, row, control.part(done, done + 0.25));
    }
    // Wires and specks pass between the rows.
    const auto points = body.shape->landmarks(
        scene.domain.dimensions == 2 ? std::optional(-body.positions[0][2]) : std::nullopt);
    const auto box = scene.box();
    const auto check = [&](Index k) {
        for (const auto& position : body.positions) {
            const auto point = plus(points[k], position);
            if (!box.within({point, point}).is_empty() && is_forsaken(scene, body, point))
                marks.add(point);
        }
    };
    for_each_index(std::ssize(points), check, control.part(0.75, 1));
    return marks.take_parts();
}

} // namespace quern::lbm::geometry
