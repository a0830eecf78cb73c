#include "files.hpp"

using namespace quern;
using namespace quern::formats;
using namespace quern::testing;
using Catch::Contains;

TEST_CASE("bodies are written back as the table that they came from") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    for (const auto& [input, output] : std::vector<std::pair<std::string, std::string>>{
             {"VZ,vy,v_x,z,y,x (AU),Mass [kg],name,id\n7,6,5,4,3,2,1,\"Sun, the\",007\n", ""},
             {"-1 1 2 3 4 5 6 7\n", "-1,1,2,3,4,5,6,7\n"},
             {"1,2,3,4,5,6,7\n", ""},
             {"# x,y,z,vx,vy,vz,m\n2,3,4,5,6,7,1\n", ""},
             {"# a comment of seven words stands here\n1 2 3 4 5 6 7\n",
              "# a,comment,of,seven,words,stands,here\n1,2,3,4,5,6,7\n"},
             {"m;x;y;z;vx;vy;vz;r;note\n1,0;2;3;4;5;6;7;0,5;\n",
              "m,x,y,z,vx,vy,vz,r,note\n1,2,3,4,5,6,7,0.5,\n"},
         }) {
        CAPTURE(input);
        const auto file = read_bodies(folder.write("in", input), {host});
        CHECK(file.bodies.masses.to_vector<int>() == std::vector{1});
        CHECK(file.bodies.positions.to_vector<int>() == std::vector{2, 3, 4});
        CHECK(file.bodies.velocities.to_vector<int>() == std::vector{5, 6, 7});
        write_bodies(folder / "out.csv", file);
        CHECK(content_of(folder / "out.csv") == (output.empty() ? input : output));
    }
}

TEST_CASE("bodies that make no sense are refused with their line") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    const std::string header = "name,mass,x,y,z,vx,vy,vz\n";
    for (const auto& [input, expected] : std::vector<std::pair<std::string, std::string>>{
             {header + "a,-1,0,0,0,0,0,0\n", "b.csv:2: the mass is -1"},
             {header + "a,1,0,0,0,0,0,0\nb,1,0,NaN,0,0,0,0\n", "b.csv:3: y is nan"},
             {header + "a,,,,,,,\nb,1,0,0,0,0,0,0\n", "b.csv:2: column 'mass': it is empty"},
             {"mass,x,y,vx,vy\n1,0,0,0,0\n", "no column z, vz"},
             {"mass x y z vx vy\n1 0 0 0 0 0 0\n", "b.csv:2: the header above"},
             {"1 2 3\n", "but there are 3"},
         }) {
        const auto path = folder.write("b.csv", input);
        CHECK_THAT(refusal([&] { read_bodies(path, {host}); }), Contains(expected));
    }
}

TEST_CASE("a table that was saved in a state is written without the bodies that have gone") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    SavedState state;
    read_bodies(folder.write("in.csv",
                             "kind,name,radius,m,x,y,z,vx,vy,vz\n\nstar,A,0.5,1,0,0,0,0,0,0\n"
                             "rock,B,,2,0,0,0,0,0,0\nice,C,0.1,3,0,0,0,0,0,0\n"),
                {host})
        .save(state);
    auto file = BodiesFile::restored(state);
    CHECK(file.name(2) == "C");
    CHECK(file.name(3) == "body 3");
    CHECK_THAT(file.place(2), Catch::EndsWith("in.csv:5"));
    file.bodies = nbody::bodies_from(
        std::array<nbody::Body, 3>{{{3, {1, 2, 3}, {4, 5, 6}, 0.75}, {3}, {9}}}, host);
    file.ids = {0, 2, 3};
    write_bodies(folder / "out.csv", file);
    CHECK(content_of(folder / "out.csv") ==
          "kind,name,radius,m,x,y,z,vx,vy,vz\nstar,A,0.75,3,1,2,3,4,5,6\n"
          "ice,C,0,3,0,0,0,0,0,0\n,,0,9,0,0,0,0,0,0\n");
    state.items["table.cells"] = std::string("short");
    CHECK_THAT(refusal([&] { BodiesFile::restored(state); }), Contains("damaged"));
}

TEST_CASE("the numbers of many bodies read back exactly") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    const auto dtype = GENERATE(f32, f64);
    const BodiesFile file{nbody::plummer(17000, 5, host).copy_to(host, dtype)};
    for (const auto* name : {"out.csv", "out.npy", "out.npz"}) {
        write_bodies(folder / name, file);
        const auto read = read_bodies(folder / name, {host}).bodies.copy_to(host, dtype);
        CHECK((read.positions.to_vector<double>() == file.bodies.positions.to_vector<double>()));
        CHECK((read.velocities.to_vector<double>() == file.bodies.velocities.to_vector<double>()));
    }
}
