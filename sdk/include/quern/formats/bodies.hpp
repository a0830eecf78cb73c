// Tables of bodies: mass, x, y, z, vx, vy, vz, and any other columns.
#pragma once

#include <quern/formats/table.hpp>
#include <quern/nbody.hpp>

namespace quern::formats {

/// Bodies, with the table that they came from.
struct BodiesFile {
    /// In f64, or in f32 from a .npy file of f32 or f16.
    nbody::Bodies bodies;
    std::string source;
    /// Empty for a .npy file, and for bodies that come from no file.
    std::optional<Table> table;
    /// Where the table has the seven quantities.
    std::array<std::size_t, 7> columns{0, 1, 2, 3, 4, 5, 6};

    /// Such as "bodies.csv:14", for the body with this index.
    std::string place(Index body) const;
};

/// Reads a table with a header; one without, of the seven columns, perhaps after an id; or an
/// n x 7 .npy file. Refuses negative masses and values that are not finite.
BodiesFile read_bodies(const std::filesystem::path& path, const ReadOptions& options = {});

/// Writes `file.bodies` in the format that the extension names. A table keeps the order, the header
/// and the other columns of `file.table`; a .npy file holds the n x 7 numbers.
void write_bodies(const std::filesystem::path& path, const BodiesFile& file,
                  const Control& control = {});

} // namespace quern::formats
