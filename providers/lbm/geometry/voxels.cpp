#include "lbm/geometry/scene.hpp"

namespace quern::lbm {

struct Voxels::State {
    geometry::Scene scene;

    std::size_t checked(std::size_t body) const {
        if (body >= scene.bodies.size())
            throw InvalidArgument("there is no body {} among {}", body, scene.bodies.size());
        return body;
    }
};

Voxels::Voxels(const Domain& domain, std::span<const Body> bodies, unsigned periodic,
               const Control& control) {
    geometry::check_scene(domain, bodies);
    auto scene = geometry::place(domain, bodies, periodic, control.part(0, 0.5));
    geometry::fill_owners(scene, control.part(0.5, 1));
    control.report(1);
    state_ = std::make_shared<const State>(State{std::move(scene)});
}

std::span<const std::uint8_t> Voxels::owners() const { return state_->scene.owners; }

double Voxels::fraction(const Cell& cell, const Cell& step, std::size_t body) const {
    return geometry::wall_fraction(state_->scene, cell, step, state_->checked(body));
}

double Voxels::frontal_area(std::size_t body, const Vector& direction) const {
    const auto& scene = state_->scene;
    const bool is_flat = scene.domain.dimensions == 2;
    const Vector along{direction[0], direction[1], is_flat ? 0 : direction[2]};
    if (!(norm(along) > 0 && std::isfinite(norm(along))))
        throw InvalidArgument("a frontal area needs a direction within the domain, not [{}]",
                              join(direction));
    return geometry::shadow_area(scene, scene.bodies[state_->checked(body)],
                                 geometry::normalised(along)) *
           std::pow(scene.domain.spacing, is_flat ? 1 : 2);
}

BodyReport Voxels::report(std::size_t body, const Control& control) const {
    return geometry::report_on(state_->scene, state_->checked(body), control);
}

} // namespace quern::lbm
