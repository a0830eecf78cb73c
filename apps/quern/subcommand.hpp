#pragma once

#include "arguments.hpp"

#include <quern/error.hpp>

#include <nlohmann/json.hpp>

namespace quern::command {

class Session;
using Json = nlohmann::ordered_json;

/// What a subcommand has to say, to programs and to people.
struct Result {
    Json json = Json::object();
    std::string text;
    /// For work that ran to its end and found a fault, as a failed check does.
    std::optional<Error> failure;
};

struct Subcommand {
    std::string name;
    std::string summary;
    /// What follows the name in the usage line.
    std::string synopsis;
    std::size_t most_operands = 0;
    std::string description;
    std::vector<Flag> flags;
    std::vector<std::string> examples;
    Result (*run)(Session&) = nullptr;
    /// If given, it may change the words before they are read as flags and operands.
    void (*prepare_words)(std::vector<std::string>&, const std::vector<Flag>&) = nullptr;
};

Subcommand devices_subcommand();
Subcommand plugins_subcommand();
Subcommand providers_subcommand();
Subcommand explain_subcommand();
Subcommand doctor_subcommand();
Subcommand check_subcommand();
Subcommand bench_subcommand();
Subcommand tune_subcommand();
Subcommand run_subcommand();
Subcommand eval_subcommand();
Subcommand solve_subcommand();
Subcommand modes_subcommand();
Subcommand fft_subcommand();
Subcommand spectrum_subcommand();
Subcommand image_subcommand();
Subcommand nbody_subcommand();
Subcommand lbm_subcommand();
Subcommand new_subcommand();

} // namespace quern::command
