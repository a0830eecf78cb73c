#pragma once

#include "device/device_state.hpp"

#include <quern/tensor.hpp>

namespace quern::detail {

enum class Access : std::uint8_t { read, write };

/// The memory behind a tensor and its views, and which queues have used it.
class Storage {
public:
    /// Pooled memory, ready for `queue`.
    Storage(Device device, std::size_t bytes, QueueHandle queue);
    /// Memory that someone else owns and uses in `queue`.
    Storage(Device device, void* memory, QueueHandle queue);
    /// Memory that is taken at the first use, and that `fill` then writes.
    Storage(Device device, std::size_t bytes, std::function<void()> fill);
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    const Device& device() const { return device_; }
    std::size_t bytes() const { return bytes_; }
    bool is_deferred() const { return is_deferred_.load(std::memory_order_acquire); }
    /// Equal for two storages that may hold the same bytes.
    const void* identity() const { return is_borrowed_ ? memory_ : this; }

    /// The memory, for work that is about to go into `queue`. That work will wait for any in other
    /// queues that it conflicts with.
    void* use(QueueHandle queue, Access access) {
        if (is_deferred()) produce();
        if (open_.has_several_queues()) order(queue, access);
        return memory_;
    }

    /// Makes an undefined tensor a row-major one that is ready for `queue`.
    static void allocate(Tensor& tensor, const Shape& shape, DType dtype, const Device& device,
                         QueueHandle queue);
    /// A tensor over all of a storage.
    static Tensor tensor(std::shared_ptr<Storage> storage, DType dtype, const Shape& shape) {
        return {std::move(storage), dtype, shape};
    }

private:
    struct Producer {
        TaskMutex mutex;
        std::function<void()> fill;
        bool is_running = false;
    };

    void produce();
    void order(QueueHandle queue, Access access);

    Device device_;
    OpenDevice& open_;
    std::size_t bytes_;
    void* memory_ = nullptr;
    bool is_borrowed_ = false;
    std::atomic<bool> is_deferred_{false};
    std::unique_ptr<Producer> producer_;
    /// Where it was allocated, and is freed.
    QueueHandle home_;
    QueueHandle writer_ = home_;
    /// The other queues that have read it since it was written.
    std::vector<QueueHandle> readers_;
};

/// A row-major tensor that is ready for `queue`.
Tensor allocate_tensor(const Shape& shape, DType dtype, const Device& device, QueueHandle queue);

/// For views of one storage.
bool spans_overlap(const Tensor& a, const Tensor& b);

inline bool may_overlap(const Tensor& a, const Tensor& b) {
    return a.storage().identity() == b.storage().identity() && spans_overlap(a, b);
}

inline bool is_same_view(const Tensor& a, const Tensor& b) {
    if (&a == &b) return true;
    return a.storage().identity() == b.storage().identity() && a.offset() == b.offset() &&
           a.dtype() == b.dtype() && a.shape() == b.shape() && a.strides() == b.strides();
}

} // namespace quern::detail
