#include "benchmarks/process.hpp"
#include "benchmarks/rows.hpp"

namespace quern::benchmarks {

void dispatch_row(Scoreboard& scores) {
    const auto program = sibling_program("quern-counted-calls");
    if (!std::filesystem::exists(program)) throw Unavailable("OpenBLAS is not installed");
    // Outside callgrind, a plugin that is new can be probed at full speed.
    if (run_program({program, "matmul"}).find("provider: openblas") == std::string::npos)
        throw Unavailable("openblas does not serve dense.matmul; `quern explain` says why");

    const WorkFolder folder;
    const auto instructions = [&](const std::string& form) {
        const auto output =
            run_program({"valgrind", "--tool=callgrind", "--toggle-collect=*::counted_calls(*",
                         "--callgrind-out-file=" + folder / form, program, form});
        const double total = number_after("Collected", output);
        if (total == 0) throw CheckFailed("callgrind did not find the function to count");
        return total / number_after("calls:", output);
    };
    const double direct = instructions("direct");
    scores.figure("cblas_dgemm, 4 x 4", direct, "instructions");
    for (const std::string form : {"matmul", "matmul_into"})
        scores.judge(message("dense::{}", form), instructions(form) - direct, "more",
                     at_most(2000));
}

} // namespace quern::benchmarks
