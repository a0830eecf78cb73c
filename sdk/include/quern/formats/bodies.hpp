// Tables of bodies: their masses, their positions and velocities or orbital elements, and any other
// columns.
#pragma once

#include <quern/formats/read_options.hpp>
#include <quern/nbody.hpp>
#include <quern/nbody/units.hpp>
#include <quern/saved_state.hpp>

#include <filesystem>

namespace quern::formats {

/// What is kept of a table to write it again: its header, and the text of its other columns.
struct BodiesTable;

/// Bodies, with the table that they came from. A body's id is its row there, counted from 0.
struct BodiesFile {
    /// In `units`. In f64, or in f32 from a .npy file of f32 or f16. It has radii if the table
    /// does.
    nbody::Bodies bodies;
    std::string source;
    /// The units that were asked for, else those that the header names, else N-body units.
    nbody::Units units{};
    /// Of each of `bodies`, as `Simulation::ids` gives them. None stands for 0, 1, 2 ...
    std::vector<Index> ids{};
    /// Null for a .npy file, and for bodies that come from no file.
    std::shared_ptr<const BodiesTable> table{};

    /// Such as "bodies.csv:14".
    std::string place(Index id) const;
    /// Its cell in the column `name`; failing that "body 14", by the column `id` or else its own.
    std::string name(Index id) const;

    /// Adds all but `bodies` and `ids` to the state, as items that begin with "table.".
    void save(SavedState& state) const;
    /// What `save` kept, so that a resumed run needs no input file. It has no bodies yet.
    static BodiesFile restored(const SavedState& state);
};

/// Reads a table of positions and velocities or of orbital elements; one with no header, of the
/// seven columns, perhaps after an id; or a .npy file of the same. Refuses negative masses and
/// values that are not finite.
///
/// Columns whose headings name a unit are converted to `units`. Without `units`, such headings
/// choose them, so take G from the result. To give G alone, pass `nbody::Units{G}`.
BodiesFile read_bodies(const std::filesystem::path& path, const ReadOptions& options = {},
                       const std::optional<nbody::Units>& units = {});

/// Writes the positions and velocities of `file.bodies`, which may be on any device, in the format
/// that the extension names. A table keeps the order, the header, the units and the other columns
/// of `file.table`, without the rows whose ids are gone. A .npy file holds the n x 7 numbers.
void write_bodies(const std::filesystem::path& path, const BodiesFile& file,
                  const Control& control = {});

/// The same with a, e, inc, Omega, omega and M, in degrees, in place of positions and velocities.
/// The orbits are about the heaviest body, whose own elements are NaN.
void write_elements(const std::filesystem::path& path, const BodiesFile& file,
                    const Control& control = {});

} // namespace quern::formats
