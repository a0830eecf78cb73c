// Case files: a flow, how long it runs and what is written, in TOML.
#pragma once

#include <quern/lbm/simulation.hpp>

#include <filesystem>

namespace quern::formats {

/// With neither `steps` nor `time`, it runs until it is steady or periodic, or until `most_time`.
struct FlowRun {
    std::optional<Index> steps{};
    std::optional<double> time{};
    std::optional<double> most_time{};
};

/// A plane through a three-dimensional flow.
struct FlowSlice {
    std::size_t axis = 2;
    /// In metres. Left out, it goes through the first obstacle, or else the middle.
    std::optional<double> position{};
};

struct FlowOutput {
    /// The seconds between the frames of a series. Left out, only the end is written.
    std::optional<double> every{};
    /// Those of the .vti files. None means all that the simulation has, but `density`.
    std::vector<lbm::Field> fields{};
    /// Whether each frame gets pictures too.
    bool has_frame_pictures = false;
    FlowSlice slice{};
};

struct FlowCase {
    lbm::Flow flow{};
    FlowRun run{};
    FlowOutput output{};
    /// For the user: what was taken otherwise than it was written.
    std::vector<std::string> notes{};
};

/// Takes the place of a key of the file.
struct CaseOverride {
    /// "fluid.viscosity=1e-3", "body.wing.rotation=[0,0,-5]"
    std::string assignment;
    /// For messages.
    std::string origin = "--set";
};

/// Files that it names are found from its own folder.
FlowCase read_flow_case(const std::filesystem::path& path,
                        std::span<const CaseOverride> overrides = {}, const Control& control = {});
/// `source` is for messages, and files are found from `folder`.
FlowCase parse_flow_case(std::string_view text, std::string_view source,
                         std::span<const CaseOverride> overrides = {},
                         const std::filesystem::path& folder = {}, const Control& control = {});

struct BuiltInCase {
    std::string_view name;
    std::string_view text;
};
std::span<const BuiltInCase> built_in_cases();

} // namespace quern::formats
