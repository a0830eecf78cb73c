#pragma once

#include "lbm/simulation/scene.hpp"

namespace quern::lbm::simulation {

/// The scales of the steps to come. They go to the device many steps at a time, and once they no
/// longer change, never again.
class Scales {
public:
    explicit Scales(const Scene& scene) : scene_(scene) {}

    /// For at least one and at most `count` steps after `step` finished ones.
    Tensor from(Index step, Index count) {
        if (!is_constant_ && (!table_.is_defined() || step >= first_ + table_.shape()[0]))
            tabulate(step);
        const Index row = is_constant_ ? 0 : step - first_;
        return table_.slice(0, row, std::min(row + count, table_.shape()[0]));
    }

private:
    static constexpr Index most_rows = 1024;

    void tabulate(Index step) {
        const Index groups = scene_.setup.scheme.groups;
        std::vector<double> scales;
        try {
            for (Index k = 0; k < most_rows * groups; ++k)
                scales.push_back(
                    scale_of(scene_.flow, scene_.setup, k % groups, step + k / groups));
        } catch (const Error&) {
            // A modulation that fails is an error only once the flow gets there.
            if (std::ssize(scales) < groups) throw;
        }
        table_ = scene_.on_device(scales, {std::ssize(scales) / groups, groups});
        first_ = step;
        is_constant_ = step >= scene_.setup.ramp_steps &&
                       std::ranges::none_of(scene_.flow.sides, [](const Side& side) {
                           return static_cast<bool>(side.modulation);
                       });
    }

    const Scene& scene_;
    Tensor table_;
    Index first_ = 0;
    bool is_constant_ = false;
};

} // namespace quern::lbm::simulation
