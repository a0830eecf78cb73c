// Bodies as the rows of a table or an array.
#pragma once

#include "bodies/table.hpp"

namespace quern::formats {

/// Calls `take(id, numbers)` for each body. Only a few thousand are on the host at a time.
void for_each_body(const BodiesFile& file, bool as_elements, const Control& control,
                   const std::function<void(Index, const BodyNumbers&)>& take);

using ByteSink = std::function<void(std::string_view)>;

class BodyRows {
public:
    /// The columns of the file's own table, as far as they suit.
    static BodyRows like_table(const BodiesFile& file, bool as_elements);
    /// The id, the name if there is one, the seven numbers, and the radius if there is one.
    static BodyRows for_snapshot(const BodiesFile& file, bool as_elements);
    /// The seven numbers, perhaps after the id.
    static BodyRows for_array(const BodiesFile& file, bool as_elements, bool with_id);

    Index width() const { return std::ssize(columns_); }
    /// With its line end. Empty for a table that has none. `timed` puts a column `time` first.
    std::string header(char separator, bool timed = false) const;
    /// A time, if there is one, goes before each row.
    void write_text(char separator, std::optional<double> time, const Control& control,
                    const ByteSink& sink) const;
    /// In f32 or f64.
    void write_binary(DType dtype, std::optional<double> time, const Control& control,
                      const ByteSink& sink) const;

private:
    BodyRows(const BodiesFile& file, bool as_elements) : file_(file), as_elements_(as_elements) {}
    BodiesColumn new_column(Index slot) const;
    void add_new_columns(Index first, Index end);

    const BodiesFile& file_;
    bool as_elements_;
    bool has_header_ = true;
    bool header_is_comment_ = false;
    std::vector<BodiesColumn> columns_;
};

/// Writes a table or a .npy file, whole or not at all.
void write_body_rows(const std::filesystem::path& path, const BodyRows& rows, Index count,
                     DType dtype, const Control& control);

} // namespace quern::formats
