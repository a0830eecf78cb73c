#include "bench/bar_report.hpp"
#include "bench/schedule.hpp"
#include "bench/timing_jobs.hpp"
#include "given_job.hpp"
#include "text_table.hpp"

#include <quern/formats/output_file.hpp>

#include <set>

namespace quern::command {
namespace {

Agenda agenda_of(Session& session) {
    const auto& arguments = session.arguments();
    Agenda agenda;
    auto domain = lower_case(arguments.text("op").value_or(""));
    for (const auto& word : arguments.operands()) {
        if (is_plugin_file(word) ? !agenda.plugin.empty() : !domain.empty())
            throw InvalidArgument("'{}' is one too many: name one plugin file, and one domain or "
                                  "operation",
                                  word);
        if (is_plugin_file(word))
            agenda.plugin = add_plugin_file(session, word).name;
        else
            domain = lower_case(word);
    }
    const auto all = session.runtime().operations();
    std::vector<std::string> domains;
    for (const auto& name : all)
        if (const auto own = split(name, ".").front(); std::ranges::count(domains, own) == 0)
            domains.push_back(own);
    const bool is_domain = std::ranges::count(domains, domain) > 0;
    const bool is_operation = std::ranges::count(all, domain) > 0;
    if (!domain.empty() && domain != "limits" && !is_domain && !is_operation)
        throw InvalidArgument("there is no benchmark '{}'. Domains: {}, limits. Operations: {}",
                              domain, join(domains), join(all));
    agenda.devices = session.selected_devices();
    const auto prefix = is_domain ? domain + '.' : domain;
    if (gives_job(arguments)) {
        agenda.operations = {operation_of_job(session, prefix, agenda.plugin).name};
        return agenda;
    }
    agenda.operations = operations_of(session, prefix, agenda.plugin);
    if (!agenda.plugin.empty() && !agenda.operations.empty()) return agenda;

    // Where quern has benchmarks of its own, they stand for the domain. If that is named, its
    // timing jobs join them.
    const auto benchmarks = all_benchmarks();
    const auto has_benchmark = [&](const std::string& name) {
        return std::ranges::count(benchmarks, name, &Benchmark::operation) > 0;
    };
    auto usual = operations_of(session, prefix, "");
    const bool adds_jobs =
        is_domain && !arguments.has("size") && std::ranges::any_of(usual, has_benchmark);
    std::erase_if(usual, [&](const std::string& name) {
        return !has_benchmark(name) && !(adds_jobs && timing_jobs(name));
    });
    if (!usual.empty()) agenda.operations = usual;
    // So do the operations that have timing jobs.
    if (usual.empty() && std::ranges::any_of(agenda.operations, timing_jobs))
        std::erase_if(agenda.operations, std::not_fn(timing_jobs));
    agenda.has_limits = !usual.empty() || domain == "limits";
    agenda.plugin.clear();
    return agenda;
}

void set_ratios(std::vector<Measurement>& rows) {
    const auto job_of = [](const Measurement& row) {
        return std::tie(row.subject, row.size, row.shapes, row.dtype, row.device, row.state);
    };
    for (auto& row : rows)
        for (const auto& other : rows) {
            if (&other == &row || row.state != Measurement::State::timed ||
                job_of(other) != job_of(row))
                continue;
            if (const double ratio = other.seconds / row.seconds;
                row.rival.empty() || ratio < row.ratio)
                std::tie(row.ratio, row.rival) = std::tie(ratio, other.provider);
        }
}

Json measurement_json(const Measurement& measured) {
    Json entry{{"op", measured.subject}, {"size", measured.size}, {"device", measured.device}};
    if (!measured.provider.empty()) entry["provider"] = measured.provider;
    if (!measured.shapes.empty()) entry["shapes"] = measured.shapes;
    if (!measured.title.empty()) entry["job"] = measured.title;
    entry["precision"] = to_string(measured.dtype);
    entry["state"] = to_string(measured.state);
    if (measured.state == Measurement::State::timed)
        entry.update(
            Json{{"seconds", measured.seconds}, {"rate", measured.rate}, {"unit", measured.unit}});
    else
        entry["message"] = measured.message;
    if (measured.state == Measurement::State::timed && !measured.checked_by.empty())
        entry["checked_by"] = measured.checked_by;
    if (!measured.rival.empty())
        entry.update(Json{{"ratio", measured.ratio}, {"rival", measured.rival}});
    return entry;
}

std::vector<std::string> measurement_row(const Measurement& measured) {
    std::vector row{measured.subject + (measured.title.empty() ? "" : ": " + measured.title),
                    measured.shapes.empty() ? to_text(measured.size) : measured.shapes,
                    to_string(measured.dtype), measured.device, measured.provider};
    if (measured.state != Measurement::State::timed) {
        row.insert(row.end(), {to_string(measured.state), measured.message});
        return row;
    }
    row.insert(row.end(), {duration_text(measured.seconds), rate_text(measured),
                           measured.rival.empty()
                               ? ""
                               : message("{} x {}", rounded(measured.ratio), measured.rival)});
    return row;
}

/// Finds the purposes for which no candidate ran.
class Refusals {
public:
    void note(const Measuring& measuring, const Measurement& row) {
        if (std::ranges::count(measuring.candidates, row.provider) == 0) return;
        if (row.state == Measurement::State::skipped)
            reasons_.try_emplace(measuring.purpose, row.message);
        else
            served_.insert(measuring.purpose);
    }

