#include "profile/recording.hpp"

namespace quern::detail {
namespace {

using Subject = Profiler::Subject;

template <class Groups, class Size> std::string grid_text(const Groups& groups, const Size& size) {
    return message("{} groups of {}", join(groups, " x "), join(size, " x "));
}

class RecordedContext final : public Context {
public:
    RecordedContext(std::unique_ptr<Context> driver, Profiler& profiler, std::string device)
        : driver_(std::move(driver)), profiler_(profiler), device_(std::move(device)) {}

    void* allocate(QueueHandle queue, std::size_t bytes) override {
        void* memory = nullptr;
        profiler_.time({Activity::allocation, "allocate", device_, "driver"}, {}, bytes,
                       [&] { memory = driver_->allocate(queue, bytes); });
        return memory;
    }
    void free(QueueHandle queue, void* memory, std::size_t bytes) noexcept override {
        driver_->free(queue, memory, bytes);
    }
    void upload(QueueHandle queue, void* memory, std::size_t offset, const void* source,
                std::size_t bytes) override {
        transfer("upload", queue, bytes,
                 [&] { driver_->upload(queue, memory, offset, source, bytes); });
    }
    void download(QueueHandle queue, void* target, void* memory, std::size_t offset,
                  std::size_t bytes) override {
        transfer("download", queue, bytes,
                 [&] { driver_->download(queue, target, memory, offset, bytes); });
    }
    void copy(QueueHandle queue, void* target, std::size_t target_offset, void* source,
              std::size_t source_offset, std::size_t bytes) override {
        transfer("copy", queue, bytes, [&] {
            driver_->copy(queue, target, target_offset, source, source_offset, bytes);
        });
    }

    QueueHandle create_queue() override { return driver_->create_queue(); }
    void destroy_queue(QueueHandle queue) noexcept override { driver_->destroy_queue(queue); }
    void finish(QueueHandle queue) override { driver_->finish(queue); }
    EventHandle record(QueueHandle queue) override { return driver_->record(queue); }
    void enqueue_wait(QueueHandle queue, EventHandle event) override {
        driver_->enqueue_wait(queue, event);
    }
    void wait(EventHandle event) override { driver_->wait(event); }
    void destroy_event(EventHandle event) noexcept override { driver_->destroy_event(event); }
    void* native(std::string_view name) noexcept override { return driver_->native(name); }

    const char* dialect() const noexcept override { return driver_->dialect(); }
    std::string identify_compiler() override { return driver_->identify_compiler(); }
    KernelHandle compile(const std::string& source, const std::string& entry) override {
        return make_ready(entry, "compiler", [&] { return driver_->compile(source, entry); });
    }
    KernelHandle compile_binary(const std::string& source, const std::string& entry,
                                std::string& binary) override {
        return make_ready(entry, "compiler",
                          [&] { return driver_->compile_binary(source, entry, binary); });
    }
    KernelHandle load_binary(const std::string& binary, const std::string& entry) override {
        return make_ready(entry, "cache", [&] { return driver_->load_binary(binary, entry); });
    }
    void launch(QueueHandle queue, KernelHandle kernel, const Grid& grid,
                std::span<const Binding> bindings) override {
        std::unique_lock lock(mutex_);
        const auto entry = entries_[kernel];
        lock.unlock();
        time_alone({Activity::kernel, entry, device_}, grid_text(grid.groups, grid.group_size), 0,
                   queue, [&] { driver_->launch(queue, kernel, grid, bindings); });
    }

private:
    /// A vendor library may have left work in the queue, which is not this one's.
    void time_alone(const Subject& subject, std::string detail, std::size_t bytes,
                    QueueHandle queue, const std::function<void()>& enqueue) {
        driver_->finish(queue);
        profiler_.time(subject, std::move(detail), bytes, [&] {
            enqueue();
            driver_->finish(queue);
        });
    }
    void transfer(const char* name, QueueHandle queue, std::size_t bytes,
                  const std::function<void()>& enqueue) {
        time_alone({Activity::transfer, device_ == "cpu" ? "copy" : name, device_}, {}, bytes,
                   queue, enqueue);
    }
    KernelHandle make_ready(const std::string& entry, const char* by,
                            const std::function<KernelHandle()>& make) {
        // As on `cpu`, a traced kernel goes by the name that its author gave it.
        constexpr std::string_view prefix = "quern_";
        const auto name = entry.substr(entry.starts_with(prefix) ? prefix.size() : 0);
        KernelHandle kernel = nullptr;
        profiler_.time({Activity::compilation, name, device_, by}, {}, 0, [&] { kernel = make(); });
        const std::lock_guard lock(mutex_);
        entries_[kernel] = name;
        return kernel;
    }

