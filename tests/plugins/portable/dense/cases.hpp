#pragma once

#include <quern/run_case.hpp>
#include <quern/runtime.hpp>

#include <catch2/catch.hpp>

namespace quern::testing {

inline bool is_full_test() { return std::getenv("QUERN_TEST_FULL") != nullptr; }

/// The matrix product's cases of these names, or with none, all of them.
inline std::vector<Case> matmul_cases(const Device& device, DType dtype,
                                      const std::vector<std::string>& names = {}) {
    auto cases = device.runtime().operation("dense.matmul").cases(dtype);
    if (names.empty()) return cases;
    std::erase_if(cases,
                  [&](const Case& each) { return std::ranges::count(names, each.name) == 0; });
    REQUIRE(cases.size() == names.size());
    return cases;
}

inline void check_case(const Device& device, const std::string& provider, const Case& each,
                       std::string_view operation = "dense.matmul") {
    INFO(message("{}, {} in {}", provider, each.name, each.inputs[0].dtype));
    CHECK_NOTHROW(run_case(device, operation, provider, each, 1));
}

} // namespace quern::testing
