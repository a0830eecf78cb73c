#pragma once

#include "lbm/simulation/scene.hpp"

namespace quern::lbm::simulation {

/// The weights by which the cells around a point give the fields there.
class Stencil {
public:
    /// `name` is what messages call the point. It must be in the fluid or on a wall.
    Stencil(const Scene& scene, const Vector& position, std::string_view name);

    /// Queues the reads that `reading` takes, in order.
    void read(Block& block, std::vector<Tensor>& reads) const;
    /// Takes its own reads from the front.
    Reading reading(const Setup& setup, std::span<const Tensor>& reads) const;

private:
    struct Part {
        Region region;
        std::vector<double> weights;
    };

    std::vector<Part> parts_;
};

} // namespace quern::lbm::simulation
