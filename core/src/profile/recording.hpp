// Wrappers that record what goes through them, and wait for it. Without a profile none is made, so
// it costs nothing.
#pragma once

#include "kernel/engine.hpp"
#include "profile/profiler.hpp"

#include <quern/provider.hpp>

namespace quern::detail {

/// A back end's transfers, kernels, compilations and allocations.
std::unique_ptr<Context> recorded(std::unique_ptr<Context> driver, Profiler& profiler,
                                  const std::string& device);
/// The kernels and compilations of `cpu`, which do not go through its context.
std::unique_ptr<Engine> recorded(std::unique_ptr<Engine> engine, Profiler& profiler,
                                 const std::string& name);
/// An operation's runs, and the steps of its states.
std::unique_ptr<Plan> recorded(std::unique_ptr<Plan> plan, Profiler& profiler,
                               const Request& request, const std::string& provider);

} // namespace quern::detail
