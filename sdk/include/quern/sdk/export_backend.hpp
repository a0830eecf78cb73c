// A back end as a C table.
#pragma once

#include <quern/backend.hpp>

namespace quern::bridge {

inline const quern_backend* export_backend(Backend& backend, Arena& arena) {
    static constexpr auto of = [](void* self) { return static_cast<Backend*>(self); };
    const auto watched = backend.watched();
    const auto flag = [](bool is_set, std::uint32_t bit) { return is_set ? bit : 0U; };
    return &arena.keep(quern_backend{
        .struct_size = sizeof(quern_backend),
        .self = &backend,
        .id = arena.text(backend.id()),
        .name = arena.text(backend.name()),
        .description = arena.text(backend.description()),
        .type = static_cast<std::int32_t>(backend.type()),
        .accelerator = static_cast<std::int32_t>(backend.accelerator_type()),
        .priority = backend.priority(),
        .supports = flag(backend.supports_floating_point(), QUERN_SUPPORTS_FLOATING_POINT) |
                    flag(backend.supports_complex_numbers(), QUERN_SUPPORTS_COMPLEX) |
                    flag(backend.supports_parallel_ops(), QUERN_SUPPORTS_PARALLEL),
        .watched = arena.texts(watched),
        .watched_count = watched.size(),
        .list_devices =
            [](void* self, const quern_device_sink* sink, const quern_message* status) {
                return guarded(status, [&] {
                    if (!of(self)->is_available()) throw Unavailable(of(self)->status_message());
                    Arena strings;
                    for (const auto& device : of(self)->devices())
                        sink->add(sink->self, &strings.keep(device.raw(strings)));
                    status->set(status->self, of(self)->status_message().c_str());
                });
            },
        .create_context =
            [](void* self, std::int32_t index, quern_context* table, const quern_message* error) {
                return guarded(error, [&] {
                    auto context = of(self)->create_context(index);
                    if (!context) throw InternalError("create_context returned no context");
                    auto filled = export_context(*context.release());
                    filled.destroy = [](void* held) { delete static_cast<Context*>(held); };
                    filled.struct_size = std::min(table->struct_size, sizeof filled);
                    std::memcpy(table, &filled, filled.struct_size);
                });
            },
        .shutdown = [](void* self) { guarded(nullptr, [&] { of(self)->shutdown(); }); },
    });
}

} // namespace quern::bridge
