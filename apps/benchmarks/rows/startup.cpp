#include "benchmarks/process.hpp"
#include "benchmarks/rows.hpp"

namespace quern::benchmarks {

void startup_row(Scoreboard& scores) {
    const auto python = python_with("numpy");
    const auto quern = sibling_program("quern");
    const WorkFolder folder;
    const auto with_numpy = [&](std::string_view statements) {
        return run_program(
            {python, "-c",
             message("import sys, numpy as np; a, b, x = sys.argv[1:]; {}", statements),
             folder / "a.npy", folder / "b.npy", folder / "x.npy"});
    };
    with_numpy("draw = np.random.default_rng(1).random; "
               "np.save(a, draw((16, 16))); np.save(b, draw((16, 16)))");

    std::string nbody_report;
    const auto import_numpy = [&] { run_program({python, "-c", "import numpy"}); };
    const auto nbody = [&] {
        nbody_report = run_program({quern, "nbody", "--plummer", "16", "--softening", "0.1", "--dt",
                                    "0.001", "--steps", "100", "--json"});
    };
    const auto matmul = [&] {
        run_program({quern, "run", "dense.matmul", folder / "a.npy", folder / "b.npy", "-o",
                     folder / "x.npy"});
    };
    // The first round warms the caches.
    const auto seconds = best_times({timed(import_numpy), timed(nbody), timed(matmul)}, 30);

    require_accuracy("quern nbody", std::abs(number_after("\"energy_error\"", nbody_report)), 1e-5);
    const auto difference =
        with_numpy("print('error', abs(np.load(a) @ np.load(b) - np.load(x)).max())");
    require_accuracy("quern run", number_after("error", difference), 1e-13);

    scores.figure("python3 -c 'import numpy'", 1e3 * seconds[0], "ms");
    scores.figure("quern nbody, 16 bodies, 100 steps", 1e3 * seconds[1], "ms");
    scores.figure("quern run dense.matmul, 16 x 16", 1e3 * seconds[2], "ms");
    scores.judge("quern nbody / NumPy", seconds[1] / seconds[0], "x", at_most(0.25));
    scores.judge("quern run / NumPy", seconds[2] / seconds[0], "x", at_most(0.25));
}

} // namespace quern::benchmarks
