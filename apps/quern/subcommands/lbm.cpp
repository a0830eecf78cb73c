#include "checkpoints.hpp"
#include "lbm/run.hpp"

namespace quern::command {
namespace {

std::vector<Flag> lbm_flags() {
    std::vector<Flag> flags{
        {"size", "XxY[xZ]", "The cells on each axis, such as 128x128"},
        {"reynolds", "RE", "The Reynolds number. It sets the viscosity"},
        {"set", "KEY=VALUE", "Any key of the case, such as method.storage=f16", Repeat::flag},
        {"steps", "N", "Take exactly so many steps (default: until steady or periodic)"},
        {"time", "SECONDS", "The same in the flow's time"},
        {"output", "DIR", "For the fields, pictures and forces", Repeat::never, 'o'},
        {"dry-run", "", "Check the case, draw its cells in voxels.png, and stop"},
        {"print-case", "", "Print a built-in case, to start one of your own from"}};
    std::ranges::move(checkpoint_flags(), std::back_inserter(flags));
    return flags;
}

} // namespace

Subcommand lbm_subcommand() {
    return {
        .name = "lbm",
        .summary = "Simulate a flow by the lattice-Boltzmann method",
        .synopsis = "CASE [-o DIR]",
        .most_operands = 1,
        .description =
            "CASE is a TOML file, in metres and seconds, or one of the built-in cases cavity,\n"
            "channel, taylor-green, cylinder, sphere and box. DIR gets fields.vti for ParaView,\n"
            "velocity.npy, density.npy, pressure.npy, pictures, and each body's forces.\n\n"
            "The precision is f32 unless --precision says otherwise.",
        .flags = lbm_flags(),
        .examples = {"cylinder --reynolds 100 -o street",
                     "cavity --size 256x256 --reynolds 1000 -o cavity",
                     "sphere --print-case > wing.toml", "wing.toml --dry-run",
                     "wing.toml --set method.storage=f16 -o wing --checkpoint wing.checkpoint"},
        .run = flows::run_lbm};
}

} // namespace quern::command
