#pragma once

#include <quern/formats/flow_case.hpp>

#include <catch2/catch.hpp>

namespace quern::testing {

using Assignments = std::vector<std::string>;

/// Its inlet is on line 7, and what is added begins on line 11.
inline const std::string tunnel = R"([domain]
size = [4, 1]
cells = [40, 10]
[fluid]
viscosity = 0.01
[sides]
left = {type = "inlet", velocity = 2}
right = "outlet"
bottom = "wall"
top = "wall"
)";

inline formats::FlowCase case_of(std::string_view text, const Assignments& assignments = {},
                                 const std::filesystem::path& folder = {}) {
    std::vector<formats::CaseOverride> overrides;
    overrides.reserve(assignments.size());
    for (const auto& assignment : assignments) overrides.push_back({assignment});
    return formats::parse_flow_case(text, "a.toml", overrides, folder);
}

inline std::string case_refusal(std::string_view text, const Assignments& assignments = {}) try {
    case_of(text, assignments);
    return "accepted";
} catch (const Error& error) {
    return error.what();
}

inline bool is_near(const lbm::Vector& a, const lbm::Vector& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) < 1e-12;
}

} // namespace quern::testing
