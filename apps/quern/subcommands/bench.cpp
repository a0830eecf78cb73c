#include "bench/bar_report.hpp"
#include "session.hpp"
#include "text_table.hpp"

#include <quern/formats/output_file.hpp>

namespace quern::command {
namespace {

std::vector<Benchmark> benchmarks_of(const std::string& domain) {
    std::vector<Benchmark> chosen;
    std::vector<std::string> domains;
    for (const auto& benchmark : all_benchmarks()) {
        const auto name = split(benchmark.operation, ".").front();
        if (domain.empty() || same_name(domain, name) || same_name(domain, benchmark.operation))
            chosen.push_back(benchmark);
        if (std::ranges::count(domains, name) == 0) domains.push_back(name);
    }
    if (chosen.empty() && !same_name(domain, "limits"))
        throw InvalidArgument("there is no benchmark '{}'. Domains: {}, limits", domain,
                              join(domains));
    return chosen;
}

/// The pinned provider; else all but the reference, which is timed only where it is alone.
std::vector<std::string> providers_to_time(Session& session, const std::string& operation,
                                           const Device& device, DType dtype) {
    const auto pinned = session.pinned_provider(operation);
    const auto colon = std::min(pinned.find(':'), pinned.size());
    std::vector<std::string> names;
    for (const auto& provider : session.runtime().providers(operation))
        if (provider.device == device.id() && provider.name != "via-host" &&
            std::ranges::count(provider.dtypes, dtype) > 0 &&
            (pinned.empty() || same_name(pinned.substr(0, colon), provider.name)))
            names.push_back(provider.name + pinned.substr(colon));
    if (names.size() > 1) std::erase(names, "reference");
    return names;
}

std::vector<Trial> plan_trials(Session& session, const std::vector<Benchmark>& benchmarks,
                               const std::vector<Device>& devices) {
    const auto precision = session.precision();
    const auto size = session.arguments().integer("size", 1, Index{1} << 26);
    std::vector<Trial> trials;
    for (const auto& benchmark : benchmarks)
        for (const auto dtype : precision ? std::vector{*precision} : std::vector{f32, f64})
            for (const auto& device : devices)
                for (const auto& name :
                     providers_to_time(session, benchmark.operation, device, dtype)) {
                    // The reference is as slow as a software device.
                    const auto kind =
                        name == "reference" ? DeviceKind::software : device.info().kind;
                    for (const auto n : size ? std::vector{*size} : benchmark.sizes(kind, dtype))
                        trials.push_back({&benchmark, device, name, dtype, n});
                }
    if (trials.empty() && !benchmarks.empty())
        throw Unavailable("there is nothing to time: no provider fits the selection. "
                          "`quern providers` lists them");
    return trials;
}

Json measurement_json(const Measurement& measured) {
    Json entry{{"op", measured.subject}, {"size", measured.size}, {"device", measured.device}};
    if (!measured.provider.empty()) entry["provider"] = measured.provider;
    entry["precision"] = to_string(measured.dtype);
    entry["state"] = to_string(measured.state);
    if (measured.state == Measurement::State::timed)
        entry.update(
            Json{{"seconds", measured.seconds}, {"rate", measured.rate}, {"unit", measured.unit}});
    else
        entry["message"] = measured.message;
    return entry;
}

Result time_providers(Session& session) {
    const auto report = session.arguments().text("report");
    if (report) {
        const auto extension = std::filesystem::path(*report).extension().string();
        if (!same_name(extension, ".html") && !same_name(extension, ".htm"))
            throw FileError("cannot write {}: the report is a .html file", *report);
        formats::require_writable(*report);
    }
    const auto benchmarks = benchmarks_of(session.arguments().first_operand());
    const auto devices = session.selected_devices();
    const auto trials = plan_trials(session, benchmarks, devices);
    const auto control = session.control("timing");
    const Stopwatch stopwatch{session.arguments().integer("repeat", 1), control.stop};

    std::vector<Measurement> measurements;
    const auto count = static_cast<double>(trials.size() + devices.size());
    double done = 0;
    for (const auto& trial : trials) {
        control.report(done++ / count);
        measurements.push_back(measure(trial, stopwatch));
    }
    for (const auto& device : devices) {
        control.report(done++ / count);
        std::ranges::move(measure_limits(device, stopwatch), std::back_inserter(measurements));
    }

    Result result{{{"timings", Json::array()}, {"limits", Json::array()}}};
    TextRows rows{{"JOB", "SIZE", "TYPE", "DEVICE", "PROVIDER", "TIME", "RATE"}};
    for (std::size_t i = 0; const auto& measured : measurements) {
        result.json[i++ < trials.size() ? "timings" : "limits"].push_back(
            measurement_json(measured));
        const bool is_timed = measured.state == Measurement::State::timed;
        rows.push_back({measured.subject, to_text(measured.size), to_string(measured.dtype),
                        measured.device, measured.provider,
                        is_timed ? duration_text(measured.seconds) : to_string(measured.state),
                        is_timed ? rate_text(measured) : measured.message});
        if (measured.state == Measurement::State::failed)
            result.failure = CheckFailed("{} on {} failed: {}", measured.subject, measured.device,
                                         measured.message);
    }
    result.text = aligned(rows);
    if (report) {
        formats::OutputFile file(*report);
        file.write(bar_report(measurements, devices));
        file.commit();
        result.text += message("wrote {}\n", *report);
    }
    return result;
}

} // namespace

Subcommand bench_subcommand() {
    return {
        .name = "bench",
        .summary = "Time the providers, and the limits of each device",
        .synopsis = "[DOMAIN]",
        .most_operands = 1,
        .description =
            "Times each provider on each device, in f32 and f64: warm, the best of several\n"
            "runs, with the data on the device and the results spot-checked. DOMAIN is dense,\n"
            "nbody, or limits for those alone. --device, --provider and --precision narrow it.",
        .flags = {{"report", "FILE.html", "Draw the timings in a self-contained page"},
                  {"size", "N", "The matrices' order or the bodies' number (default: by device)"}},
        .examples = {"--report timings.html", "nbody --device cpu --precision f32"},
        .run = time_providers};
}

} // namespace quern::command
