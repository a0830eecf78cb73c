#include "encoding.hpp"
#include "readers.hpp"
#include "table_rows.hpp"
#include "text.hpp"

namespace quern::formats {
namespace {

void require_table_size(std::uint64_t bytes, const std::string& source) {
    constexpr std::uint64_t largest = std::uint64_t{1} << 31;
    if (bytes > largest)
        throw FileError("{} has {}, but a text table may have at most {}. Save it as .npy", source,
                        bytes_text(static_cast<double>(bytes)), bytes_text(largest));
}

/// A column's name in lower case, without its unit.
std::string bare_name(std::string_view name) {
    name = name.substr(0, std::min(name.find_first_of("([{/"), name.find("\uFF08")));
    return lower_case(trimmed(name));
}

} // namespace

Table::Table(std::string bytes, std::string source, const Control& control,
             const NoteCallback& note, TableRows rows)
    : source_(std::move(source)) {
    require_text(bytes, source_);
    const auto content = to_utf8(std::move(bytes), source_);
    require_table_size(content.size(), source_);
    auto layout = find_layout(content, source_, note, rows == TableRows::with_units);
    header_ = std::move(layout.header);
    header_is_comment_ = layout.header_is_comment;
    title_ = std::move(layout.title);
    columns_ = layout.width;

    cells_.reserve(content.size() - layout.offset);
    RecordReader reader(content, layout.separator, layout.offset, layout.line);
    RaggedRows ragged(layout, source_);
    std::vector<std::uint32_t> empty_cells;
    std::size_t first_gap = 0;
    std::size_t next_report = 0;
    for (Record record; reader.read(record);) {
        if (record.offset >= next_report) {
            control.report(static_cast<double>(record.offset) /
                           static_cast<double>(content.size()));
            next_report = record.offset + (1U << 20);
        }
        if (record.is_comment || record.is_blank()) {
            if (rows == TableRows::with_gaps && ragged.is_empty_cell(record, lines_.size()))
                empty_cells.push_back(static_cast<std::uint32_t>(record.line));
            else if (first_gap == 0)
                first_gap = record.line;
            continue;
        }
        if (rows == TableRows::with_gaps && !ragged.admit(record)) continue;
        require_whole_row(record, layout, source_);
        for (const auto line : std::exchange(empty_cells, {})) {
            bounds_.push_back(bounds_.back());
            lines_.push_back(line);
        }
        for (const auto end : std::span(record.ends).first(columns_))
            bounds_.push_back(static_cast<std::uint32_t>(cells_.size() + end));
        cells_ += record.cells;
        lines_.push_back(static_cast<std::uint32_t>(record.line));
    }
    if (lines_.empty()) throw FileError("{} has no rows of numbers", source_);
    ragged.tell(note);
    if (note && first_gap != 0 && first_gap < lines_.back())
        note(message("{}:{}: skipped empty rows or comments among the values", source_, first_gap));
    choose_decimal_mark(layout.separator, note);
    refuse_totals();
}

void Table::choose_decimal_mark(char separator, const NoteCallback& note) {
    if (separator != ';' && cells_.find(',') == std::string::npos) return;
    struct Evidence {
        std::size_t sure = 0;
        std::optional<std::size_t> first_doubtful;
    } point, comma;
    for (std::size_t i = 0; i < rows() * columns_; ++i) {
        const auto cell = text(i / columns_, i % columns_);
        const auto at = cell.find_first_of(".,");
        if (at == std::string_view::npos || !parse_complex(cell, DecimalMark{cell[at]})) continue;
        auto& evidence = cell[at] == '.' ? point : comma;
        if (!may_be_grouped(cell))
            ++evidence.sure;
        else if (!evidence.first_doubtful)
            evidence.first_doubtful = i;
    }
    // Programs separate by semicolons where the comma is the decimal mark.
    const bool is_usual = separator == ';' && point.sure == 0 && comma.first_doubtful;
    if (comma.sure > point.sure || is_usual) mark_ = DecimalMark::comma;
    const auto& chosen = mark_ == DecimalMark::comma ? comma : point;
    if (note && chosen.sure == 0 && chosen.first_doubtful) {
        const auto row = *chosen.first_doubtful / columns_;
        const auto column = *chosen.first_doubtful % columns_;
        note(message("{}: took the mark in {} as a decimal one, not as a thousands separator",
                     place(row, column), excerpt(text(row, column))));
    }
}

void Table::refuse_totals() const {
    constexpr std::array labels{"total", "totals", "total:", "grand total", "sum"};
    for (std::size_t column = 0; column < columns_ && rows() > 1; ++column)
        if (std::ranges::count(labels, lower_case(text(rows() - 1, column))) > 0)
            throw FileError("{}:{}: the last row seems to hold totals. Remove it, or if it is "
                            "data, rename {}",
                            source_, lines_.back(), excerpt(text(rows() - 1, column)));
}

bool Table::has_index() const {
    return header_.size() > 1 && (header_[0].empty() || header_[0] == "Unnamed: 0");
}

std::optional<std::size_t> Table::find_column(const std::vector<std::string>& names) const {
    for (const bool by_first_word : {false, true}) {
        std::optional<std::size_t> found;
        for (std::size_t column = 0; column < header_.size(); ++column) {
            auto name = bare_name(header_[column]);
            if (by_first_word) name = name.substr(0, name.find_first_of(" _"));
            std::erase_if(name,
                          [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
            if (std::ranges::count(names, name) == 0) continue;
            if (found)
                throw FileError("{}: both {} and {} could be the column {}. Rename one", source_,
                                excerpt(header_[*found]), excerpt(header_[column]), names.front());
            found = column;
        }
        if (found) return found;
    }
    return std::nullopt;
}

std::string_view Table::text(std::size_t row, std::size_t column) const {
    const auto* bound = &bounds_[row * columns_ + column];
    return {cells_.data() + bound[0], bound[1] - bound[0]};
}

double Table::number(std::size_t row, std::size_t column) const {
    if (const auto value = parse_real(text(row, column), mark_)) return *value;
    throw FileError("{}: {}", place(row, column), why_no_number(text(row, column), mark_));
}

std::string Table::place(std::size_t row, std::size_t column) const {
    const bool is_named = !header_.empty() && !header_[column].empty() && !header_is_comment_;
    return message("{}:{}: column {}", source_, line(row),
                   is_named ? excerpt(header_[column]) : to_text(column + 1));
}

Table table_from(const InputFile& file, const Control& control, const NoteCallback& note,
                 TableRows rows) {
    require_text(file.bytes(0, 1024), file.name());
    require_table_size(file.size(), file.name());
    return {file.bytes(0, file.size(), control.part(0, 0.2)), file.name(), control.part(0.2, 1),
            note, rows};
}

Table read_table(const std::filesystem::path& path, const Control& control,
                 const NoteCallback& note) {
    return table_from(InputFile(path, control), control, note);
}

} // namespace quern::formats
