#include "flow_case_text.hpp"

#include <random>

using namespace quern;
using namespace quern::testing;

namespace {

lbm::ScalarField formula_of(const std::string& text) {
    return case_of(tunnel + "[start]\npressure = '" + text + "'", {"domain.cells=[40,10,5]"})
        .flow.start.pressure;
}

/// A formula of x, y and z, with its value at (0.3, -1.7, 2.5).
std::pair<std::string, double> random_formula(std::mt19937& random, int depth) {
    const std::array<std::pair<std::string, double>, 6> leaves{
        {{"x", 0.3}, {"y", -1.7}, {"z", 2.5}, {"Lx", 4}, {".25", 0.25}, {"nu", 0.01}}};
    if (depth == 0) return leaves[random() % leaves.size()];
    const auto [left, a] = random_formula(random, depth - 1);
    const auto [right, b] = random_formula(random, static_cast<int>(random() % depth));
    switch (random() % 6) {
    case 0: return {message("({} - {})", left, right), a - b};
    case 1: return {message("({} * -{})", left, right), a * -b};
    case 2: return {message("({} / exp(cos({})))", left, right), a / std::exp(std::cos(b))};
    case 3: return {message("(-{}^2 + {})", left, right), -(a * a) + b};
    case 4: return {message("max({}, {})", left, right), std::max(a, b)};
    default: return {message("({} if x < 1 else {})", left, right), a};
    }
}

} // namespace

TEST_CASE("a formula has the value that the same arithmetic has in C++") {
    const lbm::Vector point{0.3, -1.7, 2.5};
    const std::vector<std::pair<std::string, double>> known{
        {"2^3^2", 512},
        {"2*x**-1 - 1 - 1", 2 / 0.3 - 2},
        {"0 < x < 0.2", 0},
        {"x < 1 and not y > 0", 1},
        {"y % 1", 0.3},
        {"1 - 0.25", 0.75},
        {"min(z, x, y)", -1.7},
        {"sqrt(y) if y > 0 else 7", 7},
        {"2 if y < 0 else 7", 2},
        {"atan2(y, x) + hypot(3, 4)", std::atan2(-1.7, 0.3) + 5},
        {"\u2212U \u00D7 rho / L / Lz", -4}};
    for (const auto& [text, value] : known) CHECK(formula_of(text)(point) == Approx(value));
    std::mt19937 random(7);
    for (int i = 0; i < 200; ++i) {
        const auto [text, value] = random_formula(random, 4);
        CAPTURE(text);
        CHECK(formula_of(text)(point) == Approx(value).margin(1e-12));
    }
    CHECK_THROWS_WITH(formula_of("log(y)")(point),
                      Catch::StartsWith("a.toml:12: start.pressure 'log(y)' is no finite number"));
}

TEST_CASE("a mistake in a case file gets its line and its cause") {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"[method]\ncolision = 'bgk'",
         "12: [method] has no key 'colision'. Did you mean 'collision'?"},
        {"[methods]", "11: there is no table 'methods'. Did you mean 'method'?"},
        {"[run]\nmach = 0.1", "12: [run] has no key 'mach'. It belongs in [method]."},
        {"[run]\nstorrage = 1",
         "12: [run] has no key 'storrage'. Did you mean 'storage', in [method]?"},
        {"[method]\ncollision = 'regularized'",
         "12: method.collision cannot be 'regularized'. Did"},
        {"[method]\nlattice = 'D3Q19'", "12: method.lattice 'D3Q19' is for 3 dimensions"},
        {"[method]\nmach = nan", "12: method.mach must be a finite number"},
        {"[method]\nmach = 0,1", "12: method.mach: '0,1' has a comma"},
        {"[method]\nramp = '1,5 s'", "12: method.ramp: '1,5' has a comma"},
        {"[method]\nmach =", "12: a value is needed"},
        {"[method]\nmach: 1", "12: '=' or ']' is needed after \"mach\""},
        {"[method]\nramp = '2 mm'", "12: method.ramp cannot be in 'mm'. Its units are: s,"},
        {"[run]\nsteps = 1.5", "12: run.steps must be a whole number"},
        {"[run]\nsteps = 1\ntime = 1", "13: run.time and steps (a.toml:12) exclude each other"},
        {"[", "11: a table's name is needed"},
        {"[fluid]", "11: this table is there already"},
        {"[start]\nvelocity = [1,\n'2*sine(x)']", "13: start.velocity, column 3 of the formula"},
        {"[start]\npressure = 't'",
         "12: start.pressure, column 1 of the formula: 't' is not known"},
        {"[start]\nvelocity = [0,5, 2]", "12: \"0,5\" may have a decimal comma"},
        {"[start]\nvelocity = [1, 2\npressure = 1", "12: this '[' is never closed"},
        {"[start]\nvelocity = 1", "12: start.velocity must be [x, y] or [x, y, z], not 1"},
        {"[reference]\nlength = '2*L'",
         "12: reference.length, column 3 of the formula: 'L' cannot"},
        {"[body]\nshape = 'box'", "12: body.shape must be a table, as in [body.NAME]"},
        {"[[body]]\nshape = 'box'", "11: body must be a table, as in [body.NAME]"},
        {"[body.a]\nshape = 'sphere'", "11: body.a needs 'diameter'"},
        {"[body.a]\nshape = 'box'\nsize = [1, -1]", "13: body.a.size must be above 0, not -1"},
        {"[body.a]\nshape = 'box'\nchord = 1", "13: body.a.chord has no meaning for a box"},
        {"[body.a]\nfile = \"C:\\Users\\a.stl\"", "12: body.a.file names the Windows drive C:"},
        {"[body.a]\nfile = 'a.step'", "12: body.a.file 'a.step' is of no known kind"},
        {"[body.'a/b']", "11: the name 'a/b' could not be part of a file's name"},
        {"[body.a]\n[probe.A]", "12: probe.A and body.a (a.toml:11) need names that differ"},
        {"[probe.a]\nposition = [1, 1.5]",
         "12: probe.a.position is outside the domain: its y is 1.5"},
        {"[output]\nfields = ['mean_velocity']",
         "12: output.fields has 'mean_velocity', which needs"},
        {"a = " + std::string(5000, '['), "11: this is nested more than"},
        {join(std::vector<std::string>(50000, "a"), ".") + " = 1", "11: this is nested more than"}};
    for (const auto& [added, cause] : mistakes)
        CHECK_THAT(case_refusal(tunnel + added), Catch::StartsWith("a.toml:" + cause));
    CHECK_THAT(case_refusal("version = 2\nnew = 1"), Catch::Contains("1: version 2 needs a newer"));
    CHECK_THAT(case_refusal(""), Catch::StartsWith("a.toml: domain needs 'size'"));
}

