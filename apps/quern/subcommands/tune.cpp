#include "bench/benchmarks.hpp"
#include "bench/timing_jobs.hpp"
#include "shapes.hpp"
#include "text_table.hpp"

#include <quern/tuning.hpp>

namespace quern::command {
namespace {

std::vector<std::string> operations_to_tune(Session& session) {
    const auto domain = lower_case(session.arguments().first_operand());
    const auto all = session.runtime().operations();
    auto names = all;
    std::erase_if(names, [&](const std::string& name) {
        return !domain.empty() && name != domain && !name.starts_with(domain + '.');
    });
    if (names.empty())
        throw InvalidArgument("there is no domain or operation '{}'.{} Operations: {}", domain,
                              suggestion(domain, all), join(all));
    // Where a domain has timing jobs, they and its benchmarks stand for it.
    const auto benchmarks = all_benchmarks();
    const auto has_jobs = [&](const std::string& name) { return timing_jobs(name) != nullptr; };
    const auto is_passed_over = [&](const std::string& name) {
        return name != domain && !has_jobs(name) &&
               std::ranges::count(benchmarks, name, &Benchmark::operation) == 0 &&
               std::ranges::any_of(all, [&](const auto& other) {
                   return has_jobs(other) && split(other, ".").front() == split(name, ".").front();
               });
    };
    std::erase_if(names, is_passed_over);
    for (const char* flag : {"shape", "set"})
        if (session.arguments().has(flag) && names.size() > 1)
            throw InvalidArgument("--{} needs one operation, named before it: {}", flag,
                                  join(names));
    return names;
}

/// Those that the flags select, of the types that a provider worth timing has on the device.
std::vector<DType> dtypes_to_tune(Session& session, const Operation& operation,
                                  const Device& device) {
    const auto pinned = split(session.pinned_provider(operation.name), ":").front();
    std::vector<DType> offered;
    for (const auto& provider : session.runtime().providers(operation.name))
        if (provider.device == device.id() && provider.name != "reference" &&
            provider.name != "via-host" && (pinned.empty() || same_name(pinned, provider.name)))
            offered.insert(offered.end(), provider.dtypes.begin(), provider.dtypes.end());
    auto dtypes = operation.dtypes;
    const bool is_complex =
        session.arguments().has("complex") || std::ranges::all_of(dtypes, &DType::is_complex);
    std::erase_if(dtypes, [&](DType dtype) {
        return std::ranges::count(offered, dtype) == 0 || dtype.is_complex() != is_complex ||
               dtype.real() != session.precision().value_or(dtype.real());
    });
    const auto* jobs = timing_jobs(operation.name);
    if (jobs && !session.precision() && !session.arguments().has("shape"))
        std::erase_if(dtypes, [&](DType dtype) {
            return std::ranges::count(jobs->usual_types, dtype.real()) == 0;
        });
    return dtypes;
}

Index elements_in(const std::vector<Sample>& samples) {
    Index count = 0;
    for (const auto& sample : samples)
        count += sample.parts.empty() ? element_count(sample.shape) : elements_in(sample.parts);
    return count;
}

/// A job, and how many times the work of the one before it is, where it is that one's next size.
struct Rung {
    Case recipe;
    double growth = 0;
};

/// Each class of size from an eighth of a benchmark's smallest up to its largest, or the timing
/// jobs. For any other operation, its largest conformance case.
std::vector<Rung> usual_jobs(const Operation& operation, const Device& device, DType dtype) {
    const auto benchmarks = all_benchmarks();
    const auto benchmark = std::ranges::find(benchmarks, operation.name, &Benchmark::operation);
    std::vector<Rung> rungs;
    if (benchmark != benchmarks.end()) {
        const auto [least, most] = std::ranges::minmax(benchmark->sizes(device.info().kind, dtype));
        for (auto n = std::max<Index>(least / 8, 1); n <= most; n *= 2) {
            const auto size = static_cast<double>(n);
            rungs.push_back(
                {{.inputs = benchmark->inputs(n, dtype)},
                 rungs.empty() ? 0 : benchmark->work(size) / benchmark->work(size / 2)});
        }
    } else if (const auto* jobs = timing_jobs(operation.name)) {
        for (const auto& job : jobs->make(device.info().kind, dtype)) rungs.push_back({job});
    } else if (const auto all = operation.cases(dtype); !all.empty()) {
        rungs.push_back(
            {std::ranges::max(all, {}, [](const Case& each) { return elements_in(each.inputs); })});
    }
    return rungs;
}

struct Appointment {
    TuningJob job;
    DType dtype;
    /// As in Rung.
    double growth;
};

std::vector<Appointment> plan_tuning(Session& session) {
    auto devices = session.selected_devices();
    // Nothing runs on these unless it is told to, and they are slow to compile.
    if (session.device_id() == "auto")
        std::erase_if(devices,
                      [](const Device& each) { return each.info().kind == DeviceKind::software; });
    const auto shapes = session.arguments().all("shape");
    std::vector<Appointment> all;
    for (const auto& name : operations_to_tune(session)) {
        const auto& operation = session.runtime().operation(name);
        const auto settings = parse_settings(session.arguments(), operation);
        for (const auto& device : devices)
            for (const auto dtype : dtypes_to_tune(session, operation, device)) {
                session.main_operation(name);
                for (auto& [recipe, growth] :
                     session.arguments().has("shape")
                         ? std::vector<Rung>{{case_from_shapes(session, operation, settings, dtype,
                                                               shapes)}}
                         : usual_jobs(operation, device, dtype)) {
                    auto& attributes = recipe.attributes;
                    for (const auto& setting : settings.attributes) {
                        std::erase_if(attributes,
                                      [&](const auto& own) { return own.name == setting.name; });
                        attributes.push_back(setting);
                    }
                    all.push_back(
                        {{name, device, recipe.inputs, attributes, recipe.steps}, dtype, growth});
                }
            }
    }
    if (all.empty())
        throw Unavailable("there is nothing to tune: no provider but the reference fits the "
                          "selection. `quern providers` lists them");
    return all;
}

Json timing_json(const Timing& timing) {
    Json entry{{"provider", timing.provider},
               {"variant", timing.variant},
               {"state", to_string(timing.state)}};
    if (timing.state == Timing::State::timed)
        entry["seconds"] = timing.seconds;
    else
        entry["message"] = timing.message;
    return entry;
}

std::vector<std::string> shape_texts(const TuningJob& job) {
    std::vector<std::string> shapes;
    for (const auto& input : job.inputs)
        if (!input.shape.empty()) shapes.push_back(join(input.shape, "x"));
    return shapes;
}

Result forget_timings(Session& session) {
    for (const char* flag : {"shape", "set", "complex", "precision", "provider", "limit"})
        if (session.arguments().has(flag))
            throw InvalidArgument("--forget goes by DOMAIN and --device alone, not by --{}", flag);
    std::size_t count = 0;
    for (const auto& device : session.selected_devices())
        count += session.runtime().forget_tuning(device, session.arguments().first_operand());
    return {{{"forgotten", count}}, message("forgot the timings of {} job(s)\n", count)};
}

std::string title_of(const Appointment& appointment) {
    const auto& job = appointment.job;
    return message("{} of {} in {} on {}", job.operation, join(shape_texts(job)), appointment.dtype,
                   job.device.id());
}

/// What the command prints, job by job.
class TuningLog {
public:
    void add(const Appointment& appointment, const TuningReport& report) {
        auto entry = job_json(appointment);
        entry["chosen"] = report.winner ? timing_json(*report.winner) : Json();
        auto& list = entry["timings"] = Json::array();
        std::vector<double> times;
        for (const auto& timing : report.timings) {
            list.push_back(timing_json(timing));
            if (timing.state == Timing::State::timed) times.push_back(timing.seconds);
            if (timing.state != Timing::State::failed) continue;
            remarks_ += message("FAILED {} by {}: {}\n", title_of(appointment), timing.name(),
                                timing.message);
            result_.failure = CheckFailed("a variant failed, and will not be chosen");
        }
        result_.json["tunings"].push_back(entry);
        const auto& job = appointment.job;
        rows_.push_back({job.operation, join(shape_texts(job), " "), to_string(appointment.dtype),
                         job.device.id(), report.winner ? report.winner->name() : "none",
                         report.winner ? duration_text(report.winner->seconds) : "",
                         times.empty() ? "" : duration_text(times.front()),
                         message("{} of {}", times.size(), report.timings.size())});
    }
    void leave_out(const Appointment& appointment) {
        result_.json["left_out"].push_back(job_json(appointment));
        remarks_ += message("left out {}, which would take long. --shape tunes it all the same\n",
                            title_of(appointment));
    }
    Result result() {
        result_.text = aligned(rows_) + remarks_;
        return result_;
    }

private:
    static Json job_json(const Appointment& appointment) {
        return {{"op", appointment.job.operation},
                {"shapes", shape_texts(appointment.job)},
                {"precision", to_string(appointment.dtype)},
                {"device", appointment.job.device.id()}};
    }

