// A case, with all that is settled before its cells take memory.
#pragma once

#include "session.hpp"

#include <quern/formats/flow_case.hpp>

namespace quern::command::flows {

inline constexpr const char* block_operation = "lbm.block";

/// Counted from the start of the first run.
struct Duration {
    /// If not, it goes on until the flow is steady or periodic, and `most` is where it gives up.
    bool is_exact = false;
    Index most = 0;
    Index expected = 0;
};

struct Job {
    explicit Job(Session& session);

    const lbm::Flow& flow() const { return described.flow; }
    Index cells() const { return flow().domain.whole().size(); }
    /// To the nearest step.
    Index steps_in(double seconds) const;

    formats::FlowCase described;
    lbm::Setup setup;
    Duration duration;
    DType dtype;
    Device device;
};

} // namespace quern::command::flows
