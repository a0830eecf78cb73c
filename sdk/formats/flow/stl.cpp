// STL files. Normals are not read: the corners say all, and many writers leave them 0 or NaN.
#include "encoding.hpp"
#include "input_file.hpp"
#include "line_blocks.hpp"
#include "text.hpp"

#include <quern/formats/geometry.hpp>
#include <quern/formats/number.hpp>

#include <cmath>
#include <cstring>

namespace quern::formats {
namespace {

using StlTriangles = std::vector<std::array<lbm::Vector, 3>>;

constexpr std::uint64_t stl_header_bytes = 84;
constexpr std::uint64_t stl_record_bytes = 50;
constexpr std::uint64_t most_stl_triangles = 100'000'000;

/// The first word cannot tell, since many binary files begin with "solid". But the count of a
/// binary file, if it is within the limit, has a last byte that no text has.
bool is_binary_stl(const ByteSource& file) {
    const auto start = file.bytes(0, 1024);
    if (start.size() < stl_header_bytes) return false;
    std::uint32_t count = 0;
    std::memcpy(&count, &start[stl_header_bytes - sizeof count], sizeof count);
    if (count > 0 && count <= most_stl_triangles &&
        file.size() == stl_header_bytes + count * stl_record_bytes)
        return true;
    auto letters = lower_case(start);
    std::erase(letters, '\0');
    if (letters.find("vertex", 80) != std::string::npos) return false;
    if (is_wide_text(start) && letters.find("facet") != std::string::npos) return false;
    return std::ranges::any_of(start.substr(80), [](unsigned char c) { return c < '\t'; });
}

std::uint32_t binary_stl_count(const ByteSource& file) {
    std::uint32_t count = 0;
    file.read(stl_header_bytes - sizeof count, reinterpret_cast<char*>(&count), sizeof count, {});
    const std::uint64_t room = (file.size() - stl_header_bytes) / stl_record_bytes;
    if (count > room)
        throw FileError(
            "{}: its header declares {} triangles, but its {} bytes hold only {}. It is "
            "cut short, or no STL file",
            file.name(), count, file.size(), room);
    if (count > most_stl_triangles)
        throw FileError("{}: it has {} triangles, and at most {} are taken. Coarsen the mesh",
                        file.name(), count, most_stl_triangles);
    return count;
}

StlTriangles read_binary_stl(const ByteSource& file, const Control& control) {
    constexpr std::uint64_t batch = 1U << 14U;
    StlTriangles triangles(binary_stl_count(file));
    std::string bytes;
    for (std::size_t k = 0; k < triangles.size(); ++k) {
        if (k % batch == 0) {
            control.report(static_cast<double>(k) / static_cast<double>(triangles.size()));
            bytes = file.bytes(stl_header_bytes + k * stl_record_bytes, batch * stl_record_bytes);
        }
        std::array<float, 12> values{};
        std::memcpy(values.data(), &bytes[k % batch * stl_record_bytes], sizeof values);
        for (std::size_t at = 0; at < 9; ++at) {
            const float value = values[3 + at];
            if (!std::isfinite(value))
                throw FileError("{}: corner {} of triangle {} has the coordinate {}", file.name(),
                                at / 3 + 1, k + 1, value);
            triangles[k][at / 3][at % 3] = value;
        }
    }
    return triangles;
}

class AsciiStl {
public:
    explicit AsciiStl(const ByteSource& file) : file_(file) {}

    StlTriangles read(const Control& control) {
        LineBlocks text(file_);
        for (std::string block; text.next(block); control.report(text.fraction_read()))
            for (std::string_view lines = block; !lines.empty();) {
                ++line_;
                rest_ = take_line(lines);
                for (auto word = next_word(); !word.empty(); word = next_word()) take(word);
            }
        if (!text.fault().empty()) {
            ++line_;
            refuse(text.fault());
        }
        if (is_in_facet_)
            refuse(message("the file ends within triangle {}", triangles_.size() + 1));
        if (is_in_solid_ && !triangles_.empty())
            refuse(message("the file ends after {} triangles without 'endsolid', so it may be cut "
                           "short. If it is whole, add that line",
                           triangles_.size()));
        return std::move(triangles_);
    }

private:
    std::string_view next_word() {
        const auto is_gap = [](unsigned char c) { return c <= ' '; };
        const auto begin = std::ranges::find_if_not(rest_, is_gap);
        const auto end = std::find_if(begin, rest_.end(), is_gap);
        rest_ = {end, rest_.end()};
        return {begin, end};
    }

