#include "flow_case_text.hpp"
#include "support/temporary_folder.hpp"

#include <numbers>

using namespace quern;
using namespace quern::testing;

namespace {

std::string_view built_in(std::string_view name) {
    return std::ranges::find(formats::built_in_cases(), name, &formats::BuiltInCase::name)->text;
}

/// One triangle, from (0, 0, 10) to (100, 200, 50).
constexpr std::string_view sliver =
    "solid a\nfacet normal 0 0 0\nouter loop\nvertex 0 0 10\n"
    "vertex 100 0 50\nvertex 0 200 10\nendloop\nendfacet\nendsolid\n";

} // namespace

TEST_CASE("a short case file gets its references from the inlet and the first obstacle") {
    const auto [flow, run, output, notes] =
        case_of(tunnel + "[body.z]\nshape = 'cylinder'\ndiameter = 0.9\nrole = 'duct'\n"
                         "[body.a]\nshape = 'box'\nsize = [0.5, 0.1]\nrotation = 30\n");
    CHECK(flow.name == "a");
    CHECK(flow.domain.dimensions == 2);
    CHECK(flow.domain.cells == lbm::Cell{40, 10, 1});
    CHECK(flow.domain.spacing == 0.1);
    CHECK(flow.sides[0].velocity == lbm::Vector{2, 0, 0});
    CHECK(flow.periodic_axes() == 0);
    CHECK(flow.bodies.at(0).name == "z");
    CHECK(flow.bodies.at(1).position == lbm::Vector{2, 0.5, 0});
    CHECK(flow.reference.speed == 2);
    CHECK(flow.reference.length == Approx(0.5 * 0.5 + 0.1 * std::sqrt(0.75)));
    CHECK((!run.steps && !output.every && notes.empty() && !flow.start.velocity));

    const auto falling =
        case_of(tunnel, {"sides.left=slip", "sides.right=slip", "sides.bottom=outlet",
                         "sides.top={type=inlet, velocity=6*x*(4-x)/16}",
                         "body.b={shape=box, size=[0.5, 0.1]}"});
    CHECK(falling.flow.reference.speed == Approx(1).epsilon(2e-4));
    CHECK(falling.flow.reference.length == 0.5);
    CHECK(is_near(falling.flow.reference.drag_direction, {0, -1, 0}));
    CHECK(is_near(falling.flow.reference.lift_direction, {1, 0, 0}));
}

TEST_CASE("every key of a case file reaches its member") {
    const auto [flow, run, output, notes] = case_of(R"toml(version = 1
        name = "all"
        domain = {size = ["2 m", "100 cm", "500 mm"], origin = [-1, 0, 3], spacing = "2.5 cm"}
        fluid = {density = "2 g/cm³", dynamic_viscosity = "4 mPa·s", acceleration = [1, 2, 3]}
        reference = {speed = "36 km/h", length = "2 in", drag_direction = [3, 4, 0],
                     lift_direction = [0, 0, 2]}
        sides.left = {type = "outlet", pressure = "2 kPa", absorbs = true, modulation = "2*t"}
        sides.right = {type = "inlet", profile = "developed"}
        body.rod = {shape = "cylinder", radius = 0.1, length = 0.4, axis = "y", scale = 2,
                    rotation = [1, 2, "3°"], position = [0, 0.5], reference_area = "20 cm^2",
                    velocity = [0, 1, 0], spin = [0, "60 rpm", 0]}
        start = {velocity = [1, 2], pressure = "x + 10*z"}
        method = {lattice = "d3q27", collision = "bgk", magic = "1/4", smagorinsky = 0.1,
                  storage = "f16", mach = 0.05, ramp = "20 ms"}
        run = {most_time = "2 min", steady_tolerance = 0.01, periodic_tolerance = 0.02}
        output = {every = 3, fields = ["solid", "rms_velocity"], pictures = true,
                  slice = {axis = "x", position = -0.5}, sample_every = 4, average_from = 5}
        probe.p.position = [1, 1])toml");
    const auto& [lattice, collision, magic, smagorinsky, storage, mach, ramp] = flow.method;
    const auto& rod = flow.bodies.at(0);
    const auto& form = std::get<lbm::Cylinder>(rod.form);
    const std::vector<bool> facts{
        flow.name == "all" && notes.empty(),
        flow.domain.cells == lbm::Cell{80, 40, 20} && is_near(flow.domain.origin, {-1, 0, 3}),
        flow.fluid.density == 2000 && flow.fluid.viscosity == Approx(2e-6),
        is_near(flow.acceleration, {1, 2, 3}) && flow.reference.length == Approx(0.0508),
        is_near(flow.reference.drag_direction, {0.6, 0.8, 0}),
        is_near(flow.reference.lift_direction, {0, 0, 1}) && flow.periodic_axes() == 6,
        flow.sides[0].pressure == 2000 && flow.sides[0].absorbs,
        flow.sides[0].modulation(4) == 8 && flow.sides[1].profile == lbm::Profile::developed,
        is_near(flow.sides[1].velocity, {-10, 0, 0}),
        form.diameter == 0.2 && form.length == 0.4 && form.axis == 1 && rod.scale == 2,
        is_near(rod.rotation, {1, 2, 3}) && is_near(rod.position, {0, 0.5, 3.25}),
        rod.reference_area.value_or(0) == Approx(2e-3) && is_near(rod.velocity, {0, 1, 0}),
        is_near(rod.spin, {0, 2 * std::numbers::pi, 0}),
        is_near(flow.start.velocity({}), {1, 2, 0}) && flow.start.pressure({1, 2, 3}) == 31,
        lattice == lbm::Lattice::d3q27 && collision == lbm::Collision::bgk && magic == 0.25,
        smagorinsky == 0.1 && storage == lbm::Storage::half && mach == 0.05 && ramp == 0.02,
        run.most_time == 120 && flow.watch.steady_tolerance == 0.01,
        flow.watch.periodic_tolerance == 0.02 && output.every == 3 && output.has_frame_pictures,
        output.fields == std::vector{lbm::Field::solid, lbm::Field::rms_velocity},
        output.slice.axis == 0 && output.slice.position == -0.5,
        flow.watch.sample_every == 4 && flow.watch.average_from == 5,
        is_near(flow.watch.probes.at(0).position, {1, 1, 3.25})};
    CHECK(facts == std::vector(facts.size(), true));
}

