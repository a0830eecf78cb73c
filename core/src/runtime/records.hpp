// What a runtime knows of each plugin, back end and provider, and how it loads them on demand.
#pragma once

#include "device/device_state.hpp"
#include "loader/started_plugin.hpp"
#include "probe/prober.hpp"
#include "runtime/settings.hpp"

#include <deque>

namespace quern::detail {

class PluginRecord {
public:
    /// Learns what the file holds, from the probe. A faulty one is rejected.
    PluginRecord(RuntimeState& runtime, std::filesystem::path file);
    PluginRecord(RuntimeState& runtime, const EmbeddedPlugin& embedded);

    /// Empty for an embedded plugin.
    const std::filesystem::path& file() const { return file_; }
    Manifest& manifest() { return manifest_; }
    const Manifest& manifest() const { return manifest_; }
    /// Why it is set aside, or empty.
    const std::string& rejection() const { return rejection_; }
    void reject(std::string reason) { rejection_ = std::move(reason); }
    const std::string& remark() const { return remark_; }
    /// Changes when its code does.
    std::string build_stamp() const;
    bool is_disabled(const Settings& settings) const {
        return settings.disabled.contains(manifest_.name);
    }

    /// Loads and starts it, unless that is done.
    const Plugin& start();

private:
    RuntimeState& runtime_;
    std::filesystem::path file_;
    std::string stamp_;
    Manifest manifest_;
    std::string rejection_;
    std::string remark_;
    TaskMutex starting_;
    std::unique_ptr<StartedPlugin> started_;
};

class BackendRecord {
public:
    struct Listing {
        std::string status;
        /// Whether it is set aside, rather than merely without devices.
        bool is_faulty = false;
        std::string remark;
        std::deque<DeviceState> devices;
    };

    BackendRecord(RuntimeState& runtime, PluginRecord& plugin, std::size_t index);

    PluginRecord& plugin() const { return plugin_; }
    const BackendManifest& manifest() const { return plugin_.manifest().backends[index_]; }
    bool is_disabled(const Settings& settings) const {
        return settings.disabled.contains(manifest().id) || plugin_.is_disabled(settings);
    }
    /// A question about it, or about what runs on it.
    Question question(Topic topic, const std::string& place) const;

    Backend& start() { return *plugin_.start().backends[index_]; }
    /// Its devices, from the probe. They have not had their self-tests yet.
    Listing& listing();
    /// Null until the devices were asked for.
    Listing* listed() const { return listed_.load(std::memory_order_acquire); }
    /// The back end as host programs see it.
    Backend& proxy() const { return *proxy_; }

private:
    RuntimeState& runtime_;
    PluginRecord& plugin_;
    std::size_t index_;
    std::unique_ptr<Backend> proxy_;
    TaskMutex listing_mutex_;
    std::unique_ptr<Listing> listing_;
    std::atomic<Listing*> listed_{nullptr};
};

struct ProviderRecord {
    PluginRecord* plugin;
    std::size_t index;

    const ProviderManifest& manifest() const { return plugin->manifest().providers[index]; }
    const std::string& name() const { return manifest().name; }
    bool is_disabled(const Settings& settings) const {
        return settings.disabled.contains(name()) || plugin->is_disabled(settings);
    }
    bool serves(const std::string& backend) const;
    /// Null if it does not offer the operation.
    const Offer* offer(const std::string& operation) const;

    const std::shared_ptr<AlgorithmProvider>& start() const {
        return plugin->start().providers[index];
    }
};

std::unique_ptr<Backend> make_backend_proxy(RuntimeState& runtime, BackendRecord& backend);

} // namespace quern::detail
