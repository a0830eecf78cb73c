// All that a plugin includes. It is header-only: a plugin does not link libquern.
#pragma once

// Aggregates leave out the members that keep their defaults, which -Wextra would report.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#include <quern/abi.h>
#include <quern/plugin.hpp>
#include <quern/sdk/export_backend.hpp>
#include <quern/sdk/export_operation.hpp>

namespace quern::bridge {

template <void (*Fill)(Plugin&)>
quern_status start_plugin(const quern_host* host, const quern_plugin** out,
                          const quern_message* error) {
    struct Started {
        Plugin plugin;
        Arena arena;
        quern_plugin table;
    };
    return guarded(error, [&] {
        auto started = std::make_unique<Started>(Started{.plugin = {.host = Host(host)}});
        auto& plugin = started->plugin;
        auto& arena = started->arena;
        Fill(plugin);
        started->table = {
            .struct_size = sizeof(quern_plugin),
            .self = started.get(),
            .backends = arena.array(plugin.backends,
                                    [&](const auto& each) { return export_backend(*each, arena); }),
            .backend_count = plugin.backends.size(),
            .providers = arena.array(
                plugin.providers, [&](const auto& each) { return export_provider(*each, arena); }),
            .provider_count = plugin.providers.size(),
            .operations = arena.array(
                plugin.operations, [&](const auto& each) { return export_operation(each, arena); }),
            .operation_count = plugin.operations.size(),
            .destroy = [](void* self) { delete static_cast<Started*>(self); },
        };
        *out = &started.release()->table;
    });
}

} // namespace quern::bridge
#pragma GCC diagnostic pop

/// Defines the plugin's entry. The body that follows runs once for each runtime, and fills
/// `plugin`:
///
///     QUERN_PLUGIN("openblas", "1.0", plugin) { plugin.add<CblasMatmul>(); }
#define QUERN_PLUGIN(name, version, plugin)                                                        \
    static void quern_fill_plugin(quern::Plugin&);                                                 \
    const quern_plugin_entry* quern_get_plugin() {                                                 \
        static const quern_plugin_entry entry{sizeof(quern_plugin_entry), QUERN_ABI_VERSION, name, \
                                              version,                                             \
                                              quern::bridge::start_plugin<quern_fill_plugin>};     \
        return &entry;                                                                             \
    }                                                                                              \
    static void quern_fill_plugin(quern::Plugin&(plugin))
