#include "records.hpp"
#include "text.hpp"

#include <algorithm>
#include <array>

namespace quern::formats {
namespace {

/// The length of the sign that makes a comment of the line, or 0.
std::size_t comment_sign(std::string_view line) {
    if (line.starts_with("```")) return 3;
    if (line.starts_with("//")) return 2;
    const bool is_hash = line.starts_with('#') && !starts_with_error_value(line);
    return is_hash || line.starts_with('%') ? 1 : 0;
}

} // namespace

std::string_view Record::operator[](std::size_t column) const {
    if (column >= size()) return {};
    const auto begin = column == 0 ? 0 : ends[column - 1];
    return std::string_view(cells).substr(begin, ends[column] - begin);
}

std::size_t Record::width() const {
    auto count = size();
    while (count > 0 && (*this)[count - 1].empty()) --count;
    return count;
}

bool starts_with_error_value(std::string_view text) {
    constexpr std::array values{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
    return std::ranges::any_of(values, [&](const char* value) { return text.starts_with(value); });
}

bool RecordReader::is_line_end() const {
    return at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r';
}

bool RecordReader::is_separator() const {
    return text_[at_] == separator_ || (separator_ == ' ' && text_[at_] == '\t');
}

void RecordReader::skip_blanks() {
    while (!is_line_end() && (text_[at_] == ' ' || (text_[at_] == '\t' && separator_ != '\t')))
        ++at_;
}

void RecordReader::skip_line() {
    while (!is_line_end()) ++at_;
    // Python on Windows writes CR CR LF when a file is opened in the wrong mode.
    const auto rest = text_.substr(at_);
    const std::size_t length = rest.starts_with("\r\r\n") ? 3 : rest.starts_with("\r\n") ? 2 : 1;
    at_ = std::min(at_ + length, text_.size());
    ++line_;
}

bool RecordReader::read(Record& record) {
    if (at_ == text_.size()) return false;
    record.line = line_;
    record.offset = at_;
    record.has_quotes = record.has_open_quote = false;
    record.cells.clear();
    record.ends.clear();

    skip_blanks();
    const auto sign = comment_sign(text_.substr(at_));
    record.is_comment = sign > 0;
    at_ += sign;
    while (true) {
        skip_blanks();
        if (separator_ == ' ' && (is_line_end() || (text_[at_] == '#' && !record.is_comment &&
                                                    comment_sign(text_.substr(at_)) > 0)))
            break;
        read_cell(record);
        if (is_line_end()) break;
        ++at_;
    }
    skip_line();
    return true;
}

void RecordReader::read_cell(Record& record) {
    const auto begin = record.cells.size();
    const auto first_line = line_;
    if (!is_line_end() && text_[at_] == '"') read_quoted(record);
    const auto start = at_;
    while (!is_line_end() && !is_separator()) ++at_;
    const auto rest = trimmed(text_.substr(start, at_ - start));
    // The quote that seemed to close the cell opens another one, some rows further down.
    if (!rest.empty() && line_ != first_line) record.has_open_quote = true;
    record.cells += rest;
    const auto cell = std::string_view(record.cells).substr(begin);
    if (cell.starts_with('\'') && is_formula(cell)) record.cells.erase(begin, 1);
    record.ends.push_back(record.cells.size());
}

void RecordReader::read_quoted(Record& record) {
    record.has_quotes = true;
    for (++at_; at_ < text_.size(); ++at_) {
        if (record.is_comment && is_line_end()) return;
        const char c = text_[at_];
        const char next = at_ + 1 < text_.size() ? text_[at_ + 1] : '\0';
        if (c == '"') {
            ++at_;
            if (next != '"') return;
        }
        if (c == '\n' || (c == '\r' && next != '\n')) ++line_;
        record.cells += c;
    }
    record.has_open_quote = !record.is_comment;
}

} // namespace quern::formats
