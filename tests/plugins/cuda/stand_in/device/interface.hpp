// What a compiled kernel and the stand-in driver know of each other. It includes nothing.
#pragma once

namespace stand_in {

struct uint3 {
    unsigned x, y, z;
};

/// What the lanes of a warp brought to a meeting.
struct Meeting {
    unsigned lanes;
    unsigned long long values[32];
};

/// The running thread.
struct Thread {
    uint3 index, block, block_size, grid_size;
    unsigned lane;
    /// Waits for the block, and returns how many of its threads voted yes.
    unsigned (*barrier)(bool vote);
    /// Waits for the lanes in `mask` that have not ended.
    const Meeting* (*meet)(unsigned mask, unsigned long long value);
    /// Fails the launch.
    void (*trap)();
};

/// A module exports one for each kernel, as stand_in_entry_<name>.
struct Entry {
    void (*run)(const Thread* thread, void* const* arguments);
    unsigned parameter_count;
    const unsigned* parameter_sizes;
};

} // namespace stand_in