TEST_CASE("a mistake in an override names the override") {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"fluid", "'fluid' is not of the form KEY=VALUE"},
        {"fluid.density=", "a value is needed after the '=' (in 'fluid.density=')"},
        {"fluid.densty=1", "[fluid] has no key 'densty'. Did you mean 'density'?"},
        {"domain.cells=[0,4]", "domain.cells must be a whole number from 1"},
        {"domain.cells=[1e6,1e6,1e6]", "domain.cells gives 1e+18 cells"},
        {"domain.spacing=1e-20", "domain.spacing gives 4e+20 cells along x"},
        {"sides.top=periodic", "sides.top is periodic, so bottom must be periodic too"},
        {"sides.top.velocity=[0,1]", "sides.top.velocity must have 0 as its y"},
        {"sides.right.profile=uniform",
         "sides.right.profile has no meaning for a side of the type"},
        {"sides.left.velocity=U", "sides.left.velocity, column 1 of the formula: 'U' cannot"}};
    for (const auto& [assignment, cause] : mistakes)
        CHECK_THAT(case_refusal(tunnel, {assignment}), Catch::StartsWith("--set: " + cause));
}

TEST_CASE("a case file is read as people type and save it") {
    const std::string typed = "name = \u201CFl\u00FCgel #2\u201D # caf\u00E9\r\n" + tunnel +
                              "[probe.\u00E9t\u00E9]\rposition\u00A0= [1., .5]\r\n"
                              "[start]\nvelocity = [\u22121_0.e-1, 20 cm/s,]\n"
                              "[output]\npictures = True\nfields = solid";
    const auto [flow, run, output, notes] = case_of("\uFEFF" + typed);
    CHECK(flow.name == "Fl\u00FCgel #2");
    CHECK(flow.watch.probes.at(0).name == "\u00E9t\u00E9");
    CHECK(is_near(flow.watch.probes.at(0).position, {1, 0.5, 0}));
    CHECK(is_near(flow.start.velocity({}), {-1, 0.2, 0}));
    CHECK((output.has_frame_pictures && output.fields.size() == 1));
    CHECK_THAT(case_refusal(typed + "\nevery = 0"), Catch::StartsWith("a.toml:19: "));
    CHECK(case_of("name = \"caf\\u00e9\"\n" + tunnel).flow.name == "caf\u00E9");

    std::string wide = "\xFF\xFE";
    for (const char letter : tunnel) wide += {letter, '\0'};
    CHECK(case_of(wide).flow.reynolds() == 200);
}

TEST_CASE("a damaged case file is read, or refused with its name") {
    const std::string_view signs = "[]{}\"'=,.#\\\n -+*^()01e\xC3\xA9\xFF";
    std::mt19937 random(11);
    for (int i = 0; i < 1500; ++i) {
        std::string text(formats::built_in_cases()[random() % 6].text);
        for (auto edits = 1 + random() % 3; edits > 0; --edits)
            text.replace(random() % text.size(), random() % 3, 1 + random() % 3,
                         signs[random() % signs.size()]);
        const auto refusal = case_refusal(text);
        if (refusal != "accepted" && !refusal.starts_with("a.toml:")) FAIL(refusal << text);
    }
}
