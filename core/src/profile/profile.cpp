#include <quern/error.hpp>
#include <quern/profile.hpp>

#include <nlohmann/json.hpp>

#include <fstream>
#include <random>
#include <unistd.h>

namespace quern {
namespace {

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(const std::string& text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string fixed(double value, int decimals) {
    std::array<char, 48> digits{};
    return {
        digits.data(),
        std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr};
}

std::string on_one_line(std::string name) {
    std::ranges::replace_if(name, [](unsigned char letter) { return letter < ' '; }, ' ');
    return name;
}

} // namespace

std::string to_string(Activity activity) {
    constexpr std::array names{"operation", "kernel", "compilation", "transfer", "allocation"};
    return names[static_cast<std::size_t>(activity)];
}

std::string Profile::trace() const {
    std::vector<std::string> heads;
    heads.reserve(totals.size());
    for (const auto& total : totals)
        heads.push_back(message(R"({"ph":"X","cat":"{}","name":{},"pid":{},"args":{"device":{}{})",
                                total.activity, json_string(total.name), getpid(),
                                json_string(total.device),
                                total.by.empty() ? "" : R"(,"by":)" + json_string(total.by)));
    auto text = message(R"({"otherData":{"quern":"{}","dropped_events":{}},"traceEvents":[)",
                        QUERN_VERSION, dropped_events);
    for (const char* gap = "\n"; const auto& event : events) {
        text.append(std::exchange(gap, ",\n")).append(heads.at(event.total));
        if (!event.detail.empty()) text += R"(,"detail":)" + json_string(event.detail);
        if (event.bytes > 0) text += message(R"(,"bytes":{})", event.bytes);
        text += message(R"(},"tid":{},"ts":{},"dur":{}})", event.thread,
                        fixed(event.start * 1e6, 3), fixed(event.seconds * 1e6, 3));
    }
    return text + "\n]}\n";
}

void Profile::write_trace(const std::filesystem::path& file) const {
    namespace fs = std::filesystem;
    const auto text = trace();
    std::error_code error;
    // A pipe or a device must not be replaced.
    const bool is_special = fs::is_other(file, error);
    const auto target = is_special ? file : fs::weakly_canonical(file, error);
    const auto draft =
        is_special ? file.string() : message("{}.{}", target, std::random_device()());
    if (!error) {
        std::ofstream stream(draft, std::ios::binary);
        stream << text;
        stream.close();
        if (!stream) error.assign(errno != 0 ? errno : EIO, std::generic_category());
    }
    if (!error && !is_special) fs::rename(draft, target, error);
    if (!error) return;
    if (!is_special) unlink(draft.c_str());
    throw FileError("cannot write the trace {}: {}", file, error.message());
}

std::string to_string(const Profile& profile) {
    auto totals = profile.totals;
    std::ranges::sort(totals, {}, [](const Profile::Total& total) {
        return std::pair(total.activity, -total.seconds);
    });
    constexpr std::size_t columns = 9;
    constexpr std::size_t first_number = 4;
    std::vector<std::array<std::string, columns>> rows{
        {"ACTIVITY", "NAME", "DEVICE", "BY", "COUNT", "TOTAL ms", "MEAN ms", "LONGEST ms", "SIZE"}};
    for (const auto& [activity, name, device, by, count, seconds, longest, bytes] : totals)
        rows.push_back(
            {to_string(activity), on_one_line(name), device, on_one_line(by), to_text(count),
             fixed(seconds * 1e3, 3), fixed(seconds * 1e3 / static_cast<double>(count), 3),
             fixed(longest * 1e3, 3), bytes > 0 ? bytes_text(static_cast<double>(bytes)) : ""});
    std::array<std::size_t, columns> widths{};
    for (const auto& row : rows)
        for (std::size_t i = 0; i < columns; ++i) widths[i] = std::max(widths[i], row[i].size());

    std::string text;
    for (auto& row : rows) {
        for (std::size_t i = 0; i < columns; ++i)
            row[i].insert(i < first_number ? row[i].size() : 0, widths[i] - row[i].size(), ' ');
        const auto line = join(row, "  ");
        text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    if (profile.dropped_events > 0)
        text += message("The trace holds the first {} events, and lacks {} later ones\n",
                        profile.events.size(), profile.dropped_events);
    return text;
}

std::ostream& operator<<(std::ostream& stream, const Profile& profile) {
    return stream << to_string(profile);
}

} // namespace quern
