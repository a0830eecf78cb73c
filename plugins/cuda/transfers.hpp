#pragma once

#include "cuda/driver.hpp"

#include <quern/host.hpp>

#include <list>
#include <mutex>

namespace quern::cuda {

/// Pinned buffers of one size, made as they are needed. The context must be current.
class StagingPool {
    struct Buffer {
        PinnedMemory memory;
        /// Follows the last copy to or from it.
        OwnedEvent copied;
    };

public:
    /// A buffer that no copy is using. It may go back while one is queued.
    class Lease {
    public:
        explicit Lease(StagingPool& pool);
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;
        ~Lease();

        void* data() const { return held_.front().memory.get(); }
        /// Notes that a copy was just queued.
        void mark(CUstream stream) const;
        void wait() const;

    private:
        StagingPool& pool_;
        std::list<Buffer> held_;
    };

    /// Once `backlog` buffers wait for their copies, a lease waits for the oldest.
    StagingPool(CUcontext context, std::size_t bytes, std::size_t backlog)
        : context_(context), bytes_(bytes), backlog_(backlog) {}

    std::size_t bytes() const { return bytes_; }

private:
    CUcontext context_;
    std::size_t bytes_;
    std::size_t backlog_;
    std::mutex mutex_;
    /// Oldest first.
    std::list<Buffer> returned_;
};

/// Copies between any host memory and a device, in pieces through pinned buffers, so that the
/// processor works on one piece while the bus carries another. Thread-safe.
class Transfers {
public:
    Transfers(Host host, CUcontext context);

    /// Returns once `source` has been read.
    void upload(CUstream stream, CUdeviceptr target, const char* source, std::size_t bytes);
    /// Returns once `target` is filled.
    void download(CUstream stream, char* target, CUdeviceptr source, std::size_t bytes);

private:
    StagingPool& pool_for(std::size_t bytes) { return bytes <= small_.bytes() ? small_ : large_; }
    void copy_on_host(void* target, const void* source, std::size_t bytes) const;

    Host host_;
    CUcontext context_;
    /// Many, so that small uploads do not wait for the kernels ahead of them.
    StagingPool small_;
    StagingPool large_;
};

} // namespace quern::cuda
