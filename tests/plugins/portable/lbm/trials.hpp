// Random blocks, on the portable provider and on the reference.
#pragma once

#include "lbm/operations/sketch.hpp"

#include <quern/lbm/block.hpp>
#include <quern/runtime.hpp>

#include <catch2/catch.hpp>
#include <random>

namespace quern::testing {

using lbm::Block;
using lbm::BlockParts;
using lbm::Cell;
using lbm::Region;

/// A scheme and the type of its arithmetic.
struct Method {
    lbm::Scheme scheme;
    DType dtype;

    /// Of a population after a few steps: ten units in the last place of 1, or of 0.1 in an f16.
    double tolerance() const {
        return scheme.storage == lbm::Storage::half ? 6e-4 : 10 * dtype.epsilon();
    }
};

inline const Method flat_method{{.lattice = lbm::Lattice::d2q9, .viscosity = 0.05}, f32};
inline const Method half_method{{.collision = lbm::Collision::regularised,
                                 .storage = lbm::Storage::half,
                                 .viscosity = 0.01,
                                 .smagorinsky = 0.3},
                                f32};
inline const Method wide_method{
    {.lattice = lbm::Lattice::d3q27, .viscosity = 0.1, .force = {1e-3, 2e-3, -1e-3}}, f64};

inline Block make_block(const BlockParts& parts, DType dtype, const Device& device,
                        const std::string& provider = "portable") {
    const auto& [nx, ny, nz] = parts.cells;
    return {parts.scheme,
            Tensor::from(parts.solid, {nz, ny, nx}, device),
            parts.links,
            dtype,
            {.provider = provider}};
}

/// Values that f32 holds exactly.
inline Tensor noise(const Block& block, const Shape& shape, float size, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> values(static_cast<std::size_t>(element_count(shape)));
    for (auto& value : values) value = std::uniform_real_distribution(-size, size)(random);
    if (block.dtype() == f32) return Tensor::from(values, shape, block.device());
    return Tensor::from(std::vector<double>(values.begin(), values.end()), shape, block.device());
}

inline void stir(Block& block, const Region& region) {
    const auto count = static_cast<Index>(lbm::VelocitySet(block.scheme().lattice).size());
    block.load(
        noise(block, {region.extent(2), region.extent(1), region.extent(0), count}, 0.01F, 1),
        region.begin);
}

inline Tensor scales_for(const Block& block, Index steps) {
    return noise(block, {steps, block.scheme().groups}, 1, 2);
}

inline std::vector<double> numbers(const Tensor& tensor) {
    if (tensor.dtype() == f64) return tensor.to_vector<double>();
    const auto narrow = tensor.to_vector<float>();
    return {narrow.begin(), narrow.end()};
}

/// Infinite if either holds a NaN.
inline double largest_difference(const Tensor& a, const Tensor& b) {
    REQUIRE(a.shape() == b.shape());
    const auto others = numbers(b);
    double largest = 0;
    for (std::size_t k = 0; const double value : numbers(a)) {
        const double gap = std::abs(value - others[k++]);
        largest = std::max(largest, std::isnan(gap) ? HUGE_VAL : gap);
    }
    return largest;
}

/// Any mixture of sides, with balls that overlap them and each other. Extents are often 1 or 2.
inline BlockParts random_parts(const lbm::Scheme& scheme, unsigned seed, Index longest = 19) {
    std::mt19937 random(seed);
    const auto between = [&](double low, double high) {
        return std::uniform_real_distribution(low, high)(random);
    };
    const auto dimensions = lbm::VelocitySet(scheme.lattice).dimensions();
    lbm::Sketch sketch{scheme, {1, 1, 1}};
    sketch.scheme.periodic = random() % (1U << dimensions);
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        const Index most = random() % 4 == 0 ? 2 : axis == 0 ? longest : 5;
        sketch.cells[axis] = 1 + static_cast<Index>(random()) % most;
    }
    for (auto& side : sketch.sides) {
        side.rule = static_cast<lbm::Rule>(random() % 3);
        if (random() % 2 == 0) continue;
        side = {side.rule, between(0, 1), {between(-0.05, 0.05), 0.02, 0}, between(-0.02, 0.02)};
    }
    const auto size = lbm::Sketch::point(sketch.cells);
    for (auto count = random() % 4; count-- > 0;)
        sketch.bodies.push_back(
            lbm::Sketch::ball({between(0, size[0]), between(0, size[1]), between(0, size[2] - 1)},
                              between(0.5, 2), {0, 0, 0.02}));
    return sketch.parts();
}

/// Takes every kernel through an odd and an even step.
inline void check_against_reference(const Device& device, const BlockParts& parts,
                                    const Method& method) {
    INFO(join(parts.cells, " x ") << " cells, periodic " << parts.scheme.periodic);
    auto block = make_block(parts, method.dtype, device);
    auto plain = make_block(parts, method.dtype, device.runtime().host(), "reference");
    const auto whole = block.whole();
    const auto gap = [&](const auto& get) { return largest_difference(get(block), get(plain)); };
    for (auto* each : {&block, &plain}) stir(*each, whole);
    for (const Index steps : {1, 3}) {
        for (auto* each : {&block, &plain}) each->advance(scales_for(*each, steps));
        CHECK(gap([&](Block& b) { return b.save(whole); }) < method.tolerance());
        CHECK(gap([&](Block& b) { return b.read(whole, steps); }) < 5 * method.tolerance());
        CHECK(gap([&](Block& b) { return b.loads(noise(b, {parts.scheme.groups, 3}, 4, 3)); }) <
              method.tolerance() * std::sqrt(parts.links.size() + 1) * (parts.cells[0] + 9));
    }
}

/// One step, in eight regions that meet at `corner`, the last first.
inline void step_in_parts(Block& block, const Cell& corner, const Tensor& scales) {
    for (unsigned part = 8; part-- > 0;) {
        auto region = block.whole();
        for (std::size_t axis = 0; axis < 3; ++axis)
            ((part >> axis & 1U) != 0 ? region.begin : region.end)[axis] = corner[axis];
        block.sweep(region);
    }
    block.finish(scales);
}

inline void check_parts_give_same_bits(const Device& device, const BlockParts& parts, DType dtype) {
    auto block = make_block(parts, dtype, device);
    auto divided = make_block(parts, dtype, device);
    for (auto* each : {&block, &divided}) stir(*each, block.whole());
    constexpr Index steps = 5;
    const auto scales = scales_for(block, steps);
    block.advance(scales);
    for (Index step = 0; step < steps; ++step) {
        auto corner = parts.cells;
        for (auto& at : corner) at = (at * step / steps) | (step % 2);
        step_in_parts(divided, corner,
                      scales.slice(0, step, step + 1).reshape({scales.shape()[1]}));
    }
    CHECK(largest_difference(block.save(block.whole()), divided.save(block.whole())) == 0);
}

} // namespace quern::testing
