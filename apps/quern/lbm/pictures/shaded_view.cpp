#include "shaded_view.hpp"
#include "font.hpp"

#include <quern/lbm/vectors.hpp>

namespace quern::command::picture {
namespace {

lbm::Vector unit_vector(const lbm::Vector& along) {
    return lbm::scaled(along, 1 / std::max(lbm::norm(along), 1e-12));
}

const lbm::Vector to_the_eye = unit_vector({-0.55, 0.48, 0.8});
const lbm::Vector to_the_right = unit_vector(lbm::cross({0, 1, 0}, to_the_eye));
const lbm::Vector to_the_top = lbm::cross(to_the_eye, to_the_right);
const lbm::Vector to_the_lamp = unit_vector({-0.25, 0.8, 0.55});

Point seen(const lbm::Vector& offset) {
    return {lbm::dot(offset, to_the_right), -lbm::dot(offset, to_the_top)};
}

lbm::Vector along_axis(std::size_t axis, double length = 1) {
    lbm::Vector vector{};
    vector.at(axis % 3) = length;
    return vector;
}

lbm::Vector corner_of(const lbm::Cell& cell) {
    return {double(cell[0]), double(cell[1]), double(cell[2])};
}

} // namespace

struct ShadedView::Fragment {
    float nearness = -std::numeric_limits<float>::infinity();
    /// 0 where nothing is.
    std::uint8_t light = 0;
    std::uint8_t owner = 0;
};

ShadedView::ShadedView(const lbm::Domain& domain, const Subject& subject, const Rectangle& area)
    : domain_(domain), subject_(subject), area_(area),
      fine_{2 * area.left, 2 * area.top, 2 * area.width, 2 * area.height},
      middle_(lbm::scaled(lbm::plus(corner_of(subject.bounds.begin), corner_of(subject.bounds.end)),
                          0.5)) {
    Point size;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto edge = seen(along_axis(axis, double(subject.bounds.extent(axis))));
        size += Point(std::abs(edge.real()), std::abs(edge.imag()));
    }
    scale_ = 0.94 * std::min(area.width / size.real(), area.height / size.imag());
}

Point ShadedView::place(const lbm::Vector& position) const {
    return area_.centre() + scale_ * seen(lbm::minus(position, middle_));
}

Point ShadedView::projected(const lbm::Vector& position) const {
    return place(lbm::scaled(lbm::minus(position, domain_.origin), 1 / domain_.spacing));
}

bool ShadedView::is_shown(std::span<const std::uint8_t> owners, const lbm::Cell& cell) const {
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (cell[axis] < 0 || cell[axis] >= domain_.cells[axis]) return false;
    return subject_.has_owner[owners[domain_.index(cell)]];
}

lbm::Vector ShadedView::outwards(std::span<const std::uint8_t> owners,
                                 const lbm::Cell& cell) const {
    const Index reach = scale_ < 2 ? 1 : 2;
    lbm::Vector sum{};
    for (Index z = -reach; z <= reach; ++z)
        for (Index y = -reach; y <= reach; ++y)
            for (Index x = -reach; x <= reach; ++x)
                if (is_shown(owners, {cell[0] + x, cell[1] + y, cell[2] + z}))
                    sum = lbm::minus(sum, corner_of({x, y, z}));
    return unit_vector(sum);
}

void ShadedView::add_cell(std::span<Fragment> fragments, std::span<const std::uint8_t> owners,
                          const lbm::Cell& cell) const {
    const auto centre = lbm::plus(corner_of(cell), {0.5, 0.5, 0.5});
    // Small cubes would only make a pattern of stripes.
    const double smoothness = std::clamp(1.1 - scale_ / 8, 0.35, 0.85);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const int side = to_the_eye[axis] > 0 ? 1 : -1;
        auto neighbour = cell;
        neighbour[axis] += side;
        if (is_shown(owners, neighbour)) continue;
        const auto normal = unit_vector(lbm::plus(along_axis(axis, side * (1 - smoothness)),
                                                  lbm::scaled(outwards(owners, cell), smoothness)));
        const double light = 0.4 + 0.6 * std::max(lbm::dot(normal, to_the_lamp), 0.0);
        // Of equal cubes, that with the nearer centre is in front.
        const Fragment face{static_cast<float>(lbm::dot(centre, to_the_eye)),
                            static_cast<std::uint8_t>(255 * light), owners[domain_.index(cell)]};
        const Point middle = 2.0 * place(lbm::plus(centre, along_axis(axis, 0.5 * side)));
        const Point u = 1.001 * scale_ * seen(along_axis(axis + 1));
        const Point v = 1.001 * scale_ * seen(along_axis(axis + 2));
        const std::array outline{middle - u - v, middle + u - v, middle + u + v, middle - u + v};
        fine_.around(outline).for_each([&](int x, int y) {
            auto& fragment = fragments[fine_.index(x, y)];
            if (face.nearness > fragment.nearness && encloses(outline, pixel_centre(x, y)))
                fragment = face;
        });
    }
}

void ShadedView::draw(Canvas& canvas, const lbm::Voxels& voxels,
                      std::span<const Colour> colours) const {
    const auto owners = voxels.owners();
    std::vector<Fragment> fragments(fine_.area());
    const auto& [begin, end] = subject_.bounds;
    for (Index z = begin[2]; z < end[2]; ++z)
        for (Index y = begin[1]; y < end[1]; ++y)
            for (Index x = begin[0]; x < end[0]; ++x)
                if (is_shown(owners, {x, y, z})) add_cell(fragments, owners, {x, y, z});
    area_.for_each([&](int x, int y) {
        Colour mean{};
        int count = 0;
        Rectangle{2 * x, 2 * y, 2, 2}.for_each([&](int fine_x, int fine_y) {
            const auto [nearness, light, owner] = fragments[fine_.index(fine_x, fine_y)];
            const auto lit =
                light == 0 ? paper : mixed({}, mixed(colours[owner], paper, 0.3), light / 255.0);
            mean = mixed(mean, lit, 1.0 / ++count);
        });
        canvas.paint(x, y, mean);
    });
    draw_directions(canvas);
}

void ShadedView::draw_directions(Canvas& canvas) const {
    const Point origin(area_.left - 40, area_.bottom() - 14);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const Point way = seen(along_axis(axis));
        const Point tip = origin + 42.0 * way;
        const Point back = -way / std::abs(way);
        canvas.draw(std::vector<Stroke>{{origin, tip},
                                        {tip + back * Point(7, 3), tip, tip + back * Point(7, -3)}},
                    {ink, 1.3});
        draw_text(canvas, tip - 12.0 * back + Point(0, 4), axis_name(axis),
                  {.size = 13, .anchor = Anchor::middle, .has_halo = true});
    }
}

} // namespace quern::command::picture
