#include "table_layout.hpp"
#include "table_sample.hpp"
#include "text.hpp"

#include <quern/formats/number.hpp>

#include <set>

namespace quern::formats {
namespace {

/// Which columns hold values rather than words, by the majority of the rows of the usual width.
std::vector<bool> value_columns(const TableSample& sample) {
    std::vector<int> votes(sample.width);
    for (const auto& record : sample.records) {
        if (record.is_comment || record.width() != sample.width) continue;
        std::vector<CellKind> kinds(sample.width);
        for (std::size_t i = 0; i < sample.width; ++i) kinds[i] = kind_of(record[i]);
        if (kinds.empty() || std::ranges::max(kinds) < CellKind::number) continue;
        for (std::size_t i = 0; i < sample.width; ++i)
            if (kinds[i] != CellKind::empty) votes[i] += kinds[i] == CellKind::word ? -1 : 1;
    }
    std::vector<bool> columns(sample.width);
    for (std::size_t i = 0; i < sample.width; ++i) columns[i] = votes[i] >= 0;
    return columns;
}

/// What a row holds in the columns of values.
struct Tally {
    std::size_t words = 0;
    std::size_t values = 0;
};

Tally tally(const Record& record, const std::vector<bool>& columns) {
    Tally found;
    for (std::size_t i = 0; i < record.size(); ++i) {
        if (i < columns.size() && !columns[i]) continue;
        const auto kind = kind_of(record[i]);
        found.words += kind == CellKind::word ? 1 : 0;
        // A dash may stand in a row of units.
        found.values += kind >= CellKind::number && record[i] != "-" ? 1 : 0;
    }
    return found;
}

/// Whether the cells from `first` on are 0, 1, 2 ..., as pandas names columns that have no names.
bool counts_columns(const Record& record, std::size_t first) {
    for (auto i = first; i < record.width(); ++i)
        if (record[i] != to_text(i - first)) return false;
    return record.width() > first;
}

/// As "about 1.5" does, which would otherwise name a lone column.
bool ends_in_fraction(std::string_view cell) {
    const auto last_word = cell.substr(cell.rfind(' ') + 1);
    return last_word.find('.') != std::string_view::npos && parse_real(last_word);
}

/// An instrument may write settings such as "Interval,0.01" above the header. This is the row
/// after a full row of names that only such rows precede, or 0.
std::size_t end_of_preamble(const TableSample& sample, const std::vector<bool>& columns) {
    std::size_t end = 0;
    for (std::size_t row = 0; row < sample.records.size() && sample.width > 1; ++row) {
        const auto& record = sample.records[row];
        if (record.is_comment) continue;
        if (!columns[0] || kind_of(record[0]) != CellKind::word) break;
        if (record.width() == sample.width && tally(record, {}).words == sample.width &&
            record[0] != record[1])
            end = row + 1;
    }
    return end;
}

/// The first row of values. A damaged row counts as one, so that it is refused and not skipped.
std::size_t first_value_row(const TableSample& sample) {
    const auto& records = sample.records;
    const auto columns = value_columns(sample);
    const auto is_sound = [&](const Record& record) {
        const auto [words, values] = tally(record, columns);
        return !record.is_comment && record.width() == sample.width && values > 0 &&
               values >= words;
    };
    const auto preamble = end_of_preamble(sample, columns);
    auto first = preamble;
    while (first < records.size() && !is_sound(records[first])) ++first;
    if (first == records.size()) return first;
    for (auto above = first; above-- > 0;) {
        if (records[above].is_comment) continue;
        const auto [words, values] = tally(records[above], columns);
        // Under the header, a row may end in empty cells.
        const bool fits = records[above].width() == sample.width ||
                          (above == preamble && above > 0 && records[above].size() >= sample.width);
        const bool is_remark_on_number = sample.width == 1 && ends_in_fraction(records[above][0]);
        if (words > 0 && !(fits && (values > 0 || is_remark_on_number))) break;
        first = above;
    }
    const bool names_by_number = first + 1 < records.size() && records[first][0].empty() &&
                                 counts_columns(records[first], 1) &&
                                 !records[first + 1].is_comment && !records[first + 1][0].empty();
    return names_by_number ? first + 1 : first;
}

/// How much the row looks like the header: its distinct names. 0 if it cannot be one.
std::size_t header_merit(const Record& record, const TableSample& sample) {
    const bool has_blanks = sample.separator == ' ';
    // R names no column of row labels.
    const bool lacks_one = record.size() + 1 == sample.width && record.size() > 1 &&
                           (!has_blanks || record.has_quotes);
    const bool fits = has_blanks
                          ? record.size() == sample.width
                          : record.size() >= sample.width && record.width() > sample.width / 2;
    if (!fits && !lacks_one) return 0;
    std::set<std::string_view> names;
    for (std::size_t i = 0; i < record.size(); ++i)
        if (!record[i].empty() && record[i].find_first_of("([-") != 0) names.insert(record[i]);
    return names.size();
}

/// Looks at the two rows above the values, as one of them may hold units or names of groups.
const Record* find_header(const TableSample& sample, std::size_t first) {
    const Record* header = nullptr;
    std::size_t best = 0;
    for (std::size_t above = first, seen = 0; above-- > 0 && seen < 2;) {
        const auto& record = sample.records[above];
        if (record.is_comment) continue;
        ++seen;
        if (const auto merit = header_merit(record, sample); merit > best) {
            best = merit;
            header = &record;
        }
    }
    return header;
}

/// As in 5,026, unless the first cells keep rising, as row numbers and times do.
bool has_zeros_after_comma(std::span<const Record> rows) {
    bool has_zeros = false;
    bool rises = true;
    std::optional<double> before;
    for (const auto& row : rows) {
        if (row.is_comment) continue;
        has_zeros = has_zeros || (row[1].size() > 1 && row[1][0] == '0');
        const auto first = parse_real(row[0]);
        rises = rises && first > before;
        before = first;
    }
    return has_zeros && !rises;
}

/// A column of numbers with decimal commas looks like two columns. Its one name, or zeros after
/// the commas, betray it.
void refuse_lone_comma_column(const TableSample& sample, std::size_t first,
                              const std::string& source) {
    const auto& records = sample.records;
    if (sample.separator != ',' || sample.width != 2) return;
    const auto rows = std::span(records).subspan(first);
    const bool has_names = first > 0 && !records[first - 1].is_comment;
    if (has_names ? records[first - 1].size() != 1 : !has_zeros_after_comma(rows)) return;
    const auto is_one_number = [](const Record& record) {
        return record.size() == 1 ||
               parse_real(message("{},{}", record[0], record[1]), DecimalMark::comma);
    };
    if (std::ranges::all_of(rows, is_one_number))
        throw FileError(
            "{}:{}: this may be one number with a decimal comma, or two numbers. Write "
            "decimal points, or name both columns. A first line sep=; also makes it one",
            source, records[first].line);
}

/// "a b (km) c (s)" would otherwise be a title, and the columns be taken in the wrong order.
void join_units(Record& record) {
    std::vector<std::size_t> ends;
    for (std::size_t i = 0; i < record.size(); ++i) {
        if (i > 0 && record[i].find_first_of("([") == 0 && record[0].find_first_of("([") != 0)
            ends.pop_back();
        ends.push_back(record.ends[i]);
    }
    record.ends = std::move(ends);
}

/// A comment above the values with a word for each column, as numpy.savetxt writes a header. People
/// type it with commas or blanks, whatever separates the values.
std::optional<Record> commented_header(std::string_view text, const TableSample& sample,
                                       std::size_t first) {
    std::optional<Record> header;
    std::size_t best = 0;
    for (auto above = first; above-- > 0;) {
        const auto& comment = sample.records[above];
        if (!comment.is_comment) break;
        for (const char separator : {',', sample.separator, ' '}) {
            Record names;
            RecordReader(text, separator, comment.offset, comment.line).read(names);
            if (separator == ' ') join_units(names);
            // The sign may itself name a first column of row numbers.
            const auto named = tally(names, {}).words + (names[0].empty() ? 1 : 0);
            if (names.width() != sample.width || named != sample.width) continue;
            if (const auto merit = header_merit(names, sample); merit > best) {
                best = merit;
                header = std::move(names);
            }
        }
    }
    return header;
}

/// A row between the header and the values.
const Record* find_units(const TableSample& sample, std::size_t first, const Record* header) {
    if (!header || header->is_comment) return nullptr;
    const auto* below = header + 1;
    // Blanks cannot say which columns have none.
    const bool fits = sample.separator != ' ' || below->size() == header->size();
    return below < &sample.records[first] && !below->is_comment && fits ? below : nullptr;
}

void join_names_and_units(std::vector<std::string>& names, const Record& units) {
    for (std::size_t i = 0; i < std::min(names.size(), units.size()); ++i) {
        auto unit = units[i];
        if (unit.size() > 1 && unit.find_first_of("([") == 0)
            unit = unit.substr(1, unit.size() - 2);
        const bool is_none = unit.find_first_not_of("-1") == std::string_view::npos;
        if (!is_none && names[i].find_first_of("([") == std::string::npos)
            names[i] += message(" [{}]", unit);
    }
}

/// Says what was left out above the values, and what was a guess.
void note_guesses(const TableSample& sample, std::size_t first, const Record* header,
                  const Record* units, const std::string& source, const NoteCallback& note) {
    const auto& records = sample.records;
    std::vector<std::size_t> skipped;
    for (const auto& record : std::span(records).first(first))
        if (!record.is_comment && &record != header && &record != units)
            skipped.push_back(record.line);
    if (!skipped.empty())
        note(message("{}:{}: skipped {} line(s) of titles or units above the values", source,
                     skipped.front(), skipped.size()));
    if (header && !header->is_comment && sample.width == 1)
        note(message("{}:{}: took {} as the column's name", source, header->line,
                     excerpt((*header)[0])));
    if (!header && sample.width > 1 && counts_columns(records[first], 0) &&
        first + 1 < records.size() && records[first + 1].cells.find('.') != std::string::npos)
        note(message("{}:{}: took 0, 1 ... as values. If pandas named the columns so, save the "
                     "table with header=False",
                     source, records[first].line));
}

} // namespace

TableLayout find_layout(std::string_view text, const std::string& source, const NoteCallback& note,
                        bool takes_units) {
    auto sample = sample_table(text);
    auto& records = sample.records;
    const auto first = first_value_row(sample);
    for (const auto& record : std::span(records).first(first))
        if (record.has_open_quote)
            throw FileError("{}:{}: a quotation mark is never closed", source, record.line);
    if (first == records.size())
        throw FileError("{} {}", source, records.empty() ? "is empty" : "has no rows of numbers");
    refuse_lone_comma_column(sample, first, source);
    if (sample.separator == ' ') std::ranges::for_each(std::span(records).first(first), join_units);

    TableLayout layout{.separator = sample.separator,
                       .width = sample.width,
                       .offset = records[first].offset,
                       .line = records[first].line};
    for (auto row = records.size(); row-- > first;)
        if (!records[row].is_comment && records[row].width() == sample.width)
            layout.model_line = records[row].line;
    const auto* header = find_header(sample, first);
    const auto comment = commented_header(text, sample, first);
    if (!header && comment) header = &*comment;
    if (header) {
        layout.header_is_comment = header->is_comment;
        layout.model_line = header->line;
        layout.width = std::max(layout.width, header->width());
        if (header->size() < layout.width) layout.header.emplace_back();
        for (std::size_t i = 0; layout.header.size() < layout.width; ++i)
            layout.header.emplace_back((*header)[i]);
    }
    const auto* units = takes_units ? find_units(sample, first, header) : nullptr;
    if (units) join_names_and_units(layout.header, *units);
    if (!header && first > 0 && !records[first - 1].is_comment)
        layout.title = records[first - 1].cells;
    if (note) note_guesses(sample, first, header, units, source, note);
    return layout;
}

} // namespace quern::formats