    std::unique_ptr<Context> driver_;
    Profiler& profiler_;
    std::string device_;
    DataMutex mutex_;
    std::map<KernelHandle, std::string> entries_;
};

class RecordedExecutable final : public Executable {
public:
    RecordedExecutable(std::unique_ptr<Executable> executable, Profiler& profiler, Subject subject,
                       const std::array<std::uint32_t, 3>& group_size)
        : executable_(std::move(executable)), profiler_(profiler), subject_(std::move(subject)),
          group_size_(group_size) {}

    void launch(QueueHandle queue, const GroupCounts& groups,
                std::span<const quern_argument> arguments) const override {
        profiler_.time(subject_, grid_text(groups, group_size_), 0,
                       [&] { executable_->launch(queue, groups, arguments); });
    }

private:
    std::unique_ptr<Executable> executable_;
    Profiler& profiler_;
    Subject subject_;
    std::array<std::uint32_t, 3> group_size_;
};

class RecordedEngine final : public Engine {
public:
    RecordedEngine(std::unique_ptr<Engine> engine, Profiler& profiler, std::string name)
        : engine_(std::move(engine)), profiler_(profiler), name_(std::move(name)) {}

    kernel::ir::Abilities abilities() const override { return engine_->abilities(); }
    kernel::ir::Abilities abilities_for(const kernel::ir::Program& traced) const override {
        return engine_->abilities_for(traced);
    }
    std::string_view extension() const override { return engine_->extension(); }
    std::string print(const kernel::ir::Program& lowered) const override {
        return engine_->print(lowered);
    }
    std::unique_ptr<Executable> compile(const kernel::ir::Program& lowered) override {
        std::unique_ptr<Executable> made;
        profiler_.time({Activity::compilation, lowered.name, "cpu", name_}, {}, 0,
                       [&] { made = engine_->compile(lowered); });
        return std::make_unique<RecordedExecutable>(
            std::move(made), profiler_, Subject{Activity::kernel, lowered.name, "cpu", name_},
            lowered.group_size);
    }

private:
    std::unique_ptr<Engine> engine_;
    Profiler& profiler_;
    std::string name_;
};

void time_call(Profiler& profiler, const Subject& subject, const Call& call,
               const std::function<void()>& run) {
    std::vector<std::string> inputs;
    for (std::size_t i = 0; i < call.input_count(); ++i)
        if (const auto input = call.input(i); input.is_present() && input.rank() > 0)
            inputs.push_back(message("{} {}", Shape(input.shape()), input.dtype()));
    profiler.time(subject, join(inputs), 0, [&] {
        run();
        call.device().context.finish(call.queue());
    });
}

class RecordedState final : public State {
public:
    RecordedState(std::unique_ptr<State> state, Profiler& profiler, Subject subject)
        : state_(std::move(state)), profiler_(profiler), subject_(std::move(subject)) {}

    void step(std::string_view name, const Call& call) override {
        auto subject = subject_;
        subject.name = message("{}/{}", subject_.name, name);
        time_call(profiler_, subject, call, [&] { state_->step(name, call); });
    }

private:
    std::unique_ptr<State> state_;
    Profiler& profiler_;
    Subject subject_;
};

class RecordedPlan final : public Plan {
public:
    RecordedPlan(std::unique_ptr<Plan> plan, Profiler& profiler, Subject subject)
        : plan_(std::move(plan)), profiler_(profiler), subject_(std::move(subject)) {}

    void run(const Call& call) const override {
        time_call(profiler_, subject_, call, [&] { plan_->run(call); });
    }
    std::unique_ptr<State> create_state(const Call& call) const override {
        std::unique_ptr<State> state;
        time_call(profiler_, subject_, call, [&] { state = plan_->create_state(call); });
        return std::make_unique<RecordedState>(std::move(state), profiler_, subject_);
    }

private:
    std::unique_ptr<Plan> plan_;
    Profiler& profiler_;
    Subject subject_;
};

} // namespace

std::unique_ptr<Context> recorded(std::unique_ptr<Context> driver, Profiler& profiler,
                                  const std::string& device) {
    return std::make_unique<RecordedContext>(std::move(driver), profiler, device);
}

std::unique_ptr<Engine> recorded(std::unique_ptr<Engine> engine, Profiler& profiler,
                                 const std::string& name) {
    return std::make_unique<RecordedEngine>(std::move(engine), profiler, name);
}

std::unique_ptr<Plan> recorded(std::unique_ptr<Plan> plan, Profiler& profiler,
                               const Request& request, const std::string& provider) {
    return std::make_unique<RecordedPlan>(std::move(plan), profiler,
                                          Subject{Activity::operation,
                                                  std::string(request.operation()),
                                                  request.device().id, provider});
}

} // namespace quern::detail
