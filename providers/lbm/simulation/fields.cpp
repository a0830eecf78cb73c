#include "lbm/simulation/fields.hpp"

#include <quern/lbm/vectors.hpp>

namespace quern::lbm::simulation {
namespace {

/// The velocities of a box of cells, which may reach beyond the domain.
class Patch {
public:
    Patch(const Scene& scene, Block& block, const Region& region)
        : region_(region), strides_{1, region.extent(0), region.extent(0) * region.extent(1)},
          cells_(static_cast<std::size_t>(region.size())) {
        const auto owners = scene.voxels.owners();
        for (const auto& piece : scene.pieces(region)) {
            const auto values = values_of(block.read(piece.region));
            const double* value = values.data();
            for_each_cell(piece.region, [&](const Cell& cell) {
                cells_[static_cast<std::size_t>(index_in(region, moved(cell, piece.shift)))] = {
                    {value[1], value[2], value[3]},
                    owners[static_cast<std::size_t>(scene.domain().index(cell))] == 0};
                value += moments;
            });
        }
    }

    /// It needs two cells on each side.
    Vector curl(const Cell& cell, std::size_t dimensions) const {
        const Sample* here = cells_.data() + index_in(region_, cell);
        if (!here->is_fluid) return {};
        std::array<Vector, 3> by{};
        for (std::size_t axis = 0; axis < dimensions; ++axis)
            by[axis] = slope(here, strides_[axis]);
        return {by[1][2] - by[2][1], by[2][0] - by[0][2], by[0][1] - by[1][0]};
    }

private:
    struct Sample {
        Vector velocity{};
        bool is_fluid = false;
    };

    static Vector slope(const Sample* here, Index stride) {
        if (here[stride].is_fluid && here[-stride].is_fluid)
            return scaled(minus(here[stride].velocity, here[-stride].velocity), 0.5);
        const double sign = here[stride].is_fluid ? 1 : -1;
        if (sign < 0) stride = -stride;
        if (!here[stride].is_fluid) return {};
        const auto near = minus(here[stride].velocity, here->velocity);
        if (!here[2 * stride].is_fluid) return scaled(near, sign);
        const auto far = minus(here[2 * stride].velocity, here->velocity);
        return scaled(minus(scaled(near, 2), scaled(far, 0.5)), sign);
    }

    Region region_;
    Cell strides_;
    std::vector<Sample> cells_;
};

/// Compact boxes, so that their margins are small.
std::vector<Region> tiles_of(const Region& region) {
    constexpr Index most = 1 << 15;
    Cell size{std::min<Index>(region.extent(0), 256), 1, std::min<Index>(region.extent(2), 8)};
    size[1] = most / (size[0] * size[2]);
    std::vector<Region> tiles;
    for_each_cell({{},
                   {divide_up(region.extent(0), size[0]), divide_up(region.extent(1), size[1]),
                    divide_up(region.extent(2), size[2])}},
                  [&](const Cell& number) {
                      auto& tile = tiles.emplace_back();
                      for (std::size_t axis = 0; axis < 3; ++axis) {
                          tile.begin[axis] = region.begin[axis] + number[axis] * size[axis];
                          tile.end[axis] =
                              std::min(tile.begin[axis] + size[axis], region.end[axis]);
                      }
                  });
    return tiles;
}

/// 0 for a field with no axis of components.
Index components_of(Field field, std::size_t dimensions) {
    if (field == Field::vorticity) return dimensions == 3 ? 3 : 0;
    const bool is_velocity =
        field == Field::velocity || field == Field::mean_velocity || field == Field::rms_velocity;
    return is_velocity ? static_cast<Index>(dimensions) : 0;
}

class FieldReader {
public:
    FieldReader(const Scene& scene, Block& block, const Averages* averages, Field field)
        : scene_(scene), block_(block), averages_(averages), field_(field),
          components_(components_of(field, scene.dimensions())) {}

    template <class T> void fill(const Region& region, T* target) const {
        const Index count = std::max<Index>(components_, 1);
        const auto [first, unit] = place_and_unit();
        const bool is_pressure = field_ == Field::pressure || field_ == Field::mean_pressure;
        const double base = is_pressure ? scene_.setup.base_pressure : field_ == Field::density;
        for (const auto& tile : tiles_of(region)) {
            const auto values = lattice_values(tile);
            const double* value = values.data() + first;
            for_each_cell(tile, [&, scale = unit](const Cell& cell) {
                T* const out = target + index_in(region, cell) * count;
                for (Index k = 0; k < count; ++k) out[k] = static_cast<T>(base + value[k] * scale);
                value += moments;
            });
        }
    }

private:
    std::pair<Index, double> place_and_unit() const {
        if (field_ == Field::vorticity) return {components_ == 0 ? 3 : 1, 1 / scene_.setup.dt};
        if (components_ > 0) return {1, scene_.setup.speed_unit()};
        return {0, field_ == Field::density ? 1 : scene_.setup.pressure_unit()};
    }

    /// Laid out as moments, with a vector in the place of the velocity.
    std::vector<double> lattice_values(const Region& tile) const {
        if (field_ == Field::vorticity) return vorticity(tile);
        if (field_ < Field::solid) return values_of(block_.read(tile));
        if (field_ != Field::rms_velocity) return averages_->means(tile);
        auto values = averages_->variances(tile);
        for (auto& value : values) value = std::sqrt(std::max(value, 0.));
        return values;
    }

    std::vector<double> vorticity(const Region& tile) const {
        const Patch patch(scene_, block_, widened(tile, 2, scene_.dimensions()));
        std::vector<double> values(static_cast<std::size_t>(tile.size() * moments));
        double* value = values.data();
        for_each_cell(tile, [&](const Cell& cell) {
            std::ranges::copy(patch.curl(cell, scene_.dimensions()), value + 1);
            value += moments;
        });
        return values;
    }

    const Scene& scene_;
    Block& block_;
    const Averages* averages_;
    Field field_;
    Index components_;
};

} // namespace

Tensor field_of(const Scene& scene, Block& block, const Averages* averages, Field field,
                const Region& region) {
    const auto& domain = scene.domain();
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (region.begin[axis] < 0 || region.begin[axis] >= region.end[axis] ||
            region.end[axis] > domain.cells[axis])
            throw InvalidArgument("the region from ({}) up to ({}) is empty or reaches beyond the "
                                  "{} cells",
                                  join(region.begin), join(region.end), join(domain.cells, " x "));
    Shape shape;
    for (auto axis = domain.dimensions; axis-- > 0;) shape.push_back(region.extent(axis));
    if (const Index count = components_of(field, domain.dimensions); count > 0)
        shape.push_back(count);
    const auto result =
        Tensor::empty(shape, field == Field::solid ? u8 : scene.dtype, scene.host());
    if (field == Field::solid) {
        const auto* owners = scene.voxels.owners().data();
        auto* out = result.data<std::uint8_t>();
        for_each_cell(region, [&](const Cell& cell) { *out++ = owners[domain.index(cell)]; });
    } else {
        visit_real(scene.dtype, [&]<class T>(T) {
            FieldReader(scene, block, averages, field).fill(region, result.data<T>());
        });
    }
    return result.end_sharing().to_device(scene.device);
}

} // namespace quern::lbm::simulation
