#include "session.hpp"
#include "text_table.hpp"

#include <quern/backend.hpp>

namespace quern::command {
namespace {

Result list_devices(Session& session) {
    const auto& runtime = session.runtime();
    auto devices = Json::array();
    TextRows device_rows{{"DEVICE", "KIND", "PRIORITY", "MEMORY", "NAME", "TYPES"}};
    // QUERN_DEVICE must not hide the devices from someone who is looking for them.
    const bool is_narrowed = session.arguments().has("device");
    for (const auto& device : is_narrowed ? session.selected_devices() : runtime.devices()) {
        const auto& info = device.info();
        devices.push_back({{"id", info.id},
                           {"backend", device.backend()},
                           {"name", info.name},
                           {"kind", to_string(info.kind)},
                           {"priority", device.priority()},
                           {"memory_bytes", info.memory_bytes},
                           {"dtypes", json_texts(info.dtypes)},
                           {"vendor", info.vendor},
                           {"architecture", info.architecture},
                           {"driver", info.driver},
                           {"compute_units", info.compute_units}});
        auto inexact = info.dtypes;
        std::erase_if(inexact, [](DType dtype) { return !dtype.is_inexact(); });
        device_rows.push_back({info.id, to_string(info.kind), to_text(device.priority()),
                               bytes_text(static_cast<double>(info.memory_bytes)), info.name,
                               join(inexact, " ")});
    }

    auto backends = Json::array();
    TextRows backend_rows{{"BACK END", "PRIORITY", "STATE", "STATUS"}};
    for (const auto& backend : runtime.backends()) {
        const bool is_disabled = backend->is_explicitly_disabled();
        const bool is_available = backend->is_available();
        backends.push_back({{"name", backend->id()},
                            {"priority", backend->priority()},
                            {"available", is_available},
                            {"disabled", is_disabled},
                            {"status", backend->status_message()}});
        const char* state = is_available ? "available" : "unavailable";
        backend_rows.push_back({std::string(backend->id()), to_text(backend->priority()),
                                is_disabled ? "disabled" : state, backend->status_message()});
    }
    return {{{"devices", devices}, {"backends", backends}},
            aligned(device_rows) + '\n' + aligned(backend_rows)};
}

} // namespace

Subcommand devices_subcommand() {
    return {.name = "devices",
            .summary = "List the devices, best first, and the back ends",
            .description = "A back end that is unavailable says why, and what to do about it.",
            .examples = {"--json", "--priority opencl:0=200"},
            .run = list_devices};
}

} // namespace quern::command
