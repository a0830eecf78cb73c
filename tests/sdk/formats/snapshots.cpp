#include "files.hpp"

#include <quern/formats/snapshots.hpp>

using namespace quern;
using namespace quern::formats;
using namespace quern::testing;
using Catch::Contains;

namespace {

/// Two of three bodies are left, and the first one's x is the time.
BodiesFile survivors_at(double time, const TemporaryFolder& folder, const Device& host) {
    auto file = read_bodies(folder.write("in.csv", "name,m,x,y,z,vx,vy,vz\n=Sun,1,0,0,0,0,0,0\n"
                                                   "b,1,0,0,0,0,0,0\n\"c, d\",1,0,0,0,0,0,0\n"),
                            {host});
    file.bodies = nbody::bodies_from(
        std::array<nbody::Body, 2>{{{2, {time, 0, 0}}, {1, {1, 2, 3}, {4, 5, 6}}}}, host);
    file.ids = {0, 2};
    return file;
}

std::map<std::string, std::string> files_in(const std::filesystem::path& folder) {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        files[entry.path().filename()] = content_of(entry.path());
    return files;
}

} // namespace

TEST_CASE("snapshots are numbered files with a list of their times, or one long table") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    const auto out = folder / "new/out";
    for (const auto* name : {"s.csv", "s.npy", "a&b.pvd", "s.vtk", "long.csv", "long.npy"}) {
        SnapshotWriter writer(out / name, {.in_one_file = name[0] == 'l'});
        for (const double time : {0.0, 0.5, 0.5})
            writer.write(time, survivors_at(time, folder, host));
        CHECK(writer.count() == 2);
        CHECK_FALSE(writer.leftover());
    }
    CHECK(content_of(out / "s_000001.csv") ==
          "id,name,mass,x,y,z,vx,vy,vz\n0,'=Sun,2,0.5,0,0,0,0,0\n"
          "2,\"c, d\",1,1,2,3,4,5,6\n");
    CHECK(content_of(out / "s_index.csv") ==
          "number,time,bodies,file\n0,0,2,s_000000.npy\n1,0.5,2,s_000001.npy\n");
    CHECK(read_bodies(out / "s_000001.npy", {host}).bodies.positions.to_vector<double>() ==
          std::vector<double>{0.5, 0, 0, 1, 2, 3});
    CHECK_THAT(
        content_of(out / "a&b.pvd"),
        Catch::EndsWith(
            "\"0.5\" part=\"0\" file=\"a&#38;b_000001.vtp\"/>\n</Collection>\n</VTKFile>\n"));
    CHECK_THAT(content_of(out / "s.vtk.series"),
               Catch::EndsWith("0},\n{\"name\": \"s_000001.vtk\", \"time\": 0.5}\n]}\n"));
    CHECK(read_table(out / "long.csv").header().front() == "time");
    CHECK(read_table(out / "long.csv").rows() == 4);
    CHECK(read_npy(out / "long.npy", {host})[3].to_vector<double>() ==
          std::vector<double>{0.5, 2, 1, 1, 2, 3, 4, 5, 6});
    CHECK(SnapshotWriter(out / "s.csv").leftover() == out / "s_000000.csv");
    CHECK_THAT(refusal([&] { SnapshotWriter(out / "s.vtp", {.in_one_file = true}); }),
               Contains(".dat or .npy"));
}

TEST_CASE("each array of a VTK snapshot lies at its offset") {
    const TemporaryFolder folder;
    SnapshotWriter(folder / "s.vtu").write(0.5, survivors_at(0.5, folder, bare_host()));
    const auto bytes = content_of(folder / "s_000000.vtu");
    const auto array = [&]<class T>(const std::string& name, T) {
        const auto offset =
            std::stoul(bytes.substr(bytes.find("offset=", bytes.find("Name=\"" + name)) + 8));
        const char* start = &bytes[bytes.find("\n_") + 2 + offset];
        std::vector<T> values(load_as<std::size_t>(start, u64) / sizeof(T));
        std::memcpy(values.data(), start + 8, values.size() * sizeof(T));
        return values;
    };
    CHECK(array("TimeValue", 0.0) == std::vector{0.5});
    CHECK(array("id", Index{}) == std::vector<Index>{0, 2});
    CHECK(array("velocity", 0.0) == std::vector<double>{0, 0, 0, 4, 5, 6});
    CHECK(array("position", 0.0) == std::vector<double>{0.5, 0, 0, 1, 2, 3});
    CHECK(array("types", char{}) == std::vector<char>{1, 1});
}

TEST_CASE(
    "a run that is killed after its checkpoint, and resumed, leaves the files of a whole one") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    const std::string name = GENERATE("s.csv", "s.vtp", "s.vtk", "long.tsv", "long.npy");
    CAPTURE(name);
    const auto run = [&](const std::string& out, int first, int last, const SavedState* resumed) {
        SnapshotWriter writer(folder / out / name, {.in_one_file = name[0] == 'l'}, resumed);
        InvariantLog log(folder / out / (name.ends_with("npy") ? "log.npy" : "log.csv"), resumed);
        SavedState checkpoint;
        for (int step = first; step <= last; ++step) {
            writer.write(step, survivors_at(step, folder, host));
            log.write(step, step, {{1, -2}}, 1e-9);
            if (step != 1) continue;
            writer.save(checkpoint);
            log.save(checkpoint);
        }
        return checkpoint;
    };
    run("whole", 0, 3, nullptr);
    const auto checkpoint = run("parts", 0, 2, nullptr);
    run("parts", 1, 3, &checkpoint);
    CHECK(files_in(folder / "parts") == files_in(folder / "whole"));

    run("parts", 5, 8, nullptr);
    CHECK_THAT(refusal([&] { run("parts", 1, 3, &checkpoint); }), Contains("cannot continue"));
    CHECK_NOTHROW(run("elsewhere", 1, 2, &checkpoint));
}

TEST_CASE("a log keeps only whole rows when the disk is full") {
    const TemporaryFolder folder;
    InvariantLog log(folder / "log.csv");
    log.write(0.25, 100000, {{1, -3}, 7, {1, 2, 3}, {4, 5, 6}}, 1e-9);
    const std::string rows =
        "time,step,kinetic,potential,total,energy_error,px,py,pz,lx,ly,lz,energy_removed\n"
        "0.25,100000,1,-3,-2,1e-09,1,2,3,4,5,6,7\n";
    CHECK_THAT(refusal_beyond(rows.size() + 5, [&] { log.write(1, 2, {}, 0); }),
               Contains("cannot write"));
    CHECK(content_of(folder / "log.csv") == rows);
    log.write(1, 2, {}, 0);
    CHECK(content_of(folder / "log.csv") == rows + "1,2,0,0,0,0,0,0,0,0,0,0,0\n");
}
