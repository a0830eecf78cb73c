#pragma once

#include <quern/formats/bodies.hpp>

namespace quern::formats {

/// A body's numbers: its mass, six for its motion, and its radius.
using BodyNumbers = std::array<double, 8>;
inline constexpr Index mass_slot = 0;
inline constexpr Index radius_slot = 7;
inline constexpr std::array<std::string_view, 8> cartesian_names{"mass", "x",  "y",  "z",
                                                                 "vx",   "vy", "vz", "radius"};
inline constexpr std::array<std::string_view, 8> element_names{"mass",  "a",     "e", "inc",
                                                               "Omega", "omega", "M", "radius"};

struct BodiesColumn {
    enum class Kind : std::uint8_t { number, text, id };

    std::string heading;
    Kind kind = Kind::number;
    /// Its place among a body's numbers, or among the columns of text.
    Index slot = 0;
    /// What its numbers are multiplied by, to be in the units of the simulation.
    double scale = 1;

    bool is_motion() const {
        return kind == Kind::number && slot != mass_slot && slot != radius_slot;
    }
};

struct BodiesTable {
    /// Orbital elements all have the slot 1, since they are never written as they came.
    std::vector<BodiesColumn> columns;
    bool has_header = false;
    bool header_is_comment = false;
    bool has_elements = false;
    /// Whether any heading names a unit. New headings then do so too.
    bool names_units = false;

    Index text_columns = 0;
    /// Among the columns of text, or -1.
    Index name_slot = -1;
    Index id_slot = -1;
    std::string cells;
    /// Where each cell of text begins in `cells`, and where the last one ends.
    std::vector<std::uint32_t> bounds{0};
    std::vector<std::uint32_t> lines;

    bool has_row(Index id) const { return id >= 0 && id < std::ssize(lines); }
    /// Empty for a body that was added later.
    std::string_view text(Index id, Index slot) const {
        if (slot < 0 || !has_row(id)) return {};
        const auto* bound = &bounds[id * text_columns + slot];
        return {cells.data() + bound[0], bound[1] - bound[0]};
    }
};

} // namespace quern::formats