TEST_CASE("bodies come from files beside the case, in their own units") {
    const TemporaryFolder folder;
    std::filesystem::create_directory(folder / "new");
    folder.write("new/tip.STL", sliver);
    folder.write("foil.dat", "foil\n1 0\n0.5 0.1\n0.2 0.08\n0 0\n0.2 -0.08\n0.5 -0.1\n1 0\n");
    folder.write("mask.pgm", "P2 4 3 255\n255 255 255 255\n255 0 255 255\n255 0 255 255\n");
    const auto with = [&](const std::string& body) {
        return formats::read_flow_case(folder.write("b.toml", tunnel + "[body.b]\n" + body)).flow;
    };
    const auto mesh = with("file = \"new\\tip.STL\"\nunits = 'mm'\nposition = [1, 0.2]");
    CHECK(mesh.reference.length == Approx(0.2));
    CHECK(is_near(mesh.bodies.at(0).position, {1, 0.2, -0.03}));
    CHECK(with("file = 'new/tip.STL'\nunits = 'mm'\nrotation = [90, 0, 0]").reference.length ==
          Approx(0.04));
    CHECK(with("file = 'new/tip.STL'\nunits = 'mm'\nrotation = [90, 0, 90]").reference.length ==
          Approx(0.1));

    CHECK_THAT(case_of(tunnel, {"body.b.file=new/tip.STL"}, folder.path()).notes.at(0),
               Catch::Contains("is 200 m high in a domain of 1 m"));

    const auto foil = with("file = 'foil.dat'\nchord = 0.5\ndepth = 2\nangle_of_attack = 4");
    CHECK(foil.reference.length == 0.5);
    CHECK(foil.bodies.at(0).rotation[2] == -4);
    CHECK(std::get<lbm::Outline>(foil.bodies.at(0).form).depth * foil.bodies.at(0).scale == 2);

    CHECK(with("file = 'mask.pgm'\nwidth = 0.4").reference.length == Approx(0.2));
    CHECK(with("file = 'mask.pgm'\ninvert = true").reference.length == Approx(3));
    CHECK_THROWS_WITH(with("file = 'lost.stl'"), Catch::Contains("b.toml:12: body.b.file: "));
}

TEST_CASE("an override sets any key, and displaces those that exclude it") {
    CHECK(case_of(tunnel, {"fluid.reynolds=50"}).flow.fluid.viscosity == 0.04);
    CHECK(case_of(tunnel, {"fluid.name=water"}).flow.fluid.viscosity == 1.004e-6);
    CHECK(case_of(tunnel, {"fluid.reynolds=50", "fluid.name=air"}).flow.reynolds() == 50);
    CHECK(case_of(tunnel, {"domain.spacing=5cm"}).flow.domain.cells == lbm::Cell{80, 20, 1});
    CHECK(case_of(tunnel, {"domain.cells=5"}).flow.domain.cells == lbm::Cell{20, 5, 1});
    for (const std::string name : {"007", "run#2", "2412", "wing at 4 degrees"})
        CHECK(case_of(tunnel, {"name=" + name}).flow.name == name);
    const auto run = case_of(tunnel + "[run]\ntime = 3", {"run.steps=1e3"}).run;
    CHECK((run.steps == 1000 && !run.time));
    const auto lid = case_of(tunnel, {"sides.top.velocity=[U/2,0]"}).flow.sides[3];
    CHECK((lid.kind == lbm::Side::Kind::wall && lid.velocity[0] == 1));
    CHECK(case_of(tunnel, {"output.fields=[solid,pressure]"}).output.fields.size() == 2);

    const std::vector<formats::CaseOverride> wrong{{"fluid.reynolds=-1", "--reynolds"}};
    CHECK_THROWS_MATCHES(formats::parse_flow_case(tunnel, "a", wrong), InvalidArgument,
                         Catch::Message("--reynolds: fluid.reynolds must be above 0, not -1"));
}

