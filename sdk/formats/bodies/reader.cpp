#include "array_input.hpp"
#include "bodies/headings.hpp"
#include "readers.hpp"
#include "row_progress.hpp"
#include "text.hpp"

#include <quern/runtime.hpp>

namespace quern::formats {
namespace {

/// `numbers` is row-major, of f64, and has the first 7 or all 8 of BodyNumbers for each body.
void require_physical(const Tensor& numbers, const BodiesFile& file) {
    const auto* values = numbers.data<const double>();
    const Index width = numbers.shape()[1];
    for (Index i = 0; i < numbers.size(); ++i) {
        const Index slot = i % width;
        if (!std::isfinite(values[i]))
            throw FileError("{}: {} is {}, but must be a finite number", file.place(i / width),
                            cartesian_names[slot], values[i]);
        if ((slot == mass_slot || slot == radius_slot) && values[i] < 0)
            throw FileError("{}: the {} is {}, but must not be negative", file.place(i / width),
                            cartesian_names[slot], values[i]);
    }
}

void describe_columns(BodiesTable& kept, const Table& table, const Headings& headings) {
    std::array<Index, 2> first_named{-1, -1};
    for (std::size_t column = 0; column < table.columns(); ++column) {
        const auto& heading = headings.all[column];
        auto& described = kept.columns.emplace_back(kept.has_header ? table.header()[column] : "");
        if (heading.quantity != Quantity::other) {
            described.slot =
                heading.quantity <= Quantity::radius ? static_cast<Index>(heading.quantity) : 1;
            described.scale = heading.scale;
            kept.names_units |= !heading.unit.empty() && !angle_unit(heading.unit);
            continue;
        }
        described.kind = BodiesColumn::Kind::text;
        described.slot = kept.text_columns++;
        const auto name = ' ' + lower_case(heading.name) + ' ';
        const auto is_among = [&](std::string_view names) {
            return names.find(name) != std::string_view::npos;
        };
        if (first_named[0] < 0 && is_among(" name names fullname body object planet star label "))
            first_named[0] = described.slot;
        if (first_named[1] < 0 && (is_among(" id ") || !headings.is_named))
            first_named[1] = described.slot;
    }
    kept.name_slot = first_named[0];
    kept.id_slot = first_named[1];
}

/// Some tables give every body the id -1.
void drop_useless_ids(BodiesTable& kept) {
    if (kept.text(0, kept.id_slot) == kept.text(1, kept.id_slot)) kept.id_slot = -1;
}

/// All but the numbers, so that the table's text can go.
std::shared_ptr<BodiesTable> kept_of(const Table& table, const Headings& headings) {
    auto kept = std::make_shared<BodiesTable>();
    kept->has_header = !table.header().empty();
    kept->header_is_comment = table.header_is_comment();
    kept->has_elements = headings.has_elements;
    describe_columns(*kept, table, headings);
    kept->lines.reserve(table.rows());
    kept->bounds.reserve(table.rows() * kept->text_columns + 1);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        kept->lines.push_back(static_cast<std::uint32_t>(table.line(row)));
        for (std::size_t column = 0; column < table.columns(); ++column) {
            if (headings.all[column].quantity != Quantity::other) continue;
            std::string cell(table.text(row, column));
            if (table.decimal_mark() == DecimalMark::comma && parse_real(cell, DecimalMark::comma))
                std::ranges::replace(cell, ',', '.');
            kept->cells += cell;
            kept->bounds.push_back(static_cast<std::uint32_t>(kept->cells.size()));
        }
    }
    kept->cells.shrink_to_fit();
    drop_useless_ids(*kept);
    return kept;
}

/// The BodyNumbers that stand in the table as they are. The others are 0.
void read_plain_numbers(const Table& table, const Headings& headings, std::span<double> numbers,
                        const Control& control) {
    std::ranges::fill(numbers, 0);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        report_row(control, row, table.rows(), table.columns());
        for (std::size_t column = 0; column < table.columns(); ++column) {
            const auto quantity = headings.all[column].quantity;
            if (quantity > Quantity::radius) continue;
            if (quantity == Quantity::radius && table.text(row, column).empty()) continue;
            numbers[8 * row + static_cast<std::size_t>(quantity)] =
                table.number(row, column) * headings.all[column].scale;
        }
    }
}