    std::optional<Error> failure(bool is_given) const {
        for (const auto& [purpose, reason] : reasons_)
            if (!served_.contains(purpose))
                return Unavailable(
                    "no selected provider took {}: {}{}", purpose, reason,
                    is_given ? "" : ". Give a job that one takes, with --shape or --input");
        return {};
    }

private:
    std::map<std::string, std::string> reasons_;
    std::set<std::string> served_;
};

Result time_providers(Session& session) {
    const auto report = session.arguments().text("report");
    if (report) {
        const auto extension = std::filesystem::path(*report).extension().string();
        if (!same_name(extension, ".html") && !same_name(extension, ".htm"))
            throw FileError("cannot write {}: the report is a .html file", *report);
        formats::require_writable(*report);
    }
    const auto agenda = agenda_of(session);
    const auto& devices = agenda.devices;
    const auto plan = schedule(session, agenda);
    const auto control = session.control("timing");
    const Stopwatch stopwatch{session.arguments().integer("repeat", 1), control.stop};

    std::vector<Measurement> measurements;
    const auto count = static_cast<double>(plan.size() + (agenda.has_limits ? devices.size() : 0));
    Refusals refusals;
    double done = 0;
    for (const auto& measuring : plan) {
        control.report(done++ / count);
        for (auto& row : measuring.run(stopwatch)) {
            refusals.note(measuring, row);
            measurements.push_back(std::move(row));
        }
    }
    set_ratios(measurements);
    const auto timing_count = measurements.size();
    for (const auto& device : agenda.has_limits ? devices : std::vector<Device>()) {
        control.report(done++ / count);
        std::ranges::move(measure_limits(device, stopwatch), std::back_inserter(measurements));
    }

    Result result{{{"timings", Json::array()}, {"limits", Json::array()}}};
    result.failure = refusals.failure(gives_job(session.arguments()));
    TextRows rows{{"JOB", "SIZE", "TYPE", "DEVICE", "PROVIDER", "TIME", "RATE", "SPEED"}};
    for (std::size_t i = 0; const auto& measured : measurements) {
        const bool is_timing = i++ < timing_count;
        result.json[is_timing ? "timings" : "limits"].push_back(measurement_json(measured));
        rows.push_back(measurement_row(measured));
        if (is_timing && measured.state == Measurement::State::timed && measured.checked_by.empty())
            session.console().warning(message("the result of {} is unchecked: the job is too large "
                                              "for the reference, and no other provider agrees",
                                              measured.provider));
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
        .synopsis = "[PLUGIN-FILE] [DOMAIN|OP]",
        .most_operands = 2,
        .description =
            "Times each provider on each device, in the usual types: warm, the best of several\n"
            "runs, with the data on the device and the results checked. DOMAIN is dense, fft,\n"
            "vision, nbody, a plugin's, or limits for those alone. With PLUGIN-FILE it sets that\n"
            "plugin's providers beside the others, at sizes that they accept. SPEED is relative\n"
            "to the fastest other provider. --device, --provider and --precision narrow it.",
        .flags = {{"report", "FILE.html", "Draw the timings in a self-contained page"},
                  {"size", "N", "The matrices' order or the bodies' number (default: by device)"},
                  {"op", "OP", "The same as DOMAIN or OP"},
                  job_input_flag(),
                  job_shape_flag(),
                  set_flag()},
        .examples = {"--report timings.html", "nbody --device cpu --precision f32",
                     "./my-plugin.so",
                     "./my-plugin.so dense.matmul --input a.npy b.npy --set alpha=2"},
        .run = time_providers};
}

} // namespace quern::command
