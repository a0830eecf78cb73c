#include "nbody/arguments.hpp"

#include <quern/runtime.hpp>

namespace quern::nbody {

void check_velocities(const Bodies& bodies) {
    if (bodies.velocities.shape() != bodies.positions.shape())
        throw InvalidArgument("the positions are {}, but the velocities are {}",
                              bodies.positions.shape(), bodies.velocities.shape());
}

void check_shapes(const Bodies& bodies) {
    const Index n = bodies.count();
    if (bodies.masses.rank() != 1 || bodies.positions.shape() != Shape{n, 3})
        throw InvalidArgument("bodies need n masses and n x 3 positions, not {} and {}",
                              bodies.masses.shape(), bodies.positions.shape());
    check_velocities(bodies);
    if (bodies.radii.is_defined() && bodies.radii.shape() != Shape{n})
        throw InvalidArgument("{} bodies need a vector of {} radii, not {}", n, n,
                              bodies.radii.shape());
}

Bodies Bodies::copy_to(const Device& device, DType dtype) const {
    const auto copy = [&](const Tensor& source) {
        if (!source.is_defined()) return source;
        auto target = Tensor::empty(source.shape(), dtype, device);
        target.copy_from(source.astype(dtype));
        return target;
    };
    return {copy(masses), copy(positions), copy(velocities), copy(radii)};
}

Bodies bodies_from(std::span<const Body> list, const Device& device, DType dtype) {
    static_assert(sizeof(Body) == 8 * sizeof(double));
    const auto n = static_cast<Index>(list.size());
    const auto table = Tensor::from_host(list.data(), {n, 8}, f64, device.runtime().host());
    Bodies views{table(Slice{}, 0), table.slice(1, 1, 4), table.slice(1, 4, 7)};
    if (std::ranges::any_of(list, [](const Body& body) { return body.radius != 0; }))
        views.radii = table(Slice{}, 7);
    return views.copy_to(device, dtype);
}

std::vector<Body> list_of(const Bodies& bodies) {
    check_shapes(bodies);
    std::vector<Body> list(static_cast<std::size_t>(bodies.count()));
    const auto fill = [&](const Tensor& tensor, std::size_t width, const auto& place) {
        if (!tensor.is_defined()) return;
        const auto values = tensor.to_vector<double>();
        for (std::size_t i = 0; i < list.size(); ++i)
            std::copy_n(&values[width * i], width, place(list[i]));
    };
    fill(bodies.masses, 1, [](Body& body) { return &body.mass; });
    fill(bodies.positions, 3, [](Body& body) { return body.position.data(); });
    fill(bodies.velocities, 3, [](Body& body) { return body.velocity.data(); });
    fill(bodies.radii, 1, [](Body& body) { return &body.radius; });
    return list;
}

} // namespace quern::nbody
