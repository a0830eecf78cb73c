#pragma once

#include "kernel/compiled/c_functions.hpp"

#include <functional>
#include <set>

namespace quern::kernel::ir {

/// The vector types and functions that a kernel's C source has asked for, each after what it uses.
class CDefinitions {
public:
    using LaneName = std::function<std::string(Type)>;

    CDefinitions(const CTarget& target, LaneName lane_name)
        : target_(target), lane_name_(std::move(lane_name)) {}

    /// These define a thing, if they have not yet, and give its name.
    std::string type(Type type);
    std::string function(std::string_view name, Type on);

    const std::string& text() const { return text_; }

private:
    /// Nothing if the letter stands for no type.
    std::optional<Type> related(char letter, Type type) const;
    std::string placeholder(char letter, Type on);
    std::string filled(std::string_view pattern, Type on);

    CTarget target_;
    LaneName lane_name_;
    std::set<std::string> defined_;
    std::string text_;
};

} // namespace quern::kernel::ir
