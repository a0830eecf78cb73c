#include "bodies/vtk.hpp"
#include "bodies/rows.hpp"
#include "byte_source.hpp"
#include "extension.hpp"
#include "vtk_xml.hpp"

#include <bit>

namespace quern::formats {
namespace {

/// The arrays of the bodies. Legacy files are big-endian, and their integers have 32 bits.
class VtkBodies {
public:
    VtkBodies(const BodiesFile& file, const Control& control, bool is_legacy)
        : file_(file), control_{control.stop}, is_legacy_(is_legacy) {}

    Index count() const { return file_.bodies.count(); }
    VtkArray positions() const { return reals("position", 1, 3); }

    std::vector<VtkArray> point_data() const {
        std::vector arrays{
            integers("id", 1, [this](Index i) { return file_.ids.empty() ? i : file_.ids.at(i); }),
            reals("mass", mass_slot, 1), reals("velocity", 4, 3, file_.units.velocity_scale())};
        if (file_.bodies.radii.is_defined()) arrays.push_back(reals("radius", radius_slot, 1));
        return arrays;
    }

    VtkArray integers(const std::string& name, Index components,
                      const std::function<Index(Index)>& value) const {
        return {name, is_legacy_ ? i32 : i64, count(), components, [=, this](OutputFile& out) {
                    for (Index i = 0; i < count() * components; ++i)
                        is_legacy_ ? put(out, static_cast<std::int32_t>(value(i)))
                                   : put(out, value(i));
                }};
    }

    template <class T> void put(OutputFile& out, T value) const {
        auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
        if (is_legacy_ && std::endian::native == std::endian::little) std::ranges::reverse(bytes);
        out.write(bytes_of(bytes));
    }

private:
    VtkArray reals(const std::string& name, Index first, Index components, double scale = 1) const {
        const auto dtype = file_.bodies.masses.dtype();
        return {name, dtype, count(), components, [=, this](OutputFile& out) {
                    for_each_body(file_, false, control_, [&](Index, const BodyNumbers& numbers) {
                        for (const double value : std::span(numbers).subspan(first, components))
                            dtype == f32 ? put(out, static_cast<float>(value / scale))
                                         : put(out, value / scale);
                    });
                }};
    }

    const BodiesFile& file_;
    Control control_;
    bool is_legacy_;
};

/// Each point is a cell too, or ParaView would show nothing.
void write_xml_bodies(const std::filesystem::path& path, double time, const VtkBodies& bodies) {
    const bool is_grid = has_extension(path, ".vtu");
    const Index count = bodies.count();
    VtkXml xml(is_grid ? "UnstructuredGrid" : "PolyData");
    xml.add_time(time);
    xml.open("Piece", message(R"(NumberOfPoints="{}" NumberOf{}="{}")", count,
                              is_grid ? "Cells" : "Verts", count));
    xml.add("PointData", bodies.point_data(), R"(Scalars="mass" Vectors="velocity")");
    xml.add("Points", {bodies.positions()});
    std::vector cells{bodies.integers("connectivity", 1, [](Index i) { return i; }),
                      bodies.integers("offsets", 1, [](Index i) { return i + 1; })};
    constexpr char vertex = 1;
    if (is_grid)
        cells.push_back({"types", u8, count, 1,
                         [&](OutputFile& out) { out.write(std::string(count, vertex)); }});
    xml.add(is_grid ? "Cells" : "Verts", std::move(cells));
    xml.write(path);
}

void write_legacy_bodies(const std::filesystem::path& path, double time, const VtkBodies& bodies) {
    const Index count = bodies.count();
    if (2 * count > std::numeric_limits<std::int32_t>::max())
        throw FileError("cannot write {}: {} bodies are too many for a legacy file. Use .vtp", path,
                        count);
    OutputFile out(path);
    const auto section = [&](std::string_view title, const VtkArray& array) {
        out.write(message(title, array.dtype == i32   ? "int"
                                 : array.dtype == f32 ? "float"
                                                      : "double") +
                  '\n');
        array.write(out);
        out.write("\n");
    };
    // More programs read a grid in this form than polygons.
    out.write(message("# vtk DataFile Version 3.0\nquern nbody at the time {}\nBINARY\n"
                      "DATASET UNSTRUCTURED_GRID\n",
                      time));
    section(message("POINTS {} ", count) + "{}", bodies.positions());
    section(message("CELLS {} {}", count, 2 * count),
            bodies.integers("", 2, [](Index i) { return i % 2 == 0 ? 1 : i / 2; }));
    section(message("CELL_TYPES {}", count), bodies.integers("", 1, [](Index) { return 1; }));
    const auto arrays = bodies.point_data();
    out.write(message("POINT_DATA {}\nFIELD bodies {}\n", count, arrays.size()));
    for (const auto& array : arrays)
        section(message("{} {} {} ", array.name, array.components, count) + "{}", array);
    out.commit();
}

} // namespace

void write_vtk_bodies(const std::filesystem::path& path, double time, const BodiesFile& file,
                      const Control& control) {
    const bool is_legacy = has_extension(path, ".vtk");
    (is_legacy ? write_legacy_bodies : write_xml_bodies)(path, time, {file, control, is_legacy});
}

} // namespace quern::formats