    void take(std::string_view written) {
        // Files that were joined have a byte-order mark each.
        if (written.starts_with("\uFEFF")) written.remove_prefix(3);
        auto word = lower_case(trimmed(written));
        if (word == "end") word += lower_case(next_word());
        if (word == "vertex") {
            take_corner();
        } else if (word == "facet") {
            if (is_in_facet_)
                refuse(message("triangle {} has no 'endfacet'", triangles_.size() + 1));
            is_in_facet_ = true;
            corner_count_ = 0;
        } else if (word == "endfacet") {
            end_facet();
        } else if (word.starts_with("solid") || word.starts_with("endsolid")) {
            is_in_solid_ = word[0] == 's';
            rest_ = {};
        } else if (word.starts_with('#') || word == "color") {
            rest_ = {};
        } else if (!word.empty() && !is_in_facet_) {
            refuse(triangles_.empty() && !is_in_solid_
                       ? message("an STL file begins with 'solid', not {}", excerpt(written))
                       : message("expected 'facet' or 'endsolid', not {}", excerpt(written)));
        } else if (corner_count_ > 0 && !word.empty() && word != "endloop") {
            refuse(message("expected 'vertex', 'endloop' or 'endfacet', not {}", excerpt(written)));
        }
    }

    void take_corner() {
        const std::size_t number = triangles_.size() + 1;
        if (!is_in_facet_) refuse("this vertex is in no facet");
        if (corner_count_ == 3)
            refuse(
                message("facet {} has more than 3 corners. Export the mesh as triangles", number));
        for (auto& coordinate : corners_[corner_count_++]) {
            const auto word = next_word();
            if (word.empty()) refuse(message("a corner of triangle {} needs 3 numbers", number));
            auto value = parse_real(word);
            // Blanks part the numbers, so a comma within one is the writer's decimal mark.
            if (!value) value = parse_real(word, DecimalMark::comma);
            if (!value) refuse(message("in triangle {}, {}", number, why_no_number(word)));
            if (!std::isfinite(*value))
                refuse(message("corner {} of triangle {} has the coordinate {}", corner_count_,
                               number, *value));
            coordinate = *value;
        }
    }

    void end_facet() {
        if (!is_in_facet_) refuse("this 'endfacet' has no 'facet'");
        if (corner_count_ != 3)
            refuse(message("triangle {} has {} corners", triangles_.size() + 1, corner_count_));
        if (triangles_.size() == most_stl_triangles)
            refuse(message("at most {} triangles are taken. Coarsen the mesh", most_stl_triangles));
        triangles_.push_back(corners_);
        is_in_facet_ = false;
    }

    [[noreturn]] void refuse(const std::string& why) const {
        throw FileError("{}:{}: {}", file_.name(), line_, why);
    }

    const ByteSource& file_;
    Index line_ = 0;
    std::string_view rest_;
    bool is_in_solid_ = false;
    bool is_in_facet_ = false;
    std::array<lbm::Vector, 3> corners_{};
    std::size_t corner_count_ = 0;
    StlTriangles triangles_;
};

} // namespace

lbm::Mesh read_stl(const std::filesystem::path& path, const Control& control) {
    const InputFile file(path, control.part(0, 0));
    const auto unpacked = is_gzip(file) ? unpacked_gzip(file, control.part(0, 0)) : nullptr;
    const ByteSource& source = unpacked ? *unpacked : static_cast<const ByteSource&>(file);
    auto triangles =
        is_binary_stl(source) ? read_binary_stl(source, control) : AsciiStl(source).read(control);
    if (triangles.empty()) throw FileError("{}: it has no triangles", file.name());
    control.report(1);
    return {std::make_shared<const StlTriangles>(std::move(triangles))};
}

} // namespace quern::formats
