#include "draft.hpp"
#include "text.hpp"

#include <quern/formats/geometry.hpp>

#include <cmath>

namespace quern::formats::cases {
namespace {

void allow_for_body(const Entry& table, std::string_view own, std::string_view what) {
    table.allow_only(
        message("{} scale position rotation angle_of_attack role reference_area velocity spin",
                own),
        what);
}

std::optional<double> length_in(Draft& draft, const Entry& table, std::string_view key) {
    return draft.number(table, key, Measure::length, Bound::positive);
}

double diameter_of(Draft& draft, const Entry& table) {
    if (const auto radius = length_in(draft, table, "radius")) return 2 * *radius;
    return draft.number(table.need("diameter", "0.1"), Measure::length, Bound::positive);
}

lbm::Form shape_of(Draft& draft, const Entry& table) {
    constexpr std::array<std::string_view, 3> shapes{"box", "sphere", "cylinder"};
    const auto shape =
        shapes[table.need("shape", "\"sphere\", or file = \"part.stl\"").index_in(shapes)];
    if (shape == "box") {
        allow_for_body(table, "shape size", "a box");
        return lbm::Box{draft.vector(table.need("size", "[0.2, 0.1]"), Measure::length,
                                     lbm::endless, Bound::positive)};
    }
    if (shape == "sphere") {
        allow_for_body(table, "shape diameter radius", "a sphere");
        return lbm::Sphere{diameter_of(draft, table)};
    }
    allow_for_body(table, "shape diameter radius length axis", "a cylinder");
    const auto* axis = table.find("axis");
    return lbm::Cylinder{diameter_of(draft, table),
                         length_in(draft, table, "length").value_or(lbm::endless),
                         axis ? axis->index_in(axis_names) : 2};
}

std::filesystem::path path_of(const Draft& draft, const Entry& file) {
    auto name = file.word();
    if (name.empty() || name.find('\0') != std::string::npos)
        file.refuse("must name a file, and cannot be {}", file.shown());
    std::error_code ignored;
    // What is typed on a command line is found from where it was typed too.
    const auto found = [&] {
        const bool is_here = file.origin.is_override && std::filesystem::exists(name, ignored);
        return is_here ? std::filesystem::path(name) : draft.folder / name;
    };
    if (!exists(found(), ignored)) std::ranges::replace(name, '\\', '/');
    if (name.find(":/") == 1 && !exists(found(), ignored))
        file.refuse("names the Windows drive {}. Give its path from the case file's folder",
                    name.substr(0, 2));
    return found();
}

/// Its errors get the line that names the file.
template <class Reader> auto read_named(const Entry& file, const Reader& reader) try {
    return reader();
} catch (const FileError& error) {
    throw FileError("{}: {}: {}", file.origin.text(), file.path, error.what());
}

void read_form(Draft& draft, const Entry& table, const Entry& file, lbm::Body& body) {
    const auto path = path_of(draft, file);
    const auto extension = lower_case(path.extension().string());
    const double depth = length_in(draft, table, "depth").value_or(lbm::endless);
    if (extension == ".stl") {
        allow_for_body(table, "file units", "a mesh");
        if (const auto* units = table.find("units")) body.scale = length_unit(*units);
        body.form = read_named(file, [&] { return read_stl(path, draft.control); });
    } else if (has_word(".dat .txt .csv", extension)) {
        allow_for_body(table, "file chord depth", "an aerofoil");
        body.scale = draft.number(table.need("chord", "0.2"), Measure::length, Bound::positive);
        auto outline = read_named(file, [&] { return read_aerofoil(path); });
        outline.depth = depth / body.scale;
        body.form = std::move(outline);
    } else if (has_word(".png .jpg .jpeg .tif .tiff .pbm .pgm .ppm .pnm .fits .npy", extension)) {
        allow_for_body(table, "file width depth invert", "a picture");
        const auto* invert = table.find("invert");
        const bool is_inverted = invert && invert->flag();
        auto mask = read_named(file, [&] { return read_mask(path, is_inverted); });
        mask.pixel = length_in(draft, table, "width").value_or(draft.constant("Lx")) /
                     static_cast<double>(mask.columns);
        mask.depth = depth;
        body.form = std::move(mask);
    } else {
        file.refuse("{} is of no known kind. A body is a mesh (.stl), an aerofoil (.dat) or a "
                    "picture (.png, .jpg, .tif, .pgm)",
                    file.shown());
    }
}

/// One number is about z.
Vector about_axes(Draft& draft, const Entry& entry, Measure measure) {
    if (!entry.is(Entry::Kind::list)) return {0, 0, draft.number(entry, measure)};
    if (entry.parts.size() != 3)
        entry.refuse("must be one number, about z, or [x, y, z], not {}", entry.shown());
    return draft.vector(entry, measure);
}

Vector usual_position(const Draft& draft, const lbm::Body& body) {
    if (std::holds_alternative<lbm::Mesh>(body.form)) return {};
    if (std::holds_alternative<lbm::Mask>(body.form)) return {draft.corner[0], draft.corner[1], 0};
    const auto middle = draft.middle();
    const bool is_aerofoil = std::holds_alternative<lbm::Outline>(body.form);
    return {middle[0] - (is_aerofoil ? body.scale / 2 : 0), middle[1], 0};
}

lbm::Body body_of(Draft& draft, const Entry& table) {
    lbm::Body body{.name = table.key};
    if (const auto* file = table.find("file"))
        read_form(draft, table, *file, body);
    else
        body.form = shape_of(draft, table);
    body.scale *= draft.number(table, "scale", Measure::none, Bound::positive).value_or(1);
    if (const auto* rotation = table.find("rotation"))
        body.rotation = about_axes(draft, *rotation, Measure::angle);
    if (const auto angle = draft.number(table, "angle_of_attack", Measure::angle))
        body.rotation[2] = -*angle;
    const auto* position = table.find("position");
    body.position =
        position ? draft.vector(*position, Measure::length) : usual_position(draft, body);
    constexpr std::array<std::string_view, 2> roles{"obstacle", "duct"};
    if (const auto* role = table.find("role")) body.is_duct = role->index_in(roles) == 1;
    return body;
}

bool has_own_z(const Draft& draft, const Entry& table, const lbm::Body& body) {
    if (const auto* position = table.find("position")) return position->parts.size() == 3;
    return draft.is_written_in_3d && std::holds_alternative<lbm::Mesh>(body.form);
}

double middle_z(const lbm::Body& body) {
    if (!std::holds_alternative<lbm::Mesh>(body.form)) return body.position[2];
    const auto [least, most] = extent_of(body, {0, 0, 1});
    return (least + most) / 2;
}

/// Two dimensions cut the bodies at z = 0, so they are moved until the chosen plane lies there.
void place_in_depth(Draft& draft, const std::vector<Entry>& tables) {
    auto& bodies = draft.flow().bodies;
    const std::size_t first =
        std::ranges::find(bodies, false, &lbm::Body::is_duct) - bodies.begin();
    const bool cuts_body = draft.dimensions() == 2 && first < bodies.size() &&
                           has_own_z(draft, tables[first], bodies[first]);
    if (cuts_body) draft.cut = middle_z(bodies[first]);
    if (draft.dimensions() == 2 && draft.is_written_in_3d)
        draft.note(message("the case has three dimensions, and is cut at z = {} m, through {}",
                           rounded(draft.cut), cuts_body ? bodies[first].name : "its middle"));
    const double plane = draft.dimensions() == 2 ? 0 : draft.middle()[2];
    for (std::size_t i = 0; i < bodies.size(); ++i)
        bodies[i].position[2] -=
            has_own_z(draft, tables[i], bodies[i]) ? draft.cut : middle_z(bodies[i]) - plane;
}

/// Most meshes are in millimetres, and none says so.
void doubt_units(Draft& draft, const Entry& table, const lbm::Body& body) {
    if (!std::holds_alternative<lbm::Mesh>(body.form) || table.find("units") || table.find("scale"))
        return;
    const auto [least, most] = extent_of(body, {0, 1, 0});
    if (most - least > 10 * draft.constant("Ly"))
        draft.note(
            message("{} is read in metres, and is {} m high in a domain of {} m. If its file "
                    "is in millimetres, add units = \"mm\"",
                    table.path, rounded(most - least), rounded(draft.constant("Ly"))));
}

/// An aerofoil's coefficients go by its chord, whatever its angle.
std::optional<double> wing_area(Draft& draft, const lbm::Body& body) {
    const auto* outline = std::get_if<lbm::Outline>(&body.form);
    if (!outline || body.is_duct) return std::nullopt;
    if (draft.dimensions() == 2) return body.scale;
    return body.scale * std::min(outline->depth * body.scale, draft.constant("Lz"));
}

/// Its number has the unit of the case as written: a length in two dimensions.
std::optional<double> reference_area_of(Draft& draft, const Entry& table) {
    const auto area =
        draft.number(table, "reference_area",
                     draft.is_written_in_3d ? Measure::area : Measure::length, Bound::positive);
    if (!area || draft.is_written_in_3d == (draft.dimensions() == 3)) return area;
    draft.note(message("{}.reference_area is for another number of dimensions, so it is left out",
                       table.path));
    return std::nullopt;
}

} // namespace

void read_bodies(Draft& draft) {
    const auto& tables = draft.table("body").parts;
    if (tables.size() > lbm::most_bodies)
        tables[lbm::most_bodies].refuse("is one too many: at most {} bodies are possible",
                                        lbm::most_bodies);
    for (const auto& table : tables)
        doubt_units(draft, table, draft.flow().bodies.emplace_back(body_of(draft, table)));
    place_in_depth(draft, tables);
    draft.has_bodies = true;
}

void read_body_motions(Draft& draft) {
    auto* body = draft.flow().bodies.data();
    for (const auto& table : draft.table("body").parts) {
        body->reference_area = reference_area_of(draft, table);
        if (!body->reference_area) body->reference_area = wing_area(draft, *body);
        if (const auto* velocity = table.find("velocity"))
            body->velocity = draft.flow_vector(*velocity, Measure::speed);
        if (const auto* spin = table.find("spin"))
            body->spin = about_axes(draft, *spin, Measure::spin);
        if (draft.dimensions() == 2 && (body->spin[0] != 0 || body->spin[1] != 0)) {
            body->spin = {0, 0, body->spin[2]};
            draft.note(message("{} spins only about z in two dimensions", table.path));
        }
        ++body;
    }
}

} // namespace quern::formats::cases
