#include "array_input.hpp"
#include "extension.hpp"
#include "readers.hpp"
#include "row_progress.hpp"
#include "text.hpp"

#include <quern/formats/array.hpp>
#include <quern/formats/bodies.hpp>
#include <quern/formats/table_writer.hpp>
#include <quern/runtime.hpp>

#include <numeric>

namespace quern::formats {
namespace {

constexpr std::array<std::string_view, 7> quantities{"mass", "x", "y", "z", "vx", "vy", "vz"};
using Columns = decltype(BodiesFile::columns);

std::vector<std::string> spellings(std::size_t quantity) {
    if (quantity == 0) return {"mass", "m", "masses"};
    const std::string axis(quantities[1 + (quantity - 1) % 3]);
    if (quantity <= 3)
        return {axis, "r" + axis, "pos" + axis, "position" + axis, axis + "pos", axis + "position"};
    return {"v" + axis, "vel" + axis, "velocity" + axis, axis + "vel", axis + "velocity"};
}

Columns find_quantities(const Table& table, const NoteCallback& note) {
    Columns by_position{};
    std::iota(by_position.begin(), by_position.end(), table.columns() == 8 ? 1 : 0);
    Columns by_name = by_position;
    std::vector<std::string_view> missing;
    for (std::size_t i = 0; i < quantities.size(); ++i) {
        if (const auto column = table.find_column(spellings(i)))
            by_name[i] = *column;
        else
            missing.push_back(quantities[i]);
    }
    if (missing.empty()) return by_name;

    const bool is_remark = table.header_is_comment() && by_name == by_position;
    const bool is_numbered = table.columns() > 1 && !table.header().empty() && table.has_index() &&
                             table.header()[1] == "0";
    if (!table.header().empty() && !is_remark && !is_numbered) {
        std::vector<std::string> names;
        for (const auto& name : table.header())
            if (names.size() < 20) names.push_back(excerpt(name));
        throw FileError("{} has no column {}. Bodies need {}; its columns are {}", table.source(),
                        join(missing), join(quantities), join(names));
    }
    if (lower_case(table.title()).find("vx") != std::string::npos)
        throw FileError("{}:{}: the header above this row does not name each of its {} columns",
                        table.source(), table.line(0), table.columns());
    if (table.columns() != 7 && table.columns() != 8)
        throw FileError("{}:{}: with no header, bodies need the 7 columns {}, perhaps after an id, "
                        "but there are {}",
                        table.source(), table.line(0), join(quantities), table.columns());
    if (note)
        note(message("{} names no columns: took them as {}{}", table.source(),
                     table.columns() == 8 ? "id, " : "", join(quantities)));
    return by_position;
}

/// The seven quantities of each body, as an n x 7 matrix of f64.
Tensor numbers_of(const Table& table, const Columns& columns, const Device& host,
                  const Control& control) {
    auto numbers = Tensor::empty({static_cast<Index>(table.rows()), 7}, f64, host);
    auto* next = numbers.data<double>();
    for (std::size_t row = 0; row < table.rows(); ++row) {
        report_row(control, row, table.rows(), columns.size());
        for (const auto column : columns) *next++ = table.number(row, column);
    }
    return numbers;
}

void require_physical(const Tensor& numbers, const BodiesFile& file) {
    const auto* values = numbers.data<const double>();
    for (Index i = 0; i < numbers.size(); ++i) {
        if (!std::isfinite(values[i]))
            throw FileError("{}: {} is {}, but must be a finite number", file.place(i / 7),
                            quantities[i % 7], values[i]);
        if (i % 7 == 0 && values[i] < 0)
            throw FileError("{}: the mass is {}, but must not be negative", file.place(i / 7),
                            values[i]);
    }
}

void write_other_cell(TableWriter& writer, const Table& table, std::size_t row,
                      std::size_t column) {
    std::string cell(table.text(row, column));
    if (table.decimal_mark() == DecimalMark::comma && parse_real(cell, DecimalMark::comma))
        std::ranges::replace(cell, ',', '.');
    writer.text(cell);
}

template <class T>
void write_rows(TableWriter& writer, const BodiesFile& file, std::span<const T> numbers,
                const Control& control) {
    const auto rows = numbers.size() / 7;
    const auto width = file.table ? file.table->columns() : 7;
    for (std::size_t row = 0; row < rows; ++row) {
        report_row(control, row, rows, width);
        for (std::size_t column = 0; column < width; ++column) {
            const auto quantity = std::ranges::find(file.columns, column) - file.columns.begin();
            if (quantity < 7)
                writer.number(numbers[7 * row + quantity]);
            else if (file.table)
                write_other_cell(writer, *file.table, row, column);
        }
        writer.end_row();
    }
}

} // namespace

std::string BodiesFile::place(Index body) const {
    return table ? message("{}:{}", source, table->line(body))
                 : message("{}, row {}", source, body + 1);
}

BodiesFile read_bodies(const std::filesystem::path& path, const ReadOptions& options) {
    const ArrayInput input(path, options.control);
    BodiesFile file{.source = path};
    Tensor numbers;
    if (input.is_typed()) {
        numbers = input.typed_array(options);
        if (numbers.rank() != 2 || numbers.shape()[1] != 7 || numbers.size() == 0 ||
            numbers.dtype().is_complex())
            throw FileError("{} holds {} of {}, but bodies need n x 7 real numbers: {}", path,
                            numbers.shape(), numbers.dtype(), join(quantities));
    } else {
        file.table = table_from(input.file(), options.control.part(0, 0.5), options.note);
        file.columns = find_quantities(*file.table, options.note);
        numbers = numbers_of(*file.table, file.columns, options.device.runtime().host(),
                             options.control.part(0.5, 1));
    }
    require_physical(numbers.astype(f64).contiguous(), file);
    const nbody::Bodies views{numbers.slice(1, 0, 1).reshape({numbers.shape()[0]}),
                              numbers.slice(1, 1, 4), numbers.slice(1, 4, 7)};
    const bool is_single = numbers.dtype() == f32 || numbers.dtype() == f16;
    file.bodies = views.copy_to(options.device, is_single ? f32 : f64);
    return file;
}

void write_bodies(const std::filesystem::path& path, const BodiesFile& file,
                  const Control& control) {
    const auto& [masses, positions, velocities, radii] = file.bodies;
    const auto count = file.bodies.count();
    if (file.table && file.table->rows() != static_cast<std::size_t>(count))
        throw InvalidArgument("{} has {} rows, but there are {} bodies to write", file.source,
                              file.table->rows(), count);
    const auto numbers =
        Tensor::empty({count, 7}, masses.dtype(), masses.device().runtime().host());
    numbers.slice(1, 0, 1).copy_from(masses.reshape({count, 1}));
    numbers.slice(1, 1, 4).copy_from(positions);
    numbers.slice(1, 4, 7).copy_from(velocities);
    if (is_typed_format(path)) return write_array(path, numbers, control);

    TableWriter writer(path);
    const auto header = file.table ? file.table->header()
                                   : std::vector<std::string>(quantities.begin(), quantities.end());
    if (file.table && file.table->header_is_comment()) writer.begin_comment();
    for (const auto& name : header) writer.text(name);
    if (!header.empty()) writer.end_row();
    visit_real(numbers.dtype(), [&]<class T>(T) {
        write_rows<T>(writer, file, {numbers.data<T>(), static_cast<std::size_t>(numbers.size())},
                      control);
    });
    writer.commit();
}

} // namespace quern::formats
