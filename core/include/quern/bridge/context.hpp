// A Context as a C table, and a C table as a Context. Both sides need both: a plugin exports its
// devices and imports the ones it is lent.
#pragma once

#include <quern/bridge/status.hpp>
#include <quern/context.hpp>

namespace quern::bridge {

/// The table of `context`, with no `destroy`.
inline quern_context export_context(Context& context) {
    using Message = const quern_message*;
    static constexpr auto of = [](void* self) { return static_cast<Context*>(self); };
    return {
        .struct_size = sizeof(quern_context),
        .self = &context,
        .dialect = context.dialect(),
        .allocate =
            [](void* self, quern_queue queue, size_t bytes, void** memory, Message error) {
                return guarded(error, [&] { *memory = of(self)->allocate(queue, bytes); });
            },
        .free = [](void* self, quern_queue queue, void* memory,
                   size_t bytes) { of(self)->free(queue, memory, bytes); },
        .upload =
            [](void* self, quern_queue queue, void* memory, size_t offset, const void* source,
               size_t bytes, Message error) {
                return guarded(error,
                               [&] { of(self)->upload(queue, memory, offset, source, bytes); });
            },
        .download =
            [](void* self, quern_queue queue, void* target, void* memory, size_t offset,
               size_t bytes, Message error) {
                return guarded(error,
                               [&] { of(self)->download(queue, target, memory, offset, bytes); });
            },
        .copy =
            [](void* self, quern_queue queue, void* target, size_t target_offset, void* source,
               size_t source_offset, size_t bytes, Message error) {
                return guarded(error, [&] {
                    of(self)->copy(queue, target, target_offset, source, source_offset, bytes);
                });
            },
        .create_queue =
            [](void* self, quern_queue* queue, Message error) {
                return guarded(error, [&] { *queue = of(self)->create_queue(); });
            },
        .destroy_queue = [](void* self, quern_queue queue) { of(self)->destroy_queue(queue); },
        .finish = [](void* self, quern_queue queue,
                     Message error) { return guarded(error, [&] { of(self)->finish(queue); }); },
        .record =
            [](void* self, quern_queue queue, quern_event* event, Message error) {
                return guarded(error, [&] { *event = of(self)->record(queue); });
            },
        .enqueue_wait =
            [](void* self, quern_queue queue, quern_event event, Message error) {
                return guarded(error, [&] { of(self)->enqueue_wait(queue, event); });
            },
        .wait = [](void* self, quern_event event,
                   Message error) { return guarded(error, [&] { of(self)->wait(event); }); },
        .destroy_event = [](void* self, quern_event event) { of(self)->destroy_event(event); },
        .compile =
            [](void* self, const char* source, const char* entry, quern_kernel* kernel,
               Message error) {
                return guarded(error, [&] { *kernel = of(self)->compile(source, entry); });
            },
        .launch =
            [](void* self, quern_queue queue, quern_kernel kernel, const quern_grid* grid,
               const quern_binding* bindings, size_t count, Message error) {
                return guarded(error,
                               [&] { of(self)->launch(queue, kernel, *grid, {bindings, count}); });
            },
        .native = [](void* self, const char* name) { return of(self)->native(name); },
        .destroy = nullptr,
        .identify_compiler =
            [](void* self, Message identity, Message error) {
                return guarded(error, [&] {
                    identity->set(identity->self, of(self)->identify_compiler().c_str());
                });
            },
        .compile_binary =
            [](void* self, const char* source, const char* entry, quern_kernel* kernel,
               const quern_binary_sink* binary, Message error) {
                return guarded(error, [&] {
                    std::string bytes;
                    *kernel = of(self)->compile_binary(source, entry, bytes);
                    binary->set(binary->self, bytes.data(), bytes.size());
                });
            },
        .load_binary =
            [](void* self, const void* binary, size_t size, const char* entry, quern_kernel* kernel,
               Message error) {
                return guarded(error, [&] {
                    *kernel =
                        of(self)->load_binary({static_cast<const char*>(binary), size}, entry);
                });
            },
    };
}

/// Calls through a table that it does not own. It leaves out binaries, which only the host asks
/// for.
class TableContext : public Context {
public:
    explicit TableContext(const quern_context* table) : table_(table) {}
    TableContext(const TableContext& other) : table_(other.table_) {}
    TableContext& operator=(const TableContext&) = delete;
    ~TableContext() override = default;

    const quern_context* table() const { return table_; }

    void* allocate(QueueHandle queue, std::size_t bytes) override {
        void* memory = nullptr;
        checked(table_->allocate, table_->self, queue, bytes, &memory);
        return memory;
    }
    void free(QueueHandle queue, void* memory, std::size_t bytes) noexcept override {
        table_->free(table_->self, queue, memory, bytes);
    }
    void upload(QueueHandle queue, void* memory, std::size_t offset, const void* source,
                std::size_t bytes) override {
        checked(table_->upload, table_->self, queue, memory, offset, source, bytes);
    }
    void download(QueueHandle queue, void* target, void* memory, std::size_t offset,
                  std::size_t bytes) override {
        checked(table_->download, table_->self, queue, target, memory, offset, bytes);
    }
    void copy(QueueHandle queue, void* target, std::size_t target_offset, void* source,
              std::size_t source_offset, std::size_t bytes) override {
        checked(table_->copy, table_->self, queue, target, target_offset, source, source_offset,
                bytes);
    }

    QueueHandle create_queue() override {
        QueueHandle queue = nullptr;
        checked(table_->create_queue, table_->self, &queue);
        return queue;
    }
    void destroy_queue(QueueHandle queue) noexcept override {
        table_->destroy_queue(table_->self, queue);
    }
    void finish(QueueHandle queue) override { checked(table_->finish, table_->self, queue); }
    EventHandle record(QueueHandle queue) override {
        EventHandle event = nullptr;
        checked(table_->record, table_->self, queue, &event);
        return event;
    }
    void enqueue_wait(QueueHandle queue, EventHandle event) override {
        checked(table_->enqueue_wait, table_->self, queue, event);
    }
    void wait(EventHandle event) override { checked(table_->wait, table_->self, event); }
    void destroy_event(EventHandle event) noexcept override {
        table_->destroy_event(table_->self, event);
    }

    const char* dialect() const noexcept override { return table_->dialect ? table_->dialect : ""; }
    KernelHandle compile(const std::string& source, const std::string& entry) override {
        KernelHandle kernel = nullptr;
        checked(table_->compile, table_->self, source.c_str(), entry.c_str(), &kernel);
        return kernel;
    }
    void launch(QueueHandle queue, KernelHandle kernel, const Grid& grid,
                std::span<const Binding> bindings) override {
        checked(table_->launch, table_->self, queue, kernel, &grid, bindings.data(),
                bindings.size());
    }

    void* native(std::string_view name) noexcept override {
        void* handle = nullptr;
        if (table_->native)
            guarded(nullptr,
                    [&] { handle = table_->native(table_->self, std::string(name).c_str()); });
        return handle;
    }

private:
    const quern_context* table_;
};

} // namespace quern::bridge

namespace quern {

/// A device as the host lends it: `allocate` is pooled, and `compile` remembers its kernels.
using LentContext = bridge::TableContext;

} // namespace quern
