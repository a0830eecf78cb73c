#pragma once

#include "subcommand.hpp"

namespace quern::command {

std::string overview_help(const std::vector<Subcommand>& subcommands);
std::string subcommand_help(const Subcommand& subcommand);

} // namespace quern::command
