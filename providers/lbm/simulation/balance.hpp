#pragma once

#include "lbm/simulation/scene.hpp"

namespace quern::lbm::simulation {

/// Weighs the loads on the bodies.
class Balance {
public:
    explicit Balance(const Scene& scene);

    double area(std::size_t body) const { return areas_.at(body); }
    /// Queues the reading of every group's load in the last step.
    Tensor read(Block& block) const {
        return carried_.is_defined() ? carried_ : block.loads(centres_);
    }
    /// A block that was just loaded knows no loads, so these stand for them until it has stepped.
    void carry(Tensor loads) { carried_ = std::move(loads); }

    /// From the mean of these reads.
    std::vector<Load> loads(std::span<const Tensor> reads) const;
    /// The coefficients of each body's drag, lift and side force.
    std::vector<double> signals(const std::vector<Load>& loads) const;

private:
    double coefficient(std::size_t body, const Vector& force, const Vector& direction) const;

    const Scene& scene_;
    Tensor centres_;
    Tensor carried_;
    std::vector<double> areas_;
};

} // namespace quern::lbm::simulation
