#include "lbm/simulation/scene.hpp"

#include <quern/runtime.hpp>

namespace quern::lbm::simulation {

Device Scene::host() const { return device.runtime().host(); }

Tensor Scene::on_device(const std::vector<double>& values, const Shape& shape) const {
    if (dtype == f64) return Tensor::from_host(values.data(), shape, f64, device);
    std::vector<float> narrow(values.size());
    std::ranges::transform(values, narrow.begin(), [](double x) { return static_cast<float>(x); });
    return Tensor::from_host(narrow.data(), shape, f32, device);
}

std::optional<Cell> Scene::wrapped(Cell cell) const {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const Index count = domain().cells[axis];
        if (cell[axis] >= 0 && cell[axis] < count) continue;
        if (!setup.scheme.is_periodic(axis)) return {};
        cell[axis] = (cell[axis] % count + count) % count;
    }
    return cell;
}

bool Scene::is_fluid(const Cell& cell) const {
    const auto inside = wrapped(cell);
    return inside && voxels.owners()[static_cast<std::size_t>(domain().index(*inside))] == 0;
}

std::vector<Piece> Scene::pieces(const Region& region) const {
    std::vector<Piece> found{{region, {}}};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const Index count = domain().cells[axis];
        const bool wraps = setup.scheme.is_periodic(axis);
        const Index first = wraps ? -divide_up(std::max<Index>(-region.begin[axis], 0), count) : 0;
        const Index last = wraps ? divide_up(std::max<Index>(region.end[axis], 0), count) : 1;
        for (auto piece : std::exchange(found, {}))
            for (Index image = first; image < last; ++image) {
                piece.shift[axis] = image * count;
                piece.region.begin[axis] = std::max<Index>(region.begin[axis] - image * count, 0);
                piece.region.end[axis] = std::min(region.end[axis] - image * count, count);
                if (piece.region.extent(axis) > 0) found.push_back(piece);
            }
    }
    return found;
}

Vector Scene::lattice_position(const Vector& position) const {
    Vector point{};
    for (std::size_t axis = 0; axis < dimensions(); ++axis)
        point[axis] = (position[axis] - domain().origin[axis]) / domain().spacing - 0.5;
    return point;
}

std::string Scene::place(const Vector& position) const {
    std::vector<std::string> coordinates;
    for (std::size_t axis = 0; axis < dimensions(); ++axis) {
        std::array<char, 32> digits{};
        coordinates.emplace_back(digits.data(),
                                 std::to_chars(digits.begin(), digits.end(), position[axis],
                                               std::chars_format::general, 6)
                                     .ptr);
    }
    return message("({}) m", join(coordinates));
}

Region widened(Region region, Index margin, std::size_t dimensions) {
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        region.begin[axis] -= margin;
        region.end[axis] += margin;
    }
    return region;
}

std::vector<Region> slabs(const Domain& domain, Index first, Index last, Index most) {
    const Index row = domain.cells[0];
    const Index plane = row * domain.cells[1];
    std::vector<Region> found;
    for (; first < last; first += found.back().size()) {
        const Cell begin{first % row, first % plane / row, first / plane};
        const Index room = std::min(most, last - first);
        Cell extent{row, domain.cells[1], room / plane};
        if (begin[0] != 0 || room < row)
            extent = {std::min(room, row - begin[0]), 1, 1};
        else if (begin[1] != 0 || room < plane)
            extent = {row, std::min(room / row, domain.cells[1] - begin[1]), 1};
        found.push_back({begin, moved(begin, extent)});
    }
    return found;
}

void append_values(const Tensor& tensor, std::vector<double>& values) {
    const auto near =
        tensor.device().is_host() ? tensor : tensor.to_device(tensor.device().runtime().host());
    const auto packed = near.contiguous();
    visit_real(packed.dtype(), [&]<class T>(T) {
        const auto* first = static_cast<const T*>(packed.bytes());
        values.insert(values.end(), first, first + packed.size());
    });
}

std::vector<double> values_of(const Tensor& tensor) {
    std::vector<double> values;
    append_values(tensor, values);
    return values;
}

} // namespace quern::lbm::simulation
