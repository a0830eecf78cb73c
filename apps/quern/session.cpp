#include "session.hpp"
#include "text_table.hpp"

#include <quern/formats/output_file.hpp>
#include <quern/profile.hpp>

#include <climits>

namespace quern::command {

std::vector<Flag> common_flags() {
    return {
        {"device", "ID", "auto (default), cpu, cuda, cuda:1, opencl:0 ... [QUERN_DEVICE]"},
        {"provider", "[OP=]NAME",
         "Pin the provider of the main operation, or of OP; NAME:VARIANT too", Repeat::flag},
        {"precision", "f32|f64", "Default: that of a .npy input, else f64"},
        {"threads", "N", "Default: the cores this process may use [QUERN_THREADS]"},
        {"plugin-path", "DIR", "Search here first [QUERN_PLUGIN_PATH]", Repeat::flag},
        {"disable", "NAME", "A plugin, back end or provider [QUERN_DISABLE]", Repeat::flag},
        {"priority", "NAME=N", "Rank a back end, device or provider [QUERN_PRIORITY]",
         Repeat::flag},
        {"strict", "", "Refuse to compute a device's work on the host [QUERN_STRICT]"},
        {"cross-check", "", "Repeat each operation on the reference, and compare"},
        {"repeat", "N", "Compute N times, and report the best time"},
        {"profile", "[FILE.json]", "Show where the time went, and write a trace [QUERN_PROFILE]",
         Repeat::never, '\0', ".json"},
        {"json", "", "Print exactly one JSON object"},
        {"quiet", "", "No progress bar or notes"},
        {"help", "", "Show this help", Repeat::never, 'h'},
    };
}

Session::Session(const Arguments& arguments, Console& console, const std::stop_token& stop)
    : arguments_(arguments), console_(console),
      repeats_(arguments.integer("repeat", 1).value_or(1)) {
    if (arguments.has("quiet")) console.be_quiet();
    const char* from_environment = std::getenv("QUERN_DEVICE");
    device_id_ = arguments.text("device").value_or(from_environment ? from_environment : "");
    if (device_id_.empty() || same_name(device_id_, "auto")) device_id_ = "auto";
    if (const auto name = arguments.choice("precision", {"f32", "f64"}))
        precision_ = parse_dtype(*name);
    for (const auto& pin : arguments.all("provider")) {
        const bool names_operation = pin.find('=') != std::string::npos;
        const auto [operation, provider] =
            names_operation ? split_assignment(pin, "--provider") : std::pair(std::string(), pin);
        if (provider.empty()) throw InvalidArgument("--provider {} names no provider", pin);
        if (std::ranges::count(pins_, operation, &decltype(pins_)::value_type::first) > 0)
            throw InvalidArgument("--provider {} pins an operation that is already pinned", pin);
        pins_.emplace_back(operation, provider);
    }

    for (const auto& path : arguments.all("plugin-path")) options_.plugin_paths.emplace_back(path);
    options_.disabled = arguments.all("disable");
    for (const auto& assignment : arguments.all("priority")) {
        const auto [name, value] = split_assignment(assignment, "--priority");
        options_.priorities[name] =
            static_cast<int>(integer_from(value, "--priority " + name, INT_MIN, INT_MAX));
    }
    options_.threads = static_cast<int>(arguments.integer("threads", 1, 4096).value_or(0));
    options_.strict = arguments.has("strict");
    options_.cross_check = arguments.has("cross-check");
    options_.stop = stop;
    choose_profile();
    options_.log = [&console](LogLevel level, std::string_view text) {
        if (level == LogLevel::warning) console.warning(text);
        if (level == LogLevel::note) console.note(text);
    };
}

void Session::choose_profile() {
    for (const auto& file : arguments_.all("profile")) {
        if (!lower_case(file).ends_with(".json"))
            throw FileError("cannot write {}: the trace is a .json file", file);
        formats::require_writable(file);
        trace_file_ = file;
    }
    // The library writes the variable's trace itself, at exit.
    const char* variable = std::getenv("QUERN_PROFILE");
    options_.profile =
        arguments_.has("profile") || (variable && *variable && std::string_view(variable) != "0");
}

void Session::report_profile() const {
    if (!options_.profile || !runtime_) return;
    const auto profile = runtime_->profile();
    console_.show(to_string(profile));
    if (!trace_file_.empty()) profile.write_trace(trace_file_);
}

Session::~Session() {
    // The global runtime outlives the console.
    if (runtime_) runtime_->set_log({});
}

const Runtime& Session::runtime() {
    if (runtime_) return *runtime_;
    const auto& started = runtime_.emplace(Runtime::start_global(options_));
    for (const auto& [operation, provider] : pins_)
        if (!operation.empty()) started.pin(operation, provider);
    return started;
}

const Operation& Session::main_operation(const std::string& name) {
    const auto& operation = runtime().operation(name);
    if (const auto provider = pinned_provider(operation.name); !provider.empty())
        runtime().pin(operation.name, provider);
    return operation;
}

std::string Session::pinned_provider(const std::string& operation) const {
    for (const auto& wanted : {operation, std::string()})
        for (const auto& [pinned, provider] : pins_)
            if (same_name(pinned, wanted)) return provider;
    return {};
}

std::vector<Device> Session::selected_devices() {
    auto devices = runtime().devices();
    if (device_id_ == "auto") return devices;
    const auto named = runtime().device(device_id_, {.dtype = precision_.value_or(f32)});
    std::erase_if(devices, [&](const Device& device) {
        return device != named && !same_name(device.backend(), device_id_);
    });
    return devices;
}

Control Session::control(const std::string& label) const {
    return {options_.stop, [this, label](double done) { console_.progress(label, done); }};
}

formats::ReadOptions Session::read_options() {
    return {runtime().host(), control("reading"),
            [this](const std::string& text) { console_.note(text); },
            [this](const std::string& text) { console_.warning(text); }};
}

double Session::best_seconds(const std::string& label, const std::function<void()>& reset,
                             const std::function<void(const Control&)>& compute) const {
    const auto whole = control(label);
    const auto share = [&](Index done) {
        return static_cast<double>(done) / static_cast<double>(repeats_);
    };
    double best = std::numeric_limits<double>::infinity();
    for (Index done = 0; done < repeats_; ++done) {
        whole.report(share(done));
        reset();
        const auto part = whole.part(share(done), share(done + 1));
        best = std::min(best, seconds_of([&] { compute(part); }));
    }
    whole.report(1);
    return best;
}

Result Session::report(const std::string& operation, const Device& device, DType dtype,
                       double seconds, const std::string& stand_in) {
    auto usage = runtime().usage();
    // Where several have served one operation, the busiest one on the job's device is named.
    std::ranges::sort(usage, {}, [&](const Usage& used) {
        return std::pair(used.device == device.id(), used.calls);
    });
    std::map<std::string, std::string> providers;
    std::vector<std::string> notes;
    for (const auto& used : usage) {
        providers[used.operation] = used.provider;
        notes.insert(notes.end(), used.notes.begin(), used.notes.end());
    }
    if (!stand_in.empty()) providers.emplace(operation, stand_in);
    const auto main = providers.contains(operation) ? providers[operation] : "none";
    Result result{{{"device", device.id()},
                   {"provider", main},
                   {"providers", providers},
                   {"precision", to_string(dtype.real())},
                   {"ranks", 1},
                   {"seconds", seconds},
                   {"notes", notes}}};
    const auto done = providers.contains(operation)
                          ? message("{} on {} by {}", operation, device.id(), main)
                          : "done on " + device.id();
    result.text = message("{} in {}: {}\n", done, dtype, duration_text(seconds));
    for (const auto& [name, provider] : providers)
        if (provider == "via-host" && name != operation)
            result.text += message("{} ran on the host, by via-host\n", name);
    for (const auto& note : notes) result.text += note + '\n';
    return result;
}

double seconds_of(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace quern::command
