#include "help.hpp"
#include "session.hpp"
#include "signals.hpp"

#include <csignal>

namespace quern::command {
namespace {

Result help_result(const std::string& text) { return {{{"help", text}}, text}; }

const Subcommand& find_subcommand(const std::vector<Subcommand>& all, const std::string& name) {
    std::vector<std::string> names;
    for (const auto& subcommand : all) {
        if (subcommand.name == name) return subcommand;
        names.push_back(subcommand.name);
    }
    if (name.starts_with('-'))
        throw InvalidArgument("the subcommand comes first, and flags such as {} after it. "
                              "Subcommands: {}",
                              name, join(names));
    throw InvalidArgument("there is no subcommand '{}'.{} Subcommands: {}", name,
                          suggestion(name, names), join(names));
}

Result dispatch(const std::vector<std::string>& words, Console& console) {
    const std::vector all{devices_subcommand(), plugins_subcommand(),  providers_subcommand(),
                          explain_subcommand(), doctor_subcommand(),   check_subcommand(),
                          bench_subcommand(),   tune_subcommand(),     run_subcommand(),
                          eval_subcommand(),    solve_subcommand(),    modes_subcommand(),
                          fft_subcommand(),     spectrum_subcommand(), image_subcommand(),
                          nbody_subcommand(),   lbm_subcommand(),      new_subcommand()};
    if (words.empty()) throw InvalidArgument("a subcommand is needed\n\n{}", overview_help(all));
    const auto& first = words.front();
    if (first == "--version") return {{{"version", version()}}, message("quern {}\n", version())};
    if (first == "--help" || first == "-h" || first == "help") {
        const bool names_one = words.size() > 1 && !words[1].starts_with('-');
        return help_result(names_one ? subcommand_help(find_subcommand(all, words[1]))
                                     : overview_help(all));
    }

    const auto& subcommand = find_subcommand(all, first);
    auto flags = common_flags();
    flags.insert(flags.end(), subcommand.flags.begin(), subcommand.flags.end());
    std::vector<std::string> rest(words.begin() + 1, words.end());
    if (subcommand.prepare_words) subcommand.prepare_words(rest, flags);
    const Arguments arguments(rest, flags);
    if (arguments.has("help")) return help_result(subcommand_help(subcommand));
    if (arguments.operands().size() > subcommand.most_operands)
        throw InvalidArgument("'{}' is one argument too many. Usage: quern {} {}",
                              arguments.operands()[subcommand.most_operands], subcommand.name,
                              subcommand.synopsis);
    Session session(arguments, console, watch_signals());
    Result result;
    try {
        result = subcommand.run(session);
    } catch (...) {
        // A job that was interrupted for its slowness is the one whose profile is wanted.
        bridge::guarded(nullptr, [&] { session.report_profile(); });
        throw;
    }
    session.report_profile();
    return result;
}

Result attempt(const std::vector<std::string>& words, Console& console) {
    try {
        return dispatch(words, console);
    } catch (const Error& error) {
        return {.failure = error};
    } catch (const std::bad_alloc&) {
        return {.failure = OutOfMemory("the job needs more memory than this process can get")};
    } catch (const std::exception& error) {
        return {.failure = InternalError("{}", error.what())};
    }
}

int exit_status(ErrorKind kind) {
    if (kind == ErrorKind::invalid_argument || kind == ErrorKind::file) return 2;
    return kind == ErrorKind::unavailable ? 3 : 1;
}

int execute(const std::vector<std::string>& words) {
    Console console;
    auto result = attempt(words, console);
    int status = 0;
    // An interrupt also reaches the helper processes, so it may surface as any error.
    if (const int signal = received_signal(); signal != 0 && result.failure) {
        result.failure = Cancelled("interrupted by {}", signal == SIGINT ? "SIGINT" : "SIGTERM");
        status = 128 + signal;
    } else if (result.failure) {
        status = exit_status(result.failure->kind());
    }
    if (result.failure)
        result.json["error"] = {{"kind", to_string(result.failure->kind())},
                                {"message", result.failure->what()}};

    // Looked for here, as a usage error must be JSON too.
    const auto flags_end = std::ranges::find(words, "--");
    if (std::find(words.begin(), flags_end, "--json") != flags_end)
        result.text = result.json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
    const auto write_error = console.print_result(result.text);
    if (result.failure) console.error(result.failure->what());
    if (!write_error || status != 0) return status;
    if (write_error == std::errc::broken_pipe) return 128 + SIGPIPE;
    console.error("cannot write to standard output: " + write_error.message());
    return exit_status(ErrorKind::file);
}

} // namespace
} // namespace quern::command

int main(int count, char** words) { // NOLINT(bugprone-exception-escape)
    return quern::command::execute({words + std::min(count, 1), words + count});
}
