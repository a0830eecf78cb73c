#include "bodies/rows.hpp"
#include "bodies/vtk.hpp"
#include "byte_source.hpp"
#include "extension.hpp"
#include "growing_file.hpp"
#include "npy_header.hpp"
#include "text.hpp"
#include "vtk_xml.hpp"

#include <quern/formats/snapshots.hpp>

namespace quern::formats {

enum class SeriesFormat : std::uint8_t { table, npy, vtk_xml, vtk_legacy };

namespace {

using FilePath = std::filesystem::path;

SeriesFormat series_format(const FilePath& path, bool takes_vtk) {
    if (names_table(path)) return SeriesFormat::table;
    if (has_extension(path, ".npy")) return SeriesFormat::npy;
    for (const auto* extension : {".vtp", ".vtu", ".pvd"})
        if (takes_vtk && has_extension(path, extension)) return SeriesFormat::vtk_xml;
    if (takes_vtk && has_extension(path, ".vtk")) return SeriesFormat::vtk_legacy;
    throw FileError("cannot write {}: its extension names no format that quern writes this in. Use "
                    ".csv, .tsv, .txt, .dat{}",
                    path, takes_vtk ? ", .npy, .vtp, .vtu or .vtk" : " or .npy");
}

/// Of rows of f64. NumPy pads the header, so that it is as long for any count of them.
GrowingFile::Frame rows_frame(SeriesFormat format, Index width) {
    if (format != SeriesFormat::npy) return {};
    return {[width](Index rows) { return npy_header_bytes(f64, {rows, width}); }};
}

GrowingFile::Frame index_frame(SeriesFormat format) {
    const auto fixed = [](std::string_view head) {
        return [head](Index) { return std::string(head); };
    };
    if (format == SeriesFormat::vtk_xml) return pvd_frame();
    if (format == SeriesFormat::vtk_legacy)
        return {fixed(R"({"file-series-version": "1.0", "files": [)"), "\n]}\n"};
    return {fixed("number,time,bodies,file\n")};
}

FilePath index_path(FilePath path, SeriesFormat format) {
    if (format == SeriesFormat::vtk_xml) return path.replace_extension(".pvd");
    if (format == SeriesFormat::vtk_legacy) return path += ".series";
    return path.replace_extension() += "_index.csv";
}

std::string json_escaped(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        if (c == '"' || c == '\\') escaped += '\\';
        escaped += static_cast<unsigned char>(c) < ' ' ? '?' : c;
    }
    return escaped;
}

/// Rows of another kind must not follow those that a file has.
void require_same_options(const FilePath& path, const SnapshotOptions& options,
                          const SavedState* resumed) {
    if (!options.in_one_file || !resumed || !resumed->has("trajectory.file") ||
        resumed->get<std::string>("trajectory.file") != path.filename())
        return;
    if ((resumed->get<Index>("trajectory.as_elements") != 0) != options.as_elements)
        throw InvalidArgument("cannot continue {}: it was begun with {}. Name another file", path,
                              options.as_elements ? "positions and velocities"
                                                  : "orbital elements");
}

constexpr auto log_columns = std::to_array<std::string_view>(
    {"time", "step", "kinetic", "potential", "total", "energy_error", "px", "py", "pz", "lx", "ly",
     "lz", "energy_removed"});

} // namespace

struct SnapshotWriter::Series {
    FilePath path;
    SnapshotOptions options;
    SeriesFormat format;
    GrowingFile growing;

    Series(const FilePath& name, const SnapshotOptions& chosen, SeriesFormat kind,
           const SavedState* resumed)
        : path(name), options(chosen), format(kind),
          growing(chosen.in_one_file ? name : index_path(name, kind),
                  chosen.in_one_file ? rows_frame(kind, 9) : index_frame(kind),
                  chosen.in_one_file ? "trajectory." : "snapshots.", resumed) {}

    FilePath next_file() const {
        const auto extension = has_extension(path, ".pvd") ? ".vtp" : path.extension().string();
        return numbered_path(path, growing.records(), 6, extension);
    }

    BodyRows rows_of(const BodiesFile& file) const {
        return format == SeriesFormat::npy ? BodyRows::for_array(file, options.as_elements, true)
                                           : BodyRows::for_snapshot(file, options.as_elements);
    }

    std::string index_entry(double time, Index bodies) const {
        const auto name = next_file().filename().string();
        if (format == SeriesFormat::vtk_xml) return pvd_entry(time, name);
        if (format == SeriesFormat::vtk_legacy)
            return (growing.is_empty() ? "\n{" : ",\n{") +
                   message(R"("name": "{}", "time": {})", json_escaped(name), time) + '}';
        return message("{},{},{},{}\n", growing.records(), time, bodies, written_cell(name, ','));
    }

