#include "files.hpp"

#include <quern/formats/flow_fields.hpp>

using namespace quern;
using namespace quern::formats;
using namespace quern::testing;
using Catch::Contains;

namespace {

/// A shear flow past a ball, with no two extents alike.
lbm::Flow sheared_flow(std::size_t dimensions) {
    const bool is_flat = dimensions == 2;
    lbm::Flow flow;
    flow.domain = {dimensions, {10, 8, is_flat ? 1 : 6}, 0.25, {-1, 2, is_flat ? 0 : -0.75}};
    flow.fluid.viscosity = 0.2;
    flow.reference = {.speed = 2, .length = 1};
    flow.bodies = {{.name = "ball", .form = lbm::Sphere{0.9}, .position = {0, 3, 0}}};
    flow.start.velocity = [](const lbm::Vector& at) { return lbm::Vector{at[1] - 2, at[0], 0}; };
    flow.watch.probes = {{"wake", {1, 3, 0}}};
    flow.watch.sample_every = 2 * lbm::set_up(flow).dt;
    return flow;
}

/// The appended array of that name.
template <class T> std::vector<T> vti_array(const std::string& file, const std::string& name) {
    const auto element = file.find("Name=\"" + name + '"');
    REQUIRE(element != std::string::npos);
    const auto offset = std::stoul(file.substr(file.find("offset=\"", element) + 8, 20));
    const auto start = file.find('_', file.find("<AppendedData")) + 1 + offset;
    std::uint64_t bytes = 0;
    file.copy(reinterpret_cast<char*>(&bytes), sizeof bytes, start);
    std::vector<T> values(bytes / sizeof(T));
    REQUIRE(file.copy(reinterpret_cast<char*>(values.data()), bytes, start + 8) == bytes);
    return values;
}

std::map<std::string, std::string> files_in(const std::filesystem::path& folder) {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        files[entry.path().filename()] = content_of(entry.path());
    return files;
}

/// With a frame at every fourth step, that at which it starts included.
void run_with_files(lbm::Simulation& simulation, const std::filesystem::path& folder, Index until,
                    bool is_resumed) {
    FlowSeries series(folder / "flow.pvd", simulation, is_resumed);
    FlowLog log(folder, simulation, is_resumed);
    simulation.on_record([&](const lbm::Record& record) { log.add(record); });
    for (series.add(simulation, {}); simulation.steps() < until; series.add(simulation, {}))
        simulation.advance(4);
    log.flush();
    simulation.on_record({});
}

} // namespace

TEST_CASE("slabs are small, and give a region's cells once each in row-major order") {
    const auto extents = GENERATE(lbm::Cell{3, 2, 1}, lbm::Cell{100, 90, 80},
                                  lbm::Cell{8000, 500, 2}, lbm::Cell{1, 700, 900});
    const lbm::Region region{{5, 6, 7}, {5 + extents[0], 6 + extents[1], 7 + extents[2]}};
    const auto rank = [&](const lbm::Cell& cell) {
        return lbm::Domain{3, extents}.index({cell[0] - 5, cell[1] - 6, cell[2] - 7});
    };
    Index done = 0;
    for (const auto& slab : slabs_of(region)) {
        CHECK(slab.size() * 12 <= 4 << 20);
        CHECK(rank(slab.begin) == done);
        done += slab.size();
        CHECK(rank({slab.end[0] - 1, slab.end[1] - 1, slab.end[2] - 1}) == done - 1);
    }
    CHECK(done == region.size());
}

TEST_CASE("a .vti file has the cells in their places, and vectors of three components") {
    const TemporaryFolder folder;
    const std::size_t dimensions = GENERATE(2, 3);
    const auto flow = sheared_flow(dimensions);
    const lbm::Simulation simulation(flow, {bare_host()});
    write_vti(folder / "f.vti", simulation,
              std::array{lbm::Field::velocity, lbm::Field::mean_velocity});
    const auto file = content_of(folder / "f.vti");
    CHECK_THAT(file, Contains(dimensions == 2 ? R"(WholeExtent="0 10 0 8 0 0" Origin="-1 2 0")"
                                              : R"(Extent="0 10 0 8 0 6" Origin="-1 2 -0.75")"));
    CHECK_THAT(file, Contains(R"(Spacing="0.25 0.25 0.25")") && Contains("<CellData"));
    CHECK_THAT(file, !Contains("pressure") && !Contains("mean_velocity"));
    const auto velocities = vti_array<float>(file, "velocity");
    const auto solid = vti_array<std::uint8_t>(file, "solid");
    REQUIRE(std::ssize(solid) == flow.domain.whole().size());
    REQUIRE(velocities.size() == 3 * solid.size());
    for (Index i = 0; i < std::ssize(solid); ++i) {
        const auto at = flow.domain.centre({i % 10, i / 10 % 8, i / 80});
        REQUIRE(solid[i] == (std::hypot(at[0], at[1] - 3, at[2]) < 0.45 ? 1 : 0));
        const auto expected = solid[i] == 0 ? flow.start.velocity(at) : lbm::Vector{};
        for (Index axis = 0; axis < 3; ++axis)
            REQUIRE(velocities[3 * i + axis] == Approx(expected[axis]).margin(1e-4));
    }
}