/// An n x 7 or, with radii, an n x 8 view. It also fills in the file's table and units.
Tensor numbers_from_table(const InputFile& input, BodiesFile& file,
                          const std::optional<nbody::Units>& units, const ReadOptions& options) {
    const auto table =
        table_from(input, options.control.part(0, 0.5), options.note, TableRows::with_units);
    Headings headings(table, options.note);
    file.units = apply_units(headings, table, units, options);
    file.table = kept_of(table, headings);
    auto numbers =
        Tensor::empty({static_cast<Index>(table.rows()), 8}, f64, options.device.runtime().host());
    const std::span values(numbers.data<double>(), numbers.size());
    read_plain_numbers(table, headings, values, options.control.part(0.5, 0.9));
    require_physical(numbers, file);
    if (headings.has_elements) {
        read_orbits(table, headings, file.units.G, values,
                    {options.device, options.control.part(0.9, 1), options.note});
        require_physical(numbers, file);
    }
    if (headings.find(Quantity::radius)) return numbers;
    const auto is_r = [](const Heading& heading) { return lower_case(heading.name) == "r"; };
    if (options.note && std::ranges::any_of(headings.all, is_r))
        options.note(file.source + ": made no use of the column r. If it holds the bodies' own "
                                   "sizes, name it radius");
    return numbers.slice(1, 0, 7);
}

/// As in a snapshot: whole numbers that ascend.
bool begins_with_ids(const Tensor& array) {
    const auto ids = array(Slice{}, 0).to_vector<double>();
    return std::ranges::all_of(ids, [](double id) { return id == std::floor(id); }) &&
           std::ranges::adjacent_find(ids, std::greater_equal{}) == ids.end();
}

Tensor numbers_from_array(const ArrayInput& input, const BodiesFile& file,
                          const ReadOptions& options) {
    auto array = input.typed_array(options);
    const bool is_table = array.rank() == 2 && array.size() > 0 && !array.dtype().is_complex();
    if (is_table && array.shape()[1] == 8 && begins_with_ids(array)) {
        if (options.note) options.note(file.source + ": took the first of its 8 columns as an id");
        array = array.slice(1, 1, 8);
    }
    if (!is_table || array.shape()[1] != 7)
        throw FileError("{} holds {} of {}, but bodies need n x 7 real numbers: {}", file.source,
                        array.shape(), array.dtype(), join(std::span(cartesian_names).first(7)));
    const auto numbers = array.astype(f64).contiguous();
    auto* values = numbers.data<double>();
    const double scale = file.units.velocity_scale();
    for (Index i = 0; i < numbers.size() && scale != 1; ++i) values[i] *= i % 7 >= 4 ? scale : 1;
    require_physical(numbers, file);
    return numbers.astype(array.dtype() == f32 || array.dtype() == f16 ? f32 : f64);
}

nbody::Bodies bodies_of_numbers(const Tensor& numbers, const Device& device) {
    const nbody::Bodies views{numbers(Slice{}, mass_slot), numbers.slice(1, 1, 4),
                              numbers.slice(1, 4, 7),
                              numbers.shape()[1] == 8 ? numbers(Slice{}, radius_slot) : Tensor{}};
    return views.copy_to(device, numbers.dtype());
}

} // namespace

BodiesFile read_bodies(const std::filesystem::path& path, const ReadOptions& options,
                       const std::optional<nbody::Units>& units) {
    const ArrayInput input(path, options.control);
    BodiesFile file{.source = path, .units = units.value_or(nbody::Units{})};
    file.bodies =
        bodies_of_numbers(input.is_typed() ? numbers_from_array(input, file, options)
                                           : numbers_from_table(input.file(), file, units, options),
                          options.device);
    // The pool would keep the rows' memory through a whole run, which asks for no block of that
    // size.
    if (file.bodies.count() > 1 << 16) options.device.runtime().host().trim_pool();
    return file;
}

} // namespace quern::formats
