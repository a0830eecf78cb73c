// A block in lattice units, with what tests ask of it.
#pragma once

#include "lbm/operations/sketch.hpp"

#include <quern/lbm/block.hpp>

#include <numbers>

namespace quern::testing {

/// The density less 1, and the velocity.
using CellFields = std::array<double, 4>;
using FieldsAt = std::function<CellFields(const lbm::Vector&)>;

class Rig {
public:
    explicit Rig(const lbm::BlockParts& parts, DType dtype = f64, const CallOptions& options = {})
        : block(parts.scheme,
                Tensor::from(parts.solid, {parts.cells[2], parts.cells[1], parts.cells[0]}),
                parts.links, dtype, options),
          grid_{parts.cells} {}

    lbm::Block block;

    /// At equilibrium.
    void start(const FieldsAt& fields_at) {
        const lbm::VelocitySet set(block.scheme().lattice);
        std::vector<double> populations;
        for (Index k = 0; k < block.whole().size(); ++k) {
            const auto [excess, x, y, z] = fields_at(lbm::Sketch::point(grid_.cell(k)));
            for (std::size_t j = 0; j < set.size(); ++j)
                populations.push_back(set.equilibrium(j, excess, {x, y, z}));
        }
        const auto [x, y, z] = grid_.cells;
        block.load(filled(populations, {z, y, x, static_cast<Index>(set.size())}), {});
    }

    Tensor scales(Index steps, double scale = 1) const {
        const Index groups = block.scheme().groups;
        return filled(std::vector(static_cast<std::size_t>(steps * groups), scale),
                      {steps, groups});
    }
    void run(double steps, double scale = 1) { block.advance(scales(std::lround(steps), scale)); }

    std::vector<double> fields() { return block.read(block.whole()).to_vector<double>(); }
    /// Of one of the four fields.
    double total(std::size_t field) {
        const auto all = fields();
        double sum = 0;
        for (auto k = field; k < all.size(); k += 4) sum += all[k];
        return sum;
    }
    /// Of the velocity, in the 2-norm and relative to the exact one.
    double error(const FieldsAt& exact) {
        const auto all = fields();
        double errors = 0;
        double sizes = 0;
        for (Index k = 0; k < block.whole().size(); ++k) {
            const auto wanted = exact(lbm::Sketch::point(grid_.cell(k)));
            for (Index field = 1; field < 4; ++field) {
                errors += std::pow(all[4 * k + field] - wanted[field], 2);
                sizes += std::pow(wanted[field], 2);
            }
        }
        return std::sqrt(errors / sizes);
    }
    /// The force on a group, and its torque.
    std::vector<double> load_on(Index group, const lbm::Vector& centre = {}) {
        std::vector<double> centres(3 * static_cast<std::size_t>(block.scheme().groups));
        for (std::size_t k = 0; k < centres.size(); ++k) centres[k] = centre[k % 3];
        return block.loads(filled(centres, {block.scheme().groups, 3}))[group].to_vector<double>();
    }

private:
    /// Converted here, so that no kernel is built for it.
    Tensor filled(const std::vector<double>& values, const Shape& shape) const {
        if (block.dtype() == f64) return Tensor::from(values, shape);
        return Tensor::from(std::vector<float>(values.begin(), values.end()), shape);
    }

    lbm::BlockGrid grid_;
};

inline lbm::Scheme flat_scheme(double viscosity, unsigned periodic,
                               lbm::Collision collision = lbm::Collision::trt) {
    return {.lattice = lbm::Lattice::d2q9,
            .collision = collision,
            .viscosity = viscosity,
            .periodic = periodic};
}

/// Two thin layers in a periodic square, which roll up (Minion and Brown 1997).
inline FieldsAt shear_layers(double size, double speed) {
    return [=](const lbm::Vector& at) {
        const double x = (at[0] + 0.5) / size;
        const double y = (at[1] + 0.5) / size;
        return CellFields{0, speed * std::tanh(80 * (0.25 - std::abs(y - 0.5))),
                          0.05 * speed * std::cos(2 * std::numbers::pi * x), 0};
    };
}

/// An inlet and an outlet on x, and a ball off the axis.
inline lbm::Sketch ball_in_channel(const lbm::Scheme& scheme, const lbm::Cell& cells,
                                   double diameter, double speed) {
    lbm::Sketch sketch{scheme, cells};
    sketch.sides[0].velocity = {speed, 0, 0};
    sketch.sides[1] = {lbm::Rule::opening, 2};
    const auto size = lbm::Sketch::point(cells);
    sketch.bodies.push_back(lbm::Sketch::ball(
        {2.5 * diameter + 0.2, size[1] / 2 + 0.3, (size[2] - 1) * 0.51}, diameter / 2));
    return sketch;
}

} // namespace quern::testing