TEST_CASE("a field of several slabs is written whole, in its unit, or not at all") {
    const TemporaryFolder folder;
    auto flow = sheared_flow(2);
    flow.domain = {2, {600, 450, 1}, 0.005, {-1, 2, 0}};
    const lbm::Simulation simulation(flow, {bare_host()});
    write_field_npy(folder / "v.npy", simulation, lbm::Field::velocity, 4);
    const auto read = read_npy(folder / "v.npy", {bare_host()});
    REQUIRE(read.shape() == Shape{450, 600, 2});
    for (const Index row : {0, 435, 436, 449}) {
        const auto expected = flow.start.velocity(flow.domain.centre({7, row, 0}));
        for (const Index axis : {0, 1})
            CHECK(read.at<double>(row, 7, axis) == Approx(expected[axis] / 4).margin(1e-5));
    }

    std::stop_source source;
    const Control control{source.get_token(), [&](double done) {
                              if (done > 0) source.request_stop();
                          }};
    CHECK_THROWS_AS(write_vti(folder / "f.vti", simulation, {}, control), Cancelled);
    CHECK(files_in(folder / "").size() == 1);
}

TEST_CASE("the logs hold every bit of the records, under headings with units") {
    const TemporaryFolder folder;
    const std::size_t dimensions = GENERATE(2, 3);
    const lbm::Simulation simulation(sheared_flow(dimensions), {bare_host()});
    FlowLog log(folder / "new", simulation, false);
    log.add({6, 0.1 + 0.2, {{{1, 2, 3}, {4, 5, 6}, 7, -8e-20}}, {{{1.5, 2.5, 3.5}, 9}}});
    const auto files = files_in(folder / "new");
    CHECK(files.at("forces_ball.csv") ==
          (dimensions == 2
               ? "step,time (s),force_x (N/m),force_y (N/m),torque_z (N m/m),drag_coefficient,"
                 "lift_coefficient\n6,0.30000000000000004,1,2,6,7,-8e-20\n"
               : "step,time (s),force_x (N),force_y (N),force_z (N),torque_x (N m),torque_y (N m),"
                 "torque_z (N m),drag_coefficient,lift_coefficient\n"
                 "6,0.30000000000000004,1,2,3,4,5,6,7,-8e-20\n"));
    CHECK_THAT(files.at("probes.csv"),
               Contains("(s),wake.velocity_x (m/s),") &&
                   Contains(dimensions == 2 ? "4,1.5,2.5,9\n" : "4,1.5,2.5,3.5,9\n"));
    CHECK_THROWS_AS(log.add({8, 0.4}), InvalidArgument);
}

TEST_CASE("the names of bodies and probes stay text, and in the folder") {
    const TemporaryFolder folder;
    auto flow = sheared_flow(2);
    flow.bodies.resize(4, flow.bodies[0]);
    flow.bodies[0].name = "/../../a b";
    flow.bodies[1].name = "Flügel";
    flow.bodies[2].name = "flügel";
    flow.bodies[3].name = std::string(400, 'x');
    flow.watch.probes[0].name = "=1,\"2\"\n";
    const FlowLog log(folder / "out", lbm::Simulation(flow, {bare_host()}), false);
    CHECK(log.paths() == std::vector<std::filesystem::path>{
                             folder / "out/forces__.._.._a_b.csv", folder / "out/forces_Flügel.csv",
                             folder / "out/forces_flügel_2.csv",
                             folder / ("out/forces_" + std::string(100, 'x') + ".csv"),
                             folder / "out/probes.csv"});
    CHECK_THAT(content_of(log.paths().back()), Contains(R"x(,"'=1,""2""_.pressure (Pa)")x"));
}

TEST_CASE("a run that is killed and resumed leaves the files of one that never stopped") {
    const TemporaryFolder folder;
    const auto flow = sheared_flow(2);
    lbm::Simulation unbroken(flow, {bare_host()});
    run_with_files(unbroken, folder / "whole", 16, false);
    const auto expected = files_in(folder / "whole");
    CHECK(expected.size() == 8);
    CHECK_THAT(
        expected.at("flow.pvd"),
        Contains(message(R"(timestep="{}" part="0" file="flow_00000016.vti"/>)", unbroken.time())));
    CHECK(vti_array<double>(expected.at("flow_00000016.vti"), "TimeValue")[0] == unbroken.time());
    CHECK(std::ranges::count(expected.at("probes.csv"), '\n') > 8);

    lbm::Simulation killed(flow, {bare_host()});
    run_with_files(killed, folder / "cut", 8, false);
    write_checkpoint(folder / "c", killed.save());
    run_with_files(killed, folder / "cut", GENERATE(8, 12), true);
    // As a kill leaves them: within a line, and without the list's end.
    std::ofstream(folder / "cut/probes.csv", std::ios::app) << "14,0.0";
    const std::filesystem::path list = folder / "cut/flow.pvd";
    resize_file(list, file_size(list) - GENERATE(3, 40));

    lbm::Simulation resumed(flow, read_checkpoint(folder / "c", {bare_host()}), {bare_host()});
    run_with_files(resumed, folder / "cut", 16, true);
    CHECK((files_in(folder / "cut") == expected));

    folder.write("cut/probes.csv", "my,own\n1,2\n");
    CHECK_THAT(refusal([&] { FlowLog(folder / "cut", resumed, true); }),
               Contains("cannot continue") && Contains("probes.csv"));
    CHECK(content_of(folder / "cut/probes.csv") == "my,own\n1,2\n");
}
