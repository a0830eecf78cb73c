#include "device/open_device.hpp"

#include "profile/recording.hpp"

namespace quern::detail {
namespace {

[[noreturn]] void blame_fork(const std::string& device) {
    throw Unavailable(
        "{} is unavailable: its driver was started before a fork, and does not work in "
        "the child. Use cpu here, or fork before the device is first used",
        device);
}

} // namespace

void claim_driver(const std::string& backend, const std::string& device) {
    static auto& started = *new std::map<std::string, unsigned>;
    static DataMutex mutex;
    const std::lock_guard lock(mutex);
    if (started.try_emplace(backend, fork_generation()).first->second != fork_generation())
        blame_fork(device);
}

OpenDevice::OpenDevice(std::unique_ptr<Context> driver, const DeviceInfo& info, bool survives_fork,
                       const RuntimeOptions& options, Profiler* profiler)
    : driver_(profiler ? recorded(std::move(driver), *profiler, info.id) : std::move(driver)),
      info_(info), survives_fork_(survives_fork), profiler_(profiler), binaries_(options, info),
      default_queue_(driver_->create_queue()), pool_(*driver_, info),
      table_(bridge::export_context(*this)), queues_{default_queue_} {}

OpenDevice::~OpenDevice() {
    bridge::guarded(nullptr, [&] { finish_all(); });
    pool_.trim();
    for (auto* queue : queues_) driver_->destroy_queue(queue);
}

void OpenDevice::refuse_after_fork() const { blame_fork(info_.id); }

void OpenDevice::finish_all() {
    std::unique_lock lock(mutex_);
    const auto queues = queues_;
    lock.unlock();
    for (auto* queue : queues) finish(queue);
}

void* OpenDevice::allocate(QueueHandle queue, std::size_t bytes) {
    driver();
    return profiler_ ? allocate_recorded(queue, bytes) : pool_.allocate(queue, bytes);
}

[[gnu::noinline]] void* OpenDevice::allocate_recorded(QueueHandle queue, std::size_t bytes) {
    void* memory = nullptr;
    profiler_->time({Activity::allocation, "allocate", info_.id, "pool"}, {}, bytes,
                    [&] { memory = pool_.allocate(queue, bytes); });
    return memory;
}

void OpenDevice::free(QueueHandle queue, void* memory, std::size_t bytes) noexcept {
    if (survives_fork_ || !(is_lost_to_fork() || is_exiting())) pool_.free(queue, memory, bytes);
}

QueueHandle OpenDevice::create_queue() {
    std::unique_lock lock(mutex_);
    if (!idle_queues_.empty()) {
        auto* queue = idle_queues_.back();
        idle_queues_.pop_back();
        return queue;
    }
    lock.unlock();
    auto* queue = driver().create_queue();
    lock.lock();
    queues_.push_back(queue);
    idle_queues_.reserve(queues_.size());
    if (queue != default_queue_) has_several_queues_ = true;
    return queue;
}

void OpenDevice::destroy_queue(QueueHandle queue) noexcept {
    const std::lock_guard lock(mutex_);
    idle_queues_.push_back(queue);
}

void* OpenDevice::native(std::string_view name) noexcept {
    if (name == "kernels/1") return kernel_service_ ? kernel_service_->table() : nullptr;
    return driver_->native(name);
}

KernelHandle OpenDevice::compile(const std::string& source, const std::string& entry) {
    std::unique_lock lock(mutex_);
    auto& compilation = kernels_[{entry, source}];
    lock.unlock();
    const std::lock_guard task(compilation.mutex);
    if (!compilation.kernel) compilation.kernel = binaries_.compile(driver(), source, entry);
    return compilation.kernel;
}

} // namespace quern::detail
