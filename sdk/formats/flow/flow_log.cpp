#include "growing_file.hpp"
#include "text.hpp"

#include <quern/formats/flow_fields.hpp>
#include <quern/formats/number.hpp>

#include <list>
#include <set>

namespace quern::formats {
namespace {

/// Fit to be part of a file's name on any system.
std::string file_name_part(std::string_view name) {
    constexpr std::size_t longest = 100;
    std::string part;
    for (const char c : name) {
        const auto byte = static_cast<unsigned char>(c);
        const bool continues_letter = (byte & 0xC0U) == 0x80;
        if (part.size() >= longest + (continues_letter ? 3 : 0)) break;
        const bool is_letter = byte >= 0x80 || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        part += is_letter || is_digit(c) || c == '-' || c == '.' ? c : '_';
    }
    return part;
}

/// Numbers a name that has come before, in any letter case.
class DistinctNames {
public:
    std::string operator()(const std::string& name) {
        auto distinct = name;
        for (int number = 2; !taken_.insert(lower_case(distinct)).second; ++number)
            distinct = message("{}_{}", name, number);
        return distinct;
    }

private:
    std::set<std::string> taken_;
};

/// In two dimensions there is a torque only about z.
std::size_t first_torque_axis(std::size_t dimensions) { return dimensions == 2 ? 2 : 0; }

std::vector<std::string> force_headings(std::size_t dimensions) {
    const char* per_depth = dimensions == 2 ? "/m" : "";
    std::vector<std::string> headings(dimensions);
    for (std::size_t axis = 0; axis < dimensions; ++axis)
        headings[axis] = message("force_{} (N{})", std::string{"xyz"[axis]}, per_depth);
    for (auto axis = first_torque_axis(dimensions); axis < 3; ++axis)
        headings.push_back(message("torque_{} (N m{})", std::string{"xyz"[axis]}, per_depth));
    headings.insert(headings.end(), {"drag_coefficient", "lift_coefficient"});
    return headings;
}

std::vector<double> force_numbers(const lbm::Load& load, std::size_t dimensions) {
    std::vector numbers(load.force.begin(), load.force.begin() + dimensions);
    numbers.insert(numbers.end(), load.torque.begin() + first_torque_axis(dimensions),
                   load.torque.end());
    numbers.insert(numbers.end(), {load.drag_coefficient, load.lift_coefficient});
    return numbers;
}

std::vector<std::string> probe_headings(std::span<const lbm::Probe> probes,
                                        std::size_t dimensions) {
    std::vector<std::string> headings;
    DistinctNames distinct;
    for (const auto& probe : probes) {
        // The header stays one line, for readers that skip it by count.
        auto plain = probe.name;
        std::ranges::replace_if(plain, [](unsigned char c) { return c < ' '; }, '_');
        const auto name = distinct(plain);
        for (std::size_t axis = 0; axis < dimensions; ++axis)
            headings.push_back(name + ".velocity_" + "xyz"[axis] + " (m/s)");
        headings.push_back(name + ".pressure (Pa)");
    }
    return headings;
}

std::vector<double> probe_numbers(std::span<const lbm::Reading> readings, std::size_t dimensions) {
    std::vector<double> numbers;
    for (const auto& [velocity, pressure] : readings) {
        numbers.insert(numbers.end(), velocity.begin(), velocity.begin() + dimensions);
        numbers.push_back(pressure);
    }
    return numbers;
}

GrowingFile::Frame log_frame(const std::vector<std::string>& headings) {
    std::string head = "step,time (s)";
    for (const auto& heading : headings) head += ',' + written_cell(heading, ',');
    return {[head](Index) { return head + '\n'; }};
}

std::optional<double> time_of_log_row(std::string_view row) {
    const auto begin = row.find(',');
    if (begin == std::string_view::npos) return std::nullopt;
    row.remove_prefix(begin + 1);
    return parse_real(row.substr(0, row.find(',')));
}

void append_log_row(GrowingFile& file, const lbm::Record& record,
                    const std::vector<double>& numbers) {
    if (file.ends_at(record.time)) return;
    file.append(record.time, 1, [&](const auto& sink) {
        sink(message("{},{},{}\n", record.step, record.time, join(numbers, ",")));
    });
}

} // namespace

struct FlowLog::State {
    std::size_t dimensions = 0;
    std::size_t bodies = 0;
    std::size_t probes = 0;
    /// The bodies', then that of the probes.
    std::list<GrowingFile> files;
};

FlowLog::FlowLog(const std::filesystem::path& folder, const lbm::Simulation& simulation,
                 bool is_resumed)
    : state_(std::make_unique<State>()) {
    const auto& flow = simulation.flow();
    const auto& probes = flow.watch.probes;
    *state_ = {flow.domain.dimensions, flow.bodies.size(), probes.size(), {}};
    const GrowingFile::Resumption resumption{is_resumed ? time_of_log_row : nullptr,
                                             simulation.time()};
    const auto open = [&](const std::string& name, const std::vector<std::string>& headings) {
        make_folders_for(folder / name);
        state_->files.emplace_back(folder / name, log_frame(headings), resumption);
    };
    DistinctNames distinct;
    for (const auto& body : flow.bodies)
        open("forces_" + distinct(file_name_part(body.name)) + ".csv",
             force_headings(state_->dimensions));
    if (!probes.empty()) open("probes.csv", probe_headings(probes, state_->dimensions));
}

FlowLog::~FlowLog() = default;

void FlowLog::add(const lbm::Record& record) {
    auto& [dimensions, bodies, probes, files] = *state_;
    if (record.loads.size() != bodies || record.readings.size() != probes)
        throw InvalidArgument("a record of {} bodies and {} probes does not fit a log of {} and {}",
                              record.loads.size(), record.readings.size(), bodies, probes);
    auto file = files.begin();
    for (const auto& load : record.loads)
        append_log_row(*file++, record, force_numbers(load, dimensions));
    if (probes > 0) append_log_row(*file, record, probe_numbers(record.readings, dimensions));
}

void FlowLog::flush() {
    for (const auto& file : state_->files) file.sync();
}

std::vector<std::filesystem::path> FlowLog::paths() const {
    std::vector<std::filesystem::path> paths;
    for (const auto& file : state_->files) paths.push_back(file.path());
    return paths;
}

} // namespace quern::formats
