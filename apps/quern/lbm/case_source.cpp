#include "lbm/case_source.hpp"

namespace quern::command::flows {
namespace {

std::vector<std::string> built_in_names() {
    std::vector<std::string> names;
    for (const auto& built_in : formats::built_in_cases()) names.emplace_back(built_in.name);
    return names;
}

std::optional<formats::BuiltInCase> find_built_in(const std::string& name) {
    for (const auto& built_in : formats::built_in_cases())
        if (same_name(built_in.name, name)) return built_in;
    return std::nullopt;
}

std::string cells_from(std::string size) {
    constexpr std::string_view times = "×";
    for (auto at = size.find(times); at != std::string::npos; at = size.find(times))
        size.replace(at, times.size(), "x");
    std::vector<Index> counts;
    for (const auto& count : split(size, "xX,"))
        counts.push_back(integer_from(count, "--size " + size, 1));
    if (counts.size() != 2 && counts.size() != 3)
        throw InvalidArgument("--size takes the cells on two or three axes, such as 128x128 or "
                              "128x64x64, not '{}'",
                              size);
    return message("[{}]", join(counts));
}

std::vector<formats::CaseOverride> overrides_from(const Arguments& arguments) {
    if (arguments.has("steps") && arguments.has("time"))
        throw InvalidArgument("give --steps or --time, not both");
    std::vector<formats::CaseOverride> overrides;
    for (const auto& assignment : arguments.all("set")) overrides.push_back({assignment});
    if (const auto size = arguments.text("size"))
        overrides.push_back({"domain.cells=" + cells_from(*size), "--size"});
    if (const auto reynolds = arguments.real("reynolds"))
        overrides.push_back({message("fluid.reynolds={}", *reynolds), "--reynolds"});
    if (const auto steps = arguments.integer("steps", 0))
        overrides.push_back({message("run.steps={}", *steps), "--steps"});
    if (const auto time = arguments.real("time"))
        overrides.push_back({message("run.time={}", *time), "--time"});
    return overrides;
}

} // namespace

formats::FlowCase read_case(Session& session) {
    const auto name = session.arguments().first_operand();
    if (name.empty())
        throw InvalidArgument("lbm needs a case: a TOML file, or one of {}",
                              join(built_in_names()));
    const auto overrides = overrides_from(session.arguments());
    // Pictures are read into tensors, which must not start the runtime without the flags.
    session.runtime();
    const auto control = session.control("reading");
    std::error_code error;
    // A folder of a case's name is likely to hold its results.
    const auto built_in =
        std::filesystem::is_regular_file(name, error) ? std::nullopt : find_built_in(name);
    if (!built_in && name.find_first_of("./") == std::string::npos &&
        !std::filesystem::exists(name, error))
        throw FileError("'{}' is no file, and none of the built-in cases {}.{}", name,
                        join(built_in_names()), suggestion(name, built_in_names()));
    auto found =
        built_in ? formats::parse_flow_case(built_in->text, built_in->name, overrides, {}, control)
                 : formats::read_flow_case(name, overrides, control);
    for (const auto& note : found.notes) session.console().note(note);
    return found;
}

Result print_case(const Arguments& arguments) {
    const auto name = arguments.first_operand();
    const auto built_in = find_built_in(name);
    if (!built_in)
        throw InvalidArgument("--print-case takes one of the built-in cases {}.{}",
                              join(built_in_names()), suggestion(name, built_in_names()));
    if (!overrides_from(arguments).empty())
        throw InvalidArgument(
            "--print-case prints the case as it is: make your changes in the copy");
    return {{{"case", built_in->name}, {"text", built_in->text}}, std::string(built_in->text)};
}

} // namespace quern::command::flows
