#include "tensor/storage.hpp"

namespace quern::detail {
namespace {

DataMutex& queue_use_mutex() {
    static DataMutex mutex;
    return mutex;
}

} // namespace

Storage::Storage(Device device, std::size_t bytes, QueueHandle queue)
    : device_(std::move(device)), open_(device_.state().open()), bytes_(bytes),
      memory_(bytes > 0 ? open_.allocate(queue, bytes) : nullptr), home_(queue) {}

Storage::Storage(Device device, void* memory, QueueHandle queue)
    : device_(std::move(device)), open_(device_.state().open()),
      bytes_(std::numeric_limits<Index>::max()), memory_(memory), is_borrowed_(true), home_(queue) {
}

Storage::Storage(Device device, std::size_t bytes, std::function<void()> fill)
    : device_(std::move(device)), open_(device_.state().open()), bytes_(bytes), is_deferred_(true),
      producer_(std::make_unique<Producer>()), home_(open_.default_queue()) {
    producer_->fill = std::move(fill);
}

Storage::~Storage() {
    if (!memory_) return;
    // If the queues cannot be ordered, the memory is not safe to reuse.
    if (open_.has_several_queues() && (is_exiting() || bridge::guarded(nullptr, [&] {
                                                           order(home_, Access::write);
                                                       }) != QUERN_OK))
        return;
    if (!is_borrowed_) open_.free(home_, memory_, bytes_);
}

void Storage::produce() {
    const std::lock_guard lock(producer_->mutex);
    // The producer itself comes back here when it writes.
    if (!is_deferred() || producer_->is_running) return;
    if (!memory_ && bytes_ > 0) memory_ = open_.allocate(home_, bytes_);
    producer_->is_running = true;
    try {
        producer_->fill();
    } catch (...) {
        producer_->is_running = false;
        throw;
    }
    producer_->fill = nullptr;
    is_deferred_.store(false, std::memory_order_release);
}

void Storage::order(QueueHandle queue, Access access) {
    std::unique_lock lock(queue_use_mutex());
    const bool has_seen_write = queue == writer_ || std::ranges::count(readers_, queue) > 0;
    if (has_seen_write && access == Access::read) return;
    auto earlier = access == Access::write ? readers_ : std::vector<QueueHandle>();
    if (queue != writer_) earlier.push_back(writer_);
    lock.unlock();
    for (auto* other : earlier) order_queues(open_, other, queue);
    lock.lock();
    if (access == Access::read) return readers_.push_back(queue);
    writer_ = queue;
    readers_.clear();
}

bool spans_overlap(const Tensor& a, const Tensor& b) {
    const auto bytes_of = [](const Tensor& tensor) {
        const auto [begin, end] = span_of(tensor.shape(), tensor.strides(), tensor.offset());
        const auto size = static_cast<Index>(tensor.dtype().size());
        return Span{begin * size, end * size};
    };
    return bytes_of(a).begin < bytes_of(b).end && bytes_of(b).begin < bytes_of(a).end;
}

} // namespace quern::detail
