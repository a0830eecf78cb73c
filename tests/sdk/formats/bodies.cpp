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