    void write_numbered(double time, const BodiesFile& file, const Control& control) {
        const Index count = file.bodies.count();
        // f32 holds whole numbers only so far.
        const Index last_id = file.ids.empty() ? count : file.ids.back();
        if (format >= SeriesFormat::vtk_xml)
            write_vtk_bodies(next_file(), time, file, control);
        else
            write_body_rows(next_file(), rows_of(file), count,
                            last_id > 1 << 24 ? f64 : file.bodies.masses.dtype(), control);
        growing.append(time, 1, [&](const ByteSink& sink) { sink(index_entry(time, count)); });
    }

    void append_rows(double time, const BodiesFile& file, const Control& control) {
        const auto rows = rows_of(file);
        growing.append(time, file.bodies.count(), [&](const ByteSink& sink) {
            if (format == SeriesFormat::npy) return rows.write_binary(f64, time, control, sink);
            const char separator = separator_for(path);
            if (growing.is_empty()) sink(rows.header(separator, true));
            rows.write_text(separator, time, control, sink);
        });
    }
};

SnapshotWriter::SnapshotWriter(const FilePath& path, const SnapshotOptions& options,
                               const SavedState* resumed) {
    const auto format = series_format(path, !options.in_one_file && !options.as_elements);
    require_same_options(path, options, resumed);
    make_folders_for(path);
    series_ = std::make_unique<Series>(path, options, format, resumed);
}

SnapshotWriter::SnapshotWriter(SnapshotWriter&&) noexcept = default;
SnapshotWriter& SnapshotWriter::operator=(SnapshotWriter&&) noexcept = default;
SnapshotWriter::~SnapshotWriter() = default;

void SnapshotWriter::write(double time, const BodiesFile& file, const Control& control) {
    if (series_->growing.ends_at(time)) return;
    if (series_->options.in_one_file) return series_->append_rows(time, file, control);
    series_->write_numbered(time, file, control);
}

Index SnapshotWriter::count() const { return series_->growing.records(); }
const FilePath& SnapshotWriter::index() const { return series_->growing.path(); }

std::optional<FilePath> SnapshotWriter::leftover() const {
    if (std::error_code ignored;
        series_->options.in_one_file || !exists(series_->next_file(), ignored))
        return std::nullopt;
    return series_->next_file();
}

void SnapshotWriter::save(SavedState& state) const {
    series_->growing.save(state);
    if (series_->options.in_one_file)
        state.items["trajectory.as_elements"] = Index{series_->options.as_elements ? 1 : 0};
}

struct InvariantLog::Rows {
    SeriesFormat format;
    GrowingFile growing;

    Rows(const FilePath& path, SeriesFormat kind, const SavedState* resumed)
        : format(kind), growing(path, rows_frame(kind, log_columns.size()), "log.", resumed) {}
};

InvariantLog::InvariantLog(const FilePath& path, const SavedState* resumed) {
    const auto format = series_format(path, false);
    make_folders_for(path);
    rows_ = std::make_unique<Rows>(path, format, resumed);
}

InvariantLog::InvariantLog(InvariantLog&&) noexcept = default;
InvariantLog& InvariantLog::operator=(InvariantLog&&) noexcept = default;
InvariantLog::~InvariantLog() = default;

void InvariantLog::write(double time, Index step, const nbody::Invariants& invariants,
                         double energy_error) {
    auto& growing = rows_->growing;
    if (growing.ends_at(time)) return;
    const auto& [energy, removed, p, l] = invariants;
    const std::array<double, log_columns.size()> row{time,           static_cast<double>(step),
                                                     energy.kinetic, energy.potential,
                                                     energy.total(), energy_error,
                                                     p[0],           p[1],
                                                     p[2],           l[0],
                                                     l[1],           l[2],
                                                     removed};
    growing.append(time, 1, [&](const ByteSink& sink) {
        if (rows_->format == SeriesFormat::npy) return sink(bytes_of(row));
        const std::string separator{separator_for(growing.path())};
        if (growing.is_empty()) sink(join(log_columns, separator) + '\n');
        sink(to_text(time) + separator + to_text(step) + separator +
             join(std::span(row).subspan(2), separator) + '\n');
    });
}

void InvariantLog::save(SavedState& state) const { rows_->growing.save(state); }

} // namespace quern::formats