TEST_CASE("the counts of cells decide the extents and the dimensions") {
    const auto shorter = case_of(tunnel, {"domain.cells=[30,20]", "probe.p.position=[Lx,Ly]"});
    CHECK(is_near(shorter.flow.watch.probes.at(0).position, {1.5, 1, 0}));
    CHECK_THAT(shorter.notes.at(0), Catch::Contains("along x span 1.5 m, not 4 m"));
    CHECK(case_of(tunnel, {"domain.size=[4.04,1]"}).notes.empty());

    CHECK(case_of(built_in("cylinder")).flow.reference.length == 0.1);
    const auto deep = case_of(built_in("cylinder"), {"domain.cells=[220,41,10]"}).flow;
    CHECK(is_near(deep.bodies.at(0).position, {0.2, 0.2, 0.05}));
    CHECK(is_near(deep.watch.probes.at(0).position, {0.15, 0.2, 0.05}));
    CHECK(case_of(built_in("cavity"), {"domain.cells=[8,8,8]"}).flow.periodic_axes() == 0);

    const auto cut =
        case_of(tunnel + "[body.a]\nshape = 'sphere'\ndiameter = 0.2\nposition = [1, 0.5, 0.3]\n"
                         "[body.b]\nshape = 'sphere'\ndiameter = 0.4\nposition = [2, 0.5, 0.4]\n"
                         "[start]\nvelocity = ['z', 'Lz', 1]\n[method]\nlattice = 'D3Q27'",
                {"domain.size=[4,1,2]"});
    CHECK(is_near(cut.flow.bodies.at(0).position, {1, 0.5, 0}));
    CHECK(is_near(cut.flow.bodies.at(1).position, {2, 0.5, 0.1}));
    CHECK(is_near(cut.flow.start.velocity({}), {0.3, 2, 0}));
    CHECK(!cut.flow.method.lattice);
    CHECK_THAT(cut.notes.at(0), Catch::Contains("cut at z = 0.3 m, through a"));
}

TEST_CASE("each built-in case takes any size and Reynolds number") {
    REQUIRE(formats::built_in_cases().size() == 6);
    for (const auto& [name, text] : formats::built_in_cases()) {
        CAPTURE(name);
        CHECK(case_of(text).notes.empty());
        for (const std::string cells : {"[64,64]", "[96,32]", "[32,32,32]", "[48,16,8]"}) {
            const auto flow = case_of(text, {"domain.cells=" + cells, "fluid.reynolds=37"}).flow;
            CHECK((flow.name == name && flow.reynolds() == Approx(37)));
        }
    }
}

TEST_CASE("the built-in vortex has no divergence, and its pressure holds it together") {
    const auto start = case_of(built_in("taylor-green"), {"domain.cells=[48,32]"}).flow.start;
    const double h = 1e-5;
    const auto slope = [&](const auto& field, std::size_t axis) {
        lbm::Vector before{0.31, 0.17, 0};
        auto after = before;
        before[axis] -= h;
        after[axis] += h;
        return (field(after) - field(before)) / (2 * h);
    };
    const auto part = [&](std::size_t axis) {
        return [&start, axis](const lbm::Vector& point) { return start.velocity(point)[axis]; };
    };
    const auto u = start.velocity({0.31, 0.17, 0});
    CHECK(slope(part(0), 0) == Approx(-slope(part(1), 1)));
    for (const std::size_t axis : {0, 1})
        CHECK(u[0] * slope(part(axis), 0) + u[1] * slope(part(axis), 1) ==
              Approx(-slope(start.pressure, axis)));
}

TEST_CASE("the manual's case files are read, and it has every key") {
    std::ifstream stream(QUERN_SOURCE_DIR "/docs/lbm-cases.md");
    const std::string manual{std::istreambuf_iterator<char>(stream), {}};
    int examples = 0;
    for (std::size_t at = 0; (at = manual.find("```toml\n", at)) != std::string::npos; ++examples) {
        at += 8;
        CHECK(case_of(manual.substr(at, manual.find("```", at) - at)).notes.empty());
    }
    CHECK(examples >= 2);
    for (const std::string table : {"domain", "fluid", "reference", "sides", "sides.top", "body.b",
                                    "start", "method", "run", "output", "probe.p"}) {
        const auto refusal = case_refusal(tunnel, {table + ".qqqqqq=1"}) + ',';
        REQUIRE_THAT(refusal, Catch::Contains("here are:"));
        for (auto at = refusal.rfind(':') + 2; at < refusal.size();
             at = refusal.find(',', at) + 2) {
            const auto key = refusal.substr(at, refusal.find(',', at) - at);
            CAPTURE(key);
            CHECK(manual.find('`' + key + '`') != std::string::npos);
        }
    }
}
