// nbody.tree_accelerations and nbody.tree_potentials: the direct sums, under their contract, with
// distant cells of bodies replaced by their mass and quadrupole (Barnes and Hut 1986).
//
// - A body may take a cell whose longest side is s only from further than s/theta + δ from its
//   centre of mass, which lies δ from its middle (Barnes 1994). A provider chooses its own cells,
//   and may open more of them. At theta 0 the result is the direct sum's, to rounding.
// - At any theta, a body takes no cell whose bodies reach as far from that centre as it is itself.
// - A cell's terms are those of the softened potential, so the quadrupole keeps its trace.
// - A cell with a negative mass in it has no useful centre, and is opened.
// - The work is O(n log n) also for clusters within clusters, a body far from all the others, and
//   many bodies at one point.
// - After a number that is not finite, the results may be anything.
#include "nbody/operations/trees.hpp"

#include "nbody/arguments.hpp"
#include "nbody/operations/operations.hpp"
#include "nbody/reference/trees.hpp"

#include <quern/nbody/gravity.hpp>

namespace quern::nbody {
namespace {

double tree_flops(const Request& request) {
    const auto n = static_cast<double>(request.input(1).size());
    const double cubed = std::pow(std::min(request.attribute<double>("theta"), 1.0), 3);
    const double taken = 12 * std::log2(n + 2);
    return 30 * n * (taken < n * cubed ? taken / cubed : n);
}

Operation by_tree(Operation operation, std::string name, std::string summary) {
    operation.name = std::move(name);
    operation.summary = std::move(summary);
    operation.attributes.emplace_back("theta", default_opening_angle);
    operation.infer = [direct = operation.infer](const Request& request) {
        require_size(request.attribute<double>("theta"), "the opening angle theta");
        return direct(request);
    };
    operation.cases = [direct = operation.cases](DType dtype) {
        return tree_cases(dtype, direct(dtype));
    };
    operation.reference = reference_tree;
    operation.error_bound = nullptr;
    operation.verify = verify_tree;
    operation.flops = tree_flops;
    return operation;
}

} // namespace

Operation tree_accelerations_operation() {
    return by_tree(accelerations_operation(), "nbody.tree_accelerations",
                   "Gravitational accelerations by a Barnes-Hut tree");
}

Operation tree_potentials_operation() {
    return by_tree(potentials_operation(), "nbody.tree_potentials",
                   "The gravitational potential at each body, by a Barnes-Hut tree");
}

} // namespace quern::nbody