    Result result_{{{"tunings", Json::array()}, {"left_out", Json::array()}}};
    TextRows rows_{{"JOB", "SHAPES", "TYPE", "DEVICE", "CHOSEN", "TIME", "UNTUNED", "TIMED"}};
    std::string remarks_;
};

Result tune_providers(Session& session) {
    // Tuning makes checks of its own.
    session.runtime_options().cross_check = false;
    if (session.arguments().has("forget")) return forget_timings(session);
    const auto limit = session.arguments().real("limit").value_or(10);
    if (limit <= 0) throw InvalidArgument("--limit must be more than 0 seconds");
    const auto appointments = plan_tuning(session);

    TuningLog log;
    const auto control = session.control("tuning");
    const auto count = static_cast<double>(appointments.size());
    // One run of every variant.
    double pass_seconds = 0;
    for (double number = 0; const auto& appointment : appointments) {
        ++number;
        pass_seconds *= appointment.growth;
        if (pass_seconds > limit) {
            log.leave_out(appointment);
            continue;
        }
        session.console().note(message("{} of {}: {}", number, count, title_of(appointment)));
        const auto report = session.runtime().tune(
            appointment.job, control.part((number - 1) / count, number / count));
        if (!report.is_saved && !report.timings.empty())
            throw FileError("the timings cannot be kept: the cache cannot be written, or is not "
                            "yours alone. Name another folder in QUERN_CACHE_DIR");
        log.add(appointment, report);
        pass_seconds = 0;
        for (const auto& timing : report.timings) pass_seconds += timing.seconds;
    }
    return log.result();
}

} // namespace

Subcommand tune_subcommand() {
    return {
        .name = "tune",
        .summary = "Find the fastest provider and variant for each job, and remember it",
        .synopsis = "[DOMAIN | OP [--shape SHAPE...]]",
        .most_operands = 1,
        .description =
            "Checks and times each provider's variants on each device. Later jobs of about the\n"
            "same shape take the fastest. --device, --provider and --precision narrow it. A\n"
            "software device is tuned only if it is named.",
        .flags = {shape_flag(),
                  {"complex", "", "For complex inputs"},
                  set_flag(),
                  {"limit", "SECONDS",
                   "Leave out sizes where one run of all would take longer (10)"},
                  {"forget", "", "Forget the timings of all that begins with DOMAIN"}},
        .examples = {"dense --device cuda", "dense.matmul --shape 8192x256 256x256 --precision f32",
                     "--forget"},
        .run = tune_providers};
}

} // namespace quern::command
