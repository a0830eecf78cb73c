// A GPU that does its work as late as the ABI allows, so that a missing wait gives a wrong result.
#pragma once

#include <quern/plugin.hpp>

#include <deque>
#include <mutex>

namespace quern::testing {

struct LazyGpuSetup {
    std::string id = "lazy";
    int priority = 100;
    std::vector<DeviceInfo> devices{{.name = "Lazy GPU",
                                     .memory_bytes = 1U << 26U,
                                     .dtypes = {u8, i32, i64, f32, f64, c64, c128}}};
    /// Called when the devices are listed, and on each byte that is copied on the device.
    std::function<void()> on_listing;
    std::function<char(char)> on_copy;
    /// Gets "open", "close", "shutdown" and "leak".
    std::function<void(std::string_view)> on_event = [](std::string_view) {};
    /// In place of the lazy context.
    std::function<std::unique_ptr<Context>()> make_context;
};

class LazyQueue {
public:
    static LazyQueue& of(QueueHandle handle) { return *reinterpret_cast<LazyQueue*>(handle); }

    void push(std::function<void()> work) {
        const std::lock_guard lock(mutex());
        pending_.push_back(std::move(work));
    }
    std::size_t position() const {
        const std::lock_guard lock(mutex());
        return done_ + pending_.size();
    }
    void run_until(std::size_t position) {
        const std::lock_guard lock(mutex());
        for (; done_ < position; ++done_, pending_.pop_front()) pending_.front()();
    }

private:
    static std::recursive_mutex& mutex() {
        static std::recursive_mutex shared;
        return shared;
    }

    std::deque<std::function<void()>> pending_;
    std::size_t done_ = 0;
};

class LazyContext final : public Context {
public:
    LazyContext(const LazyGpuSetup& setup, std::size_t capacity)
        : setup_(setup), capacity_(capacity) {
        setup_.on_event("open");
    }
    ~LazyContext() override { setup_.on_event(used_ == 0 ? "close" : "leak"); }

    void* allocate(QueueHandle /*queue*/, std::size_t bytes) override {
        if (used_ + bytes > capacity_) throw OutOfMemory("full");
        used_ += bytes;
        return new char[bytes];
    }
    void free(QueueHandle queue, void* memory, std::size_t bytes) noexcept override {
        finish(queue);
        used_ -= bytes;
        delete[] at(memory, 0);
    }
    void upload(QueueHandle queue, void* memory, std::size_t offset, const void* source,
                std::size_t bytes) override {
        LazyQueue::of(queue).push(
            [=, staged = std::string(static_cast<const char*>(source), bytes)] {
                staged.copy(at(memory, offset), bytes);
            });
    }
    void download(QueueHandle queue, void* target, void* memory, std::size_t offset,
                  std::size_t bytes) override {
        LazyQueue::of(queue).push([=] { std::memcpy(target, at(memory, offset), bytes); });
        finish(queue);
    }
    void copy(QueueHandle queue, void* target, std::size_t target_offset, void* source,
              std::size_t source_offset, std::size_t bytes) override {
        LazyQueue::of(queue).push([=, this] {
            char* to = at(target, target_offset);
            std::memcpy(to, at(source, source_offset), bytes);
            if (setup_.on_copy) std::transform(to, to + bytes, to, setup_.on_copy);
        });
    }

    QueueHandle create_queue() override { return reinterpret_cast<QueueHandle>(new LazyQueue); }
    void destroy_queue(QueueHandle queue) noexcept override { delete &LazyQueue::of(queue); }
    void finish(QueueHandle queue) override {
        LazyQueue::of(queue).run_until(LazyQueue::of(queue).position());
    }
    EventHandle record(QueueHandle queue) override {
        return reinterpret_cast<EventHandle>(
            new Event([queue, mark = LazyQueue::of(queue).position()] {
                LazyQueue::of(queue).run_until(mark);
            }));
    }
    void enqueue_wait(QueueHandle queue, EventHandle event) override {
        LazyQueue::of(queue).push(*reinterpret_cast<Event*>(event));
    }
    void wait(EventHandle event) override { (*reinterpret_cast<Event*>(event))(); }
    void destroy_event(EventHandle event) noexcept override {
        delete reinterpret_cast<Event*>(event);
    }

private:
    using Event = std::function<void()>;
    static char* at(void* memory, std::size_t offset) {
        return static_cast<char*>(memory) + offset;
    }

    const LazyGpuSetup& setup_;
    std::size_t capacity_;
    std::atomic<std::size_t> used_{0};
};

/// dense.axpy for row-major f64.
class LazyAxpy final : public AlgorithmProvider {
public:
    explicit LazyAxpy(std::string backend) : backend_(std::move(backend)) {}

    std::string_view name() const override { return "lazy-axpy"; }
    int priority() const override { return priority::hand_tuned; }
    std::vector<Offer> operations() const override { return {{"dense.axpy", {f64}}}; }
    std::vector<std::string> backends() const override { return {backend_}; }
    Support supports(const Request& request) const override {
        if (request.input(0).is_row_major() && request.output(0).is_row_major())
            return Support::yes();
        return Support::no("it takes only row-major tensors");
    }
    std::unique_ptr<Plan> prepare(const Request& /*request*/) const override {
        return make_plan([](const Call& call) {
            LazyQueue::of(call.queue())
                .push([alpha = call.scalar(2, 1.0), x = call.input(0).data<double>(),
                       y = call.output(0).data<double>(), n = call.input(0).size()] {
                    for (Index i = 0; i < n; ++i) y[i] += alpha * x[i];
                });
        });
    }

private:
    std::string backend_;
};

class LazyGpu final : public GPUBackend {
public:
    LazyGpu(Host host, LazyGpuSetup setup) : GPUBackend(host), setup_(std::move(setup)) {}

    std::string_view id() const override { return setup_.id; }
    std::string_view name() const override { return "Lazy"; }
    std::string_view description() const override { return "A GPU for tests"; }
    AcceleratorType accelerator_type() const override { return AcceleratorType::other; }
    int priority() const override { return setup_.priority; }
    bool is_available() const override { return !devices().empty(); }
    std::string status_message() const override {
        return setup_.devices.empty() ? "no driver" : "ready";
    }
    std::vector<std::string> watched() const override { return {"$LAZY_GPU_"}; }
    std::vector<std::shared_ptr<AlgorithmProvider>> algorithm_providers() const override {
        return {std::make_shared<LazyAxpy>(setup_.id)};
    }
    std::vector<DeviceInfo> devices() const override {
        if (setup_.on_listing) setup_.on_listing();
        return setup_.devices;
    }
    std::unique_ptr<Context> create_context(int index) override {
        if (setup_.make_context) return setup_.make_context();
        return std::make_unique<LazyContext>(setup_, setup_.devices.at(index).memory_bytes);
    }
    void shutdown() override { setup_.on_event("shutdown"); }

private:
    LazyGpuSetup setup_;
};

} // namespace quern::testing
