#include "checkpoints.hpp"

#include <quern/formats/checkpoint.hpp>
#include <quern/formats/output_file.hpp>

namespace quern::command {
namespace {

constexpr std::chrono::seconds long_enough_to_miss{10};

/// Where that cannot be told, opening the file gives the reason.
bool may_exist(const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::status(path, error).type() != std::filesystem::file_type::not_found;
}

std::string unused_checkpoint_name(const std::string& kind) {
    auto name = kind + ".checkpoint";
    std::error_code error;
    for (int number = 2; std::filesystem::exists(name, error); ++number)
        name = message("{}-{}.checkpoint", kind, number);
    return name;
}

} // namespace

std::vector<Flag> checkpoint_flags() {
    return {
        {"checkpoint", "FILE", "Save the run at its end, and on Ctrl-C or SIGTERM"},
        {"checkpoint-every", "STEPS", "Save it this often too"},
        {"resume", "FILE", "Go on from a checkpoint"},
        {"resume-if-present", "FILE", "The same if the file exists; else start, and save to it"}};
}

Checkpoints::Checkpoints(Session& session, std::string kind)
    : session_(session), kind_(std::move(kind)),
      interval_(session.arguments().integer("checkpoint-every", 1)),
      is_wanted_at_end_(interval_ || session.arguments().has("checkpoint") ||
                        session.arguments().has("resume-if-present")) {
    const auto& arguments = session.arguments();
    const auto resume = arguments.text("resume");
    const auto if_present = arguments.text("resume-if-present");
    if (resume && if_present)
        throw InvalidArgument("give --resume or --resume-if-present, not both");
    for (const char* flag : {"checkpoint", "resume", "resume-if-present"})
        if (arguments.text(flag) == "")
            throw InvalidArgument("--{} needs the name of a file", flag);
    path_ = arguments.text("checkpoint").value_or(resume.value_or(if_present.value_or("")));
    source_ = resume.value_or(if_present && may_exist(*if_present) ? *if_present : "");
    if (interval_ && path_.empty())
        throw InvalidArgument("--checkpoint-every needs --checkpoint FILE");
    if (is_wanted_at_end_) formats::require_writable(path_);
}

std::optional<SavedState> Checkpoints::read() const {
    if (source_.empty()) return std::nullopt;
    auto state = formats::read_checkpoint(source_, session_.read_options());
    if (state.kind != kind_)
        throw FileError("{} is a checkpoint of '{}', not of {}", source_, state.kind, kind_);
    return state;
}

void Checkpoints::write(const SavedState& state) const { formats::write_checkpoint(path_, state); }

void Checkpoints::write_on_interrupt(const std::function<SavedState()>& save) try {
    if (path_.empty()) {
        if (std::chrono::steady_clock::now() - start_ < long_enough_to_miss) return;
        path_ = unused_checkpoint_name(kind_);
    }
    write(save());
    session_.console().show(
        message("saved the run: to go on, give the same command with --resume {}\n", path_));
} catch (const Error& error) {
    // The command's own failure will be the signal.
    session_.console().error(message("the run could not be saved: {}", error.what()));
}

} // namespace quern::command
