#include "cuda/transfers.hpp"

namespace quern::cuda {

StagingPool::Lease::Lease(StagingPool& pool) : pool_(pool) {
    const auto& api = driver();
    {
        const std::lock_guard lock(pool.mutex_);
        auto& returned = pool.returned_;
        auto found = std::ranges::find_if(returned, [&](const Buffer& buffer) {
            return api.cuEventQuery(buffer.copied.get()) != CUDA_ERROR_NOT_READY;
        });
        if (found == returned.end() && returned.size() >= pool.backlog_) found = returned.begin();
        if (found != returned.end()) held_.splice(held_.end(), returned, found);
    }
    if (!held_.empty()) {
        wait();
        return;
    }
    void* memory = nullptr;
    api.check(api.cuMemHostAlloc(&memory, pool.bytes_, 0), "pin host memory for a transfer");
    PinnedMemory pinned(memory, {pool.context_});
    held_.push_back({std::move(pinned), create_event(pool.context_)});
}

StagingPool::Lease::~Lease() {
    const std::lock_guard lock(pool_.mutex_);
    pool_.returned_.splice(pool_.returned_.end(), held_);
}

void StagingPool::Lease::mark(CUstream stream) const {
    driver().check(driver().cuEventRecord(held_.front().copied.get(), stream), "mark a transfer");
}

void StagingPool::Lease::wait() const {
    driver().check(driver().cuEventSynchronize(held_.front().copied.get()), "finish a transfer");
}

Transfers::Transfers(Host host, CUcontext context)
    : host_(host), context_(context), small_(context, 64 << 10, 64), large_(context, 8 << 20, 4) {}

void Transfers::upload(CUstream stream, CUdeviceptr target, const char* source, std::size_t bytes) {
    const Current cuda(context_);
    auto& pool = pool_for(bytes);
    for (std::size_t done = 0; done < bytes; done += pool.bytes()) {
        const auto piece = std::min(pool.bytes(), bytes - done);
        const StagingPool::Lease buffer(pool);
        copy_on_host(buffer.data(), source + done, piece);
        cuda->check(cuda->cuMemcpyHtoDAsync(target + done, buffer.data(), piece, stream),
                    "copy to the device");
        buffer.mark(stream);
    }
}

void Transfers::download(CUstream stream, char* target, CUdeviceptr source, std::size_t bytes) {
    if (bytes == 0) return;
    const Current cuda(context_);
    auto& pool = pool_for(bytes);
    const auto piece_at = [&](std::size_t offset) {
        return std::min(pool.bytes(), bytes - offset);
    };
    const auto fetch = [&](std::size_t offset) {
        auto buffer = std::make_unique<StagingPool::Lease>(pool);
        cuda->check(
            cuda->cuMemcpyDtoHAsync(buffer->data(), source + offset, piece_at(offset), stream),
            "copy from the device");
        buffer->mark(stream);
        return buffer;
    };
    auto next = fetch(0);
    for (std::size_t done = 0; next; done += pool.bytes()) {
        const auto following = done + pool.bytes();
        const auto buffer = std::exchange(next, following < bytes ? fetch(following) : nullptr);
        buffer->wait();
        copy_on_host(target + done, buffer->data(), piece_at(done));
    }
}

// One core copies more slowly than the bus does.
void Transfers::copy_on_host(void* target, const void* source, std::size_t bytes) const {
    constexpr std::size_t share = 1 << 20;
    host_.parallel_for(static_cast<Index>((bytes + share - 1) / share), [&](Index index) {
        const auto offset = static_cast<std::size_t>(index) * share;
        std::memcpy(static_cast<char*>(target) + offset, static_cast<const char*>(source) + offset,
                    std::min(share, bytes - offset));
    });
}

} // namespace quern::cuda
