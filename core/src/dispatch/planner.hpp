#pragma once

#include "dispatch/contract.hpp"
#include "runtime/ranking.hpp"

namespace quern::detail {

struct Choice {
    /// Null if no provider can serve the request.
    std::unique_ptr<Plan> plan;
    std::vector<Candidate> candidates;
    std::size_t winner = 0;
    /// The providers that failed to prepare, and the kind of the last such failure.
    std::vector<std::string> failures;
    ErrorKind failure_kind = ErrorKind::unavailable;
};

/// Goes down the device's providers, loading each, until one accepts and prepares.
Choice choose(Contract& contract, DeviceState& device, const Settings& settings, const Pin& pin);

/// Throws Unavailable if the provider would not take the request.
std::vector<std::string> variants_of(Contract& contract, DeviceState& device,
                                     const std::string& provider);

/// A plan as it is cached.
struct Prepared {
    Contract contract;
    std::unique_ptr<Plan> plan;
    UsageRecord* usage;
    /// What to tell the user when the provider first runs, or empty.
    std::string warning;
    bool cross_check;

    void count_call(RuntimeState& runtime) const {
        if (usage->calls.fetch_add(1, std::memory_order_relaxed) == 0 && !warning.empty())
            runtime.warn_once(warning);
    }
};

/// A pin that lifts the user's.
inline constexpr std::string_view no_pin = "*";

/// The cached plan, or else a new one. An empty `pin` leaves the runtime's in force.
std::shared_ptr<const Prepared> plan_for(DeviceState& device, std::string_view operation,
                                         std::string_view pin, const Attributes& attributes,
                                         std::span<const quern_operand> inputs,
                                         std::span<const quern_operand> outputs);

} // namespace quern::detail
