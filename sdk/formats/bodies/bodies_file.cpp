#include "bodies/table.hpp"

namespace quern::formats {
namespace {

/// Calls `visit(name, field)` for the units' fields, so that saving and restoring share one list.
template <class Units, class Visit> void visit_units(Units& units, const Visit& visit) {
    visit("G", units.G);
    for (auto [name, unit] :
         {std::pair{"length", &units.length}, std::pair{"time", &units.time},
          std::pair{"mass", &units.mass}, std::pair{"velocity", &units.velocity}}) {
        visit(message("{}.name", name), unit->name);
        visit(message("{}.size", name), unit->size);
    }
}

template <class Kept, class Visit> void visit_table(Kept& table, const Visit& visit) {
    visit("has_header", table.has_header);
    visit("header_is_comment", table.header_is_comment);
    visit("has_elements", table.has_elements);
    visit("names_units", table.names_units);
    visit("text_columns", table.text_columns);
    visit("name_slot", table.name_slot);
    visit("id_slot", table.id_slot);
    visit("cells", table.cells);
    visit("bounds", table.bounds);
    visit("lines", table.lines);
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        auto& column = table.columns[i];
        visit(message("{}.heading", i), column.heading);
        visit(message("{}.kind", i), column.kind);
        visit(message("{}.slot", i), column.slot);
        visit(message("{}.scale", i), column.scale);
    }
}

template <class T> constexpr bool is_saved_as_integer = std::is_integral_v<T> || std::is_enum_v<T>;
using TableOffsets = std::vector<std::uint32_t>;

bool is_sound_table(const BodiesTable& table) {
    const auto fits = [&](const BodiesColumn& column) {
        const bool is_text = column.kind == BodiesColumn::Kind::text;
        return column.slot >= 0 && column.slot < (is_text ? table.text_columns : radius_slot + 1);
    };
    return table.text_columns >= 0 && table.text_columns <= std::ssize(table.columns) &&
           table.name_slot < table.text_columns && table.id_slot < table.text_columns &&
           table.bounds.size() == table.lines.size() * table.text_columns + 1 &&
           std::ranges::is_sorted(table.bounds) && table.bounds.back() == table.cells.size() &&
           std::ranges::all_of(table.columns, fits);
}

} // namespace

std::string BodiesFile::place(Index id) const {
    return table && table->has_row(id) ? message("{}:{}", source, table->lines[id])
                                       : message("{}, row {}", source, id + 1);
}

std::string BodiesFile::name(Index id) const {
    if (!table) return message("body {}", id);
    if (const auto cell = table->text(id, table->name_slot); !cell.empty())
        return std::string(cell);
    const auto cell = table->text(id, table->id_slot);
    return cell.empty() ? message("body {}", id) : message("body {}", cell);
}

void BodiesFile::save(SavedState& state) const {
    const auto put = [&]<class T>(const std::string& key, const T& field) {
        auto& item = state.items["table." + key];
        if constexpr (is_saved_as_integer<T>)
            item = static_cast<Index>(field);
        else if constexpr (std::is_same_v<T, TableOffsets>)
            item = std::string(reinterpret_cast<const char*>(field.data()), 4 * field.size());
        else
            item = field;
    };
    put("source", source);
    visit_units(units, put);
    put("columns", table ? table->columns.size() : 0);
    if (table) visit_table(*table, put);
}

BodiesFile BodiesFile::restored(const SavedState& state) {
    const auto get = [&]<class T>(const std::string& key, T& field) {
        if constexpr (is_saved_as_integer<T>) {
            field = static_cast<T>(state.get<Index>("table." + key));
        } else if constexpr (std::is_same_v<T, TableOffsets>) {
            const auto& bytes = state.get<std::string>("table." + key);
            field.resize(bytes.size() / 4);
            std::copy_n(bytes.data(), 4 * field.size(), reinterpret_cast<char*>(field.data()));
        } else {
            field = state.get<T>("table." + key);
        }
    };
    BodiesFile file;
    get("source", file.source);
    visit_units(file.units, get);
    std::size_t columns = 0;
    get("columns", columns);
    if (columns == 0) return file;
    const auto table = std::make_shared<BodiesTable>();
    table->columns.resize(std::min(columns, state.items.size()));
    visit_table(*table, get);
    if (!is_sound_table(*table))
        throw FileError("{} is damaged: its table of bodies makes no sense", state.source);
    file.table = table;
    return file;
}

} // namespace quern::formats
