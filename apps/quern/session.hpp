#pragma once

#include "console.hpp"
#include "subcommand.hpp"

#include <quern/formats/read_options.hpp>
#include <quern/runtime.hpp>

namespace quern::command {

std::vector<Flag> common_flags();

/// One run of a subcommand: its arguments, and what the common flags make of them.
class Session {
public:
    Session(const Arguments& arguments, Console& console, const std::stop_token& stop);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    const Arguments& arguments() const { return arguments_; }
    Console& console() const { return console_; }

    /// For a subcommand to adjust before it first calls `runtime`.
    RuntimeOptions& runtime_options() { return options_; }
    /// Starts it at the first call, with the pins of the form OP=NAME.
    const Runtime& runtime();
    /// Applies `--provider NAME` to the operation, and returns the operation.
    const Operation& main_operation(const std::string& name);
    /// What `--provider` names for the operation, or with none, by itself. Else empty.
    std::string pinned_provider(const std::string& operation = "") const;

    /// From `--device` or QUERN_DEVICE; else "auto".
    const std::string& device_id() const { return device_id_; }
    /// The device or back end that `device_id` names, and for "auto" all of them.
    std::vector<Device> selected_devices();
    std::optional<DType> precision() const { return precision_; }
    Index repeats() const { return repeats_; }

    /// Stops on a signal, and draws the progress bar.
    Control control(const std::string& label) const;
    /// Reads into host memory, and passes notes on.
    formats::ReadOptions read_options();

    /// The least seconds of `--repeat` runs. `reset` comes before each, and is not timed.
    double best_seconds(const std::string& label, const std::function<void()>& reset,
                        const std::function<void(const Control&)>& compute) const;
    /// The keys that every computing subcommand reports, and their line of text. `stand_in` names
    /// what did the operation's work where no provider was called for it.
    Result report(const std::string& operation, const Device& device, DType dtype, double seconds,
                  const std::string& stand_in = "");
    /// If a profile is wanted, shows its summary and writes its trace.
    void report_profile() const;

private:
    void choose_profile();

    const Arguments& arguments_;
    Console& console_;
    RuntimeOptions options_;
    std::optional<Runtime> runtime_;
    /// Operation and provider. The main operation has the empty name.
    std::vector<std::pair<std::string, std::string>> pins_;
    std::string device_id_;
    std::filesystem::path trace_file_;
    std::optional<DType> precision_;
    Index repeats_;
};

double seconds_of(const std::function<void()>& work);

} // namespace quern::command
