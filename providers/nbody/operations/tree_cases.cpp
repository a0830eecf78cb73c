#include "nbody/operations/trees.hpp"

#include <quern/nbody/bodies.hpp>

namespace quern::nbody {
namespace {

/// Point i of a sequence that fills the cube from -1 to 1 evenly (Kronecker's).
Vector even_point(Index i) {
    Vector point{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    for (auto& x : point) x = 2 * std::fmod(0.5 + x * static_cast<double>(i + 1), 1.0) - 1;
    return point;
}

Vector stretched(Vector point, double factor, double shift = 0) {
    for (auto& x : point) x = x * factor + shift;
    return point;
}

template <class Place> Sample placed(DType dtype, Index n, const Place& place) {
    Sample positions{dtype, {n, 3}};
    for (Index i = 0; i < n; ++i)
        for (const double x : Vector(place(i))) positions.values.push_back(x);
    return positions;
}

template <class Place> std::vector<Sample> weighed(DType dtype, Index n, const Place& place) {
    return {placed(dtype, n, place), {dtype, {n}, SampleLayout::row_major, 0.1, 1}};
}

/// Massless bodies along the line of a slanting rod, from where it is taken in pieces to where it
/// is taken whole. The pieces' quadrupoles add up, to many times the bound for so small a theta.
Case probed_rod(std::string name, DType dtype, double softening, double length = 1,
                double mass = 1) {
    constexpr Index rod = 150;
    constexpr Index n = 450;
    const double theta = dtype == f32 ? 0.02 : 0.002;
    const auto place = [&](Index i) {
        const double along =
            i < rod ? static_cast<double>(i) / rod
                    : std::pow(16, static_cast<double>(i - rod) / (n - rod)) / theta / 3;
        return stretched({1, -0.9, 0.8}, along * length);
    };
    Sample masses{dtype, {n}};
    for (Index i = 0; i < rod; ++i) {
        const double heavy_ends = 0.1 + std::pow(2 * static_cast<double>(i) / rod - 1, 2);
        masses.values.push_back(mass * heavy_ends * (2 + even_point(i)[0]));
    }
    masses.values.resize(n);
    return {std::move(name),
            {placed(dtype, n, place), masses},
            {{"theta", theta}, {"softening", softening * length / theta}}};
}

std::vector<Case> hard_shapes(DType dtype) {
    const double far = dtype == f32 ? 1e11 : 1e30;
    const auto with_outlier = [&](Index i) { return stretched(even_point(i), i == 7 ? far : 1); };
    const auto piled = [](Index i) { return even_point(i % 3 == 0 ? i : i % 2); };
    const auto nested = [&](Index i) {
        const double size = std::pow(far, -static_cast<double>(i % 30) / 45);
        return stretched(even_point(i), size / 4, size);
    };
    const auto flat = [](Index i) { return Vector{even_point(i)[0], 3, even_point(i)[2]}; };
    const auto in_line = [](Index i) { return Vector{0, 0, even_point(i)[2]}; };
    const auto adjacent = [&](Index i) {
        return Vector{1 + dtype.epsilon() * static_cast<double>(i % 2), 1, 1};
    };
    const Attribute theta{"theta", 0.1};
    return {
        {"a cluster, and one body very far away", weighed(dtype, 1500, with_outlier), {theta}},
        {"piles of bodies", weighed(dtype, 1500, piled), {theta}},
        {"softened piles of bodies", weighed(dtype, 1500, piled), {theta, {"softening", 0.01}}},
        {"all at one point",
         weighed(dtype, 700, [](Index) { return even_point(1); }),
         {{"theta", 0.0}, {"softening", 0.5}}},
        {"at two adjacent numbers", weighed(dtype, 300, adjacent), {theta}},
        {"clusters within clusters", weighed(dtype, 1500, nested), {theta}},
        {"flat", weighed(dtype, 1500, flat), {theta}},
        {"collinear", weighed(dtype, 1500, in_line), {{"theta", 0.03}}},
    };
}

} // namespace

std::vector<Case> tree_cases(DType dtype, std::vector<Case> direct_cases) {
    const auto cloud = [&](Index n, double lightest = 0.1, double heaviest = 1) {
        return std::vector<Sample>{{dtype, {n, 3}},
                                   {dtype, {n}, SampleLayout::row_major, lightest, heaviest}};
    };
    std::vector<Case> cases{
        probed_rod("a rod from afar", dtype, 0),
        probed_rod("a softened rod from afar", dtype, 1),
        probed_rod("a rod in metres and kilograms", dtype, 0, 1e14, 1e30),
        {"the default theta", cloud(3000)},
        {"theta 0", cloud(700), {{"theta", 0.0}}},
        {"theta 1", cloud(700), {{"theta", 1.0}}},
        {"a vast theta", cloud(700), {{"theta", 1e300}}},
        {"no mass at all", cloud(300, 0, 0)},
        {"negative masses", cloud(700, -1, 1), {{"theta", 0.2}}},
    };
    for (auto& shape : hard_shapes(dtype)) cases.push_back(std::move(shape));
    for (auto& direct : direct_cases) {
        if (direct.inputs[1].shape[0] > 2000) continue;
        // Small enough that the bound notices one lost body among hundreds.
        direct.attributes.emplace_back("theta", 0.1);
        cases.push_back(std::move(direct));
    }
    return cases;
}

} // namespace quern::nbody
