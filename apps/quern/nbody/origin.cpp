#include "nbody/origin.hpp"

#include <bit>

namespace quern::command::gravity {
namespace {

struct Generator {
    const char* flag;
    const char* source;
    nbody::Bodies (*make)(Index, std::uint64_t, const Device&);
    double (*softening)(Index);
};

constexpr std::array generators{
    Generator{"plummer", "the Plummer sphere", nbody::plummer, [](Index) { return 0.0; }},
    Generator{"disc", "the disc", nbody::disc, nbody::disc_softening},
    Generator{"galaxies", "the two galaxies", nbody::two_galaxies, nbody::two_galaxies_softening}};

std::string fingerprint_of(const nbody::Bodies& bodies) {
    std::uint64_t hash = 0;
    for (const auto* tensor :
         {&bodies.masses, &bodies.positions, &bodies.velocities, &bodies.radii})
        for (const double number :
             tensor->is_defined() ? tensor->to_vector<double>() : std::vector<double>())
            hash =
                (std::rotl(hash, 23) ^ std::bit_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15U;
    return to_text(hash);
}

Origin generated(Session& session, const Generator& generator, Index count) {
    const auto& arguments = session.arguments();
    const auto host = session.runtime().host();
    constexpr double least_bytes_a_body = 150;
    if (least_bytes_a_body * static_cast<double>(count) >
        static_cast<double>(host.info().memory_bytes))
        throw OutOfMemory("--{} {} needs more than this machine's {} GB of memory", generator.flag,
                          count, rounded(static_cast<double>(host.info().memory_bytes) / 1e9));
    const auto units = requested_units(arguments).value_or(nbody::Units{});
    const auto seed = arguments.integer("seed", 0).value_or(1);
    auto bodies = generator.make(count, seed, host);
    // The model keeps its mass and size, and stays in equilibrium.
    if (units.G != 1 && units.G > 0)
        for (auto& speed : std::span(bodies.velocities.data<double>(), bodies.velocities.size()))
            speed *= std::sqrt(units.G);
    return {{std::move(bodies), generator.source, units},
            message("{} {} {}", generator.flag, count, seed),
            generator.softening(count)};
}

} // namespace

std::optional<nbody::Units> requested_units(const Arguments& arguments) {
    const auto g = arguments.real("G");
    const auto name = arguments.text("units");
    if (!name) return g ? std::optional(nbody::Units{*g}) : std::nullopt;
    auto units = nbody::units_named(*name);
    // Tables of planets come with a G of their own, which differs in the last digits.
    if (g && std::abs(*g / units.G - 1) > 0.01)
        throw InvalidArgument("--G is {}, but in the units {} it is {}", *g, units.name(), units.G);
    units.G = g.value_or(units.G);
    return units;
}

std::optional<Origin> read_origin(Session& session) {
    const auto& arguments = session.arguments();
    const auto is_named = [&](const Generator& each) { return arguments.has(each.flag); };
    const auto named =
        std::ranges::count_if(generators, is_named) + std::ssize(arguments.operands());
    if (named > 1)
        throw InvalidArgument(
            "give only one of an input file, --plummer N, --disc N and --galaxies N");
    for (const auto& generator : generators)
        if (const auto count = arguments.integer(generator.flag, 1, Index{1} << 40))
            return generated(session, generator, *count);
    if (named == 0) return std::nullopt;
    auto file = formats::read_bodies(arguments.first_operand(), session.read_options(),
                                     requested_units(arguments));
    auto fingerprint = fingerprint_of(file.bodies);
    return Origin{std::move(file), std::move(fingerprint)};
}

} // namespace quern::command::gravity
