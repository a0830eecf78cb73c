#include "kernel/compiled/c_compiler.hpp"

#include "system/child_process.hpp"
#include "system/machine.hpp"
#include "system/names.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace quern::detail {
namespace {

constexpr const char* compiler_advice = "Install gcc or clang, or name one in QUERN_CC";

/// Never one in the working directory, unless the user gave its path.
std::filesystem::path find_compiler(const std::string& wanted, const std::string& search_path) {
    std::error_code ignored;
    const auto is_program = [&](const std::filesystem::path& file) {
        return std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
    };
    if (wanted.find('/') != std::string::npos) {
        if (is_program(wanted)) return std::filesystem::absolute(wanted);
    } else {
        using Names = std::vector<std::string>;
        for (const auto& name : wanted.empty() ? Names{"cc", "gcc", "clang"} : Names{wanted})
            for (const std::filesystem::path folder : split(search_path, ":"))
                if (folder.is_absolute() && is_program(folder / name)) return folder / name;
    }
    if (wanted.empty()) throw Unavailable("there is no C compiler on PATH. {}", compiler_advice);
    throw Unavailable("QUERN_CC is '{}', which is no program", wanted);
}

/// Changes when the compiler is replaced, and is had without starting it.
std::string identity_of(const std::filesystem::path& compiler) {
    struct stat status{};
    stat(compiler.c_str(), &status);
    std::error_code ignored;
    return message("{} {} {} {}.{}", compiler, std::filesystem::canonical(compiler, ignored),
                   status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string first_error(const ChildResult& result) {
    const auto lines = split(result.errors, "\n");
    const auto named = std::ranges::find_if(
        lines, [](const auto& line) { return line.find("error") != std::string::npos; });
    if (!lines.empty()) return std::string(named == lines.end() ? lines[0] : *named).substr(0, 300);
    if (result.signal != 0) return message("it ended on signal {}", result.signal);
    return result.exit_status != 0 ? message("it ended with status {}", result.exit_status)
                                   : "it made no library";
}

} // namespace

CCompiler::CCompiler(const RuntimeOptions& options, kernel::ir::InstructionSet set)
    : options_(options), wanted_(options.use_environment ? environment("QUERN_CC") : ""),
      search_path_(options.sealed ? "" : environment("PATH")),
      // Never -ffast-math: loading such a library flushes subnormal numbers in the whole process.
      flags_{"-std=gnu11", "-O2", "-shared", "-fPIC", "-pipe", "-w", "-fwrapv", "-fsigned-char",
             "-fno-strict-aliasing", "-fno-math-errno",
             // Else gcc lifts no arithmetic on the arguments out of a branch in a loop.
             "-fno-trapping-math", "-ffp-contract=fast"},
      cache_(options.cache_directory, "cpu-kernels", options.kernel_cache_bytes) {
    if (search_path_.empty()) search_path_ = "/usr/bin:/bin";
    std::ranges::copy(compiler_options_for(set), std::back_inserter(flags_));
}

SharedLibrary CCompiler::build(const std::string& name, const std::string& source) {
    const auto compiler = find_compiler(wanted_, search_path_);
    const auto key = message("{}\n{}\n{}", identity_of(compiler), join(flags_, " "), source);
    const ScratchFolder scratch(options_);
    try {
        if (const auto image = cache_.read(key)) return {*image, scratch};
    } catch (const Unavailable&) { // NOLINT(bugprone-empty-catch): made for another C library
    }
    try {
        auto built = compile(compiler, source, scratch, 6 * options_.probe_timeout);
        cache_.write(key, built.image);
        return std::move(built.library);
    } catch (const Unavailable& failure) {
        // A compiler that fails on this kernel alone still serves the others.
        try {
            compile(compiler, "int works;\n", scratch, options_.probe_timeout);
        } catch (const Unavailable& defect) {
            give_up(message("{} does not work: {}. {}", compiler, defect.what(), compiler_advice));
        }
        throw Unavailable("{} failed on kernel {}: {}", compiler, name, failure.what());
    }
}

void CCompiler::give_up(const std::string& reason) {
    const std::lock_guard lock(mutex_);
    if (defect_.empty()) defect_ = reason;
    throw Unavailable(defect_);
}

CCompiler::Built CCompiler::compile(const std::filesystem::path& compiler,
                                    const std::string& source, const ScratchFolder& scratch,
                                    std::chrono::milliseconds limit) {
    if (const std::lock_guard lock(mutex_); !defect_.empty()) throw Unavailable(defect_);
    const auto output = scratch.file("kernel.so");
    std::vector<std::string> command{compiler};
    command.insert(command.end(), flags_.begin(), flags_.end());
    command.insert(command.end(), {"-o", output, scratch.write("kernel.c", source), "-lm"});
    // By its path, since the compiler may have an older C library than this process.
    if (source.find(" _ZGV") != std::string::npos)
        command.push_back(kernel::ir::vector_maths_library());

    std::error_code ignored;
    std::filesystem::remove(output, ignored);
    // Compilers take programs, headers and libraries from their environment too.
    std::vector<std::string> variables;
    if (options_.sealed)
        variables = {"PATH=" + search_path_, "TMPDIR=" + scratch.file("").string()};
    const auto result = run_child(command, limit, options_.stop, variables);
    if (result.timed_out)
        throw Unavailable("it did not finish in {} s",
                          rounded(std::chrono::duration<double>(limit).count()));
    auto image = read_file(output, 1U << 28U);
    if (result.signal != 0 || result.exit_status != 0 || image.empty())
        throw Unavailable(first_error(result));
    SharedLibrary library(image, scratch);
    return {std::move(image), std::move(library)};
}

} // namespace quern::detail
