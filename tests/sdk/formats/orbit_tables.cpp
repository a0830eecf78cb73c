#include "files.hpp"

#include <numbers>

using namespace quern;
using namespace quern::formats;
using namespace quern::testing;
using Catch::Contains;

namespace {

/// The position and the velocity of the second body, as the first sees them.
std::vector<double> relative_motion(const BodiesFile& file) {
    const auto bodies = nbody::list_of(file.bodies);
    std::vector<double> motion(6);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        motion[axis] = bodies[1].position[axis] - bodies[0].position[axis];
        motion[3 + axis] = bodies[1].velocity[axis] - bodies[0].velocity[axis];
    }
    return motion;
}

auto is_near(const std::vector<double>& expected, double margin = 1e-13) {
    return Catch::Approx(expected).epsilon(0).margin(margin);
}

} // namespace

TEST_CASE("orbital elements are read in their usual spellings") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    // At the pericentre of a polar orbit with a = 1 and e = 0.6, whose node is on the y axis.
    for (const auto* table : {
             "m,a,e,inc,Omega,omega,M\n0.75,,,,,,\n0.25,1,0.6,90,90,0,0\n",
             "M,omega,Omega,i,e,a,m\n0,0,0,0,0,0,0.75\n360,0,90,90,0.6,1,0.25\n",
             "name mass q ecc I node\nSun 0.75 - - - -\nb 0.25 0.4 0.6 90 90\n",
             "Mass;Period;Eccentricity;Inclination "
             "(deg);Ω;ω;ν\n0,75;;;;;;\n0,25;6,283185307179586;0,6;90;90;0;0\n",
             "mass,a,e,i_rad,om,w,ma\n0.75,nan,nan,nan,nan,nan,nan\n0.25,1,0.6,1.5707963267948966,"
             "1.5707963267948966,0,0\n",
             "# mass a e I L long.peri. long.node.\n0.75 0 0 0 0 0 0\n0.25 1 0.6 90 90 90 90\n",
             "MASS,A,E,IN,OM,W,TA\n0.75,,,,,,\n0.25,1,0.6,90,90,0,0\n",
         }) {
        CAPTURE(table);
        const auto file = read_bodies(folder.write("in", table), {host});
        CHECK_THAT(relative_motion(file), is_near({0, 0.4, 0, 0, 0, 2}));
        CHECK(file.bodies.positions.at<double>(0, 1) == Approx(-0.1));
    }
    const auto motion = [&](const std::string& angle, const std::string& value) {
        return relative_motion(
            read_bodies(folder.write("in", "m,a,e," + angle + "\n1,,,\n0,1,0.6," + value), {host}));
    };
    CHECK_THAT(motion("f", "90"), is_near({0, 0.64, 0, -1.25, 0.75, 0}));
    CHECK_THAT(motion("omega", "90"), is_near({0, 0.4, 0, -2, 0, 0}));
    CHECK_THAT(motion("E", "90"), is_near({-0.6, 0.8, 0, -1, 0, 0}));
    CHECK_THAT(motion("M [rad]", to_text(std::numbers::pi / 2 - 0.6)),
               is_near({-0.6, 0.8, 0, -1, 0, 0}));
}

TEST_CASE("elements that make no sense are refused with their place") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    for (const auto& [input, expected] : std::vector<std::pair<std::string, std::string>>{
             {"m,a,e\n1,1,0\n0,2,0\n", "no central body"},
             {"m,a,e\n1,0,0\n0,2,0\n0,,0.1\n", "b.csv:4: this body has no a"},
             {"m,a,e\n1,0,0\n0,2,1.5\n", "b.csv:3: "},
             {"m,a,e\n1,0,0\n0,two,0\n", "b.csv:3: column 'a'"},
             {"a,e,M\n0,0,1\n1,0,0\n", "no column mass (M is the mean anomaly)"},
             {"m,a,OMEGA\n1,0,0\n0,1,5\n", "Name it node or peri"},
             {"m,a,omega,omega\n1,0,0,0\n0,1,5,6\n", "the same quantity"},
             {"m,a,i [grad]\n1,0,0\n0,1,5\n", "deg or rad"},
         }) {
        const auto path = folder.write("b.csv", input);
        CHECK_THAT(refusal([&] { read_bodies(path, {host}); }), Contains(expected));
    }
}

TEST_CASE("bodies written as elements, or from them, read back as the same bodies") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    const auto file = read_bodies(
        folder.write(
            "in",
            "name,M,x,y,z,vx,vy,vz,e\nA,1,0,0,0,0,0,0,old\nb,0.01,1,0.2,0.3,-0.4,0.9,0.1,old\n"),
        {host});
    write_elements(folder / "elements.txt", file);
    CHECK_THAT(content_of(folder / "elements.txt"),
               Catch::StartsWith("name mass a e inc Omega omega M\nA 1 nan "));
    const auto again = read_bodies(folder / "elements.txt", {host});
    CHECK_THAT(relative_motion(again), is_near(relative_motion(file)));
    write_bodies(folder / "out.csv", again);
    CHECK_THAT(content_of(folder / "out.csv"), Catch::StartsWith("name,mass,x,y,z,vx,vy,vz\nA,1,"));
    CHECK(relative_motion(read_bodies(folder / "out.csv", {host})) == relative_motion(again));
}

TEST_CASE("the units in a header choose the system, or are converted to the one that is given") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    const std::string table =
        "mass (M_sun),x [AU],y_au,z/au,vx [km/s],vy_km_s,vz (km s-1),radius [km]\n"
        "1,0,0,0,0,0,0,695700\n3e-06,1,0,0,0,29.78,0,6378.1\n";
    const auto path = folder.write("in", table);
    CHECK(read_bodies(path, {host}).units.name() == "au-km/s-Msun");
    CHECK(read_bodies(path, {host}).units.G == Approx(887.128));
    const auto file = read_bodies(path, {host}, nbody::units_named("si"));
    CHECK_THAT(relative_motion(file), is_near({149597870700, 0, 0, 0, 29780, 0}, 1e-9));
    CHECK(file.bodies.masses.at<double>(0) == Approx(1.98841e30));
    CHECK(file.bodies.radii.at<double>(0) == 6.957e8);
    write_bodies(folder / "out.csv", file);
    CHECK_THAT(content_of(folder / "out.csv"), Catch::EndsWith(table.substr(table.find('\n'))));

    std::string warning;
    read_bodies(path, {host, {}, {}, [&](const std::string& text) { warning = text; }},
                nbody::Units{2});
    CHECK_THAT(warning, Contains("lengths in au and velocities in km/s"));

    const auto year =
        read_bodies(folder.write("in", "mass [Msun],P [d]\n1,\n0,365.256898\n"), {host});
    CHECK(relative_motion(year)[0] == Approx(1).epsilon(1e-8));
    const auto cluster = read_bodies(folder.write("in", "1 0 0 0 0 0 0\n1 1 0 0 1 0 0\n"), {host},
                                     nbody::units_named("pc-myr-msun-km/s"));
    CHECK(relative_motion(cluster)[3] == Approx(1.02271));
    write_bodies(folder / "out.npy", cluster);
    CHECK(read_npy(folder / "out.npy", {host}).at<double>(1, 4) == 1);
}
