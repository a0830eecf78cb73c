#include "checkpoints.hpp"
#include "nbody/run.hpp"

namespace quern::command {
namespace {

std::vector<Flag> nbody_flags() {
    std::vector<Flag> flags{
        {"plummer", "N", "Start from a Plummer sphere of N bodies"},
        {"disc", "N", "Start from a disc galaxy in its halo"},
        {"galaxies", "N", "Start from two such galaxies that will merge"},
        {"seed", "N", "For those three (default 1)"},
        {"units", "NAME", "Such as au-day-msun, au-yr-msun, pc-myr-msun or si. They give G"},
        {"G", "G", "The gravitational constant (default 1)"},
        {"softening", "LENGTH", "Plummer softening (default 0; a galaxy has its own)"},
        {"force", "EXPRESSION", "A further acceleration, of x, v, m, r and t, as for eval",
         Repeat::flag},
        {"steps", "N", "How many steps to take"},
        {"time", "T", "End exactly at this time, which may be negative"},
        {"dt", "DT", "The time step (default: from the bodies' time scales)"},
        {"integrator", "NAME",
         "leapfrog, yoshida4, hermite, radau15, wisdom-holman or wisdom-holman4"},
        {"accuracy", "A", "For radau15 and hermite: smaller is finer, and 0 fixes the step"},
        {"gravity", "auto|direct|tree", "How it is summed. auto goes by the number of bodies"},
        {"theta", "ANGLE", "The tree's opening angle (default 0.5)"},
        {"encounter-distance", "D", "Bodies that come this close have an encounter"},
        {"on-encounter", "ACTION",
         "report (default), merge, stop or ignore; also for bodies that touch"},
        {"merge", "", "Short for --on-encounter merge"},
        {"escape-distance", "D", "A body this far from the centre of mass has escaped"},
        {"on-escape", "ACTION", "stop (default), remove or report"},
        {"output", "FILE", "The final bodies: .csv, .tsv, .txt or .npy", Repeat::never, 'o'},
        {"snapshots", "FILE", "The bodies on the way, in numbered .csv, .npy, .vtp or .vtk files"},
        {"trajectory", "FILE", "The same in one long table or .npy file"},
        {"log", "FILE", "Energy, momentum and angular momentum on the way"},
        {"every", "T", "The time between those records (default: about 100 in the run)"},
        {"every-steps", "N", "The same in steps"},
        {"elements", "", "Write orbital elements in place of positions and velocities"},
        {"events", "FILE", "A table of encounters, mergers and escapes"},
        {"plot", "FILE.svg", "Draw the orbits or the density, and the energy error"}};
    std::ranges::move(checkpoint_flags(), std::back_inserter(flags));
    return flags;
}

} // namespace

Subcommand nbody_subcommand() {
    return {
        .name = "nbody",
        .summary = "Integrate the motion of bodies under their own gravity",
        .synopsis = "(INPUT | --plummer N) (--steps N | --time T)",
        .most_operands = 1,
        .description =
            "INPUT is a table with the columns mass, x, y, z, vx, vy, vz in any order, and "
            "perhaps\n"
            "others such as name and radius; without a header, these seven, perhaps after an id; "
            "a\n"
            "table of orbital elements (mass, a, e, inc, Omega, omega, M); or an n x 7 .npy file.\n"
            "The output is the same table, in the same order and frame.\n\n"
            "The default integrator is leapfrog, or radau15 for few bodies where only --time is "
            "given.",
        .flags = nbody_flags(),
        .examples =
            {"planets.csv --units au-day-msun --time 36525 -o later.csv --plot orbits.svg",
             "planets.csv --units au-day-msun --integrator wisdom-holman --dt 50 --time 1e9",
             "--plummer 1024 --integrator hermite --time 10 --log energy.csv",
             "--galaxies 100000 --time 20 --snapshots out/step.vtp --checkpoint run.checkpoint"},
        .run = gravity::run_nbody};
}

} // namespace quern::command
