#pragma once

#include "cpu/simd/instruction_set.hpp"

#include <quern/provider.hpp>

namespace quern::highway {

std::unique_ptr<Plan> plan_accelerations(const Request& request, simd::InstructionSet set);
std::unique_ptr<Plan> plan_potentials(const Request& request, simd::InstructionSet set);
/// For nbody.field and nbody.jerks.
std::unique_ptr<Plan> plan_point_sums(const Request& request, simd::InstructionSet set);
std::unique_ptr<Plan> plan_close_pairs(const Request& request);
std::unique_ptr<Plan> plan_axpy(const Request& request, simd::InstructionSet set);

} // namespace quern::highway
