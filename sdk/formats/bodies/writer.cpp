#include "bodies/rows.hpp"
#include "extension.hpp"
#include "npy_header.hpp"

#include <quern/formats/array.hpp>
#include <quern/formats/output_file.hpp>
#include <quern/runtime.hpp>

namespace quern::formats {
namespace {

void write_bodies_as(const std::filesystem::path& path, const BodiesFile& file, bool as_elements,
                     const Control& control) {
    const Index count = file.bodies.count();
    const auto dtype = file.bodies.masses.dtype();
    const bool is_array = is_typed_format(path) || names_matrix_market(path);
    const auto rows = is_array ? BodyRows::for_array(file, as_elements, false)
                               : BodyRows::like_table(file, as_elements);
    if (!is_array || has_extension(path, ".npy"))
        return write_body_rows(path, rows, count, dtype, control);

    const auto array =
        Tensor::empty({count, rows.width()}, dtype, file.bodies.masses.device().runtime().host());
    auto* next = static_cast<char*>(array.writable_bytes());
    rows.write_binary(dtype, {}, control.part(0, 0.2),
                      [&](std::string_view row) { next = std::ranges::copy(row, next).out; });
    write_array(path, array, control.part(0.2, 1));
}

} // namespace

void write_body_rows(const std::filesystem::path& path, const BodyRows& rows, Index count,
                     DType dtype, const Control& control) {
    const bool is_array = has_extension(path, ".npy");
    const char separator = is_array ? '\0' : separator_for(path);
    OutputFile file(path);
    const auto sink = [&](std::string_view bytes) { file.write(bytes); };
    if (is_array) {
        file.write(npy_header_bytes(dtype, {count, rows.width()}));
        rows.write_binary(dtype, {}, control, sink);
    } else {
        file.write(rows.header(separator));
        rows.write_text(separator, {}, control, sink);
    }
    file.commit();
}

void write_bodies(const std::filesystem::path& path, const BodiesFile& file,
                  const Control& control) {
    write_bodies_as(path, file, false, control);
}

void write_elements(const std::filesystem::path& path, const BodiesFile& file,
                    const Control& control) {
    write_bodies_as(path, file, true, control);
}

} // namespace quern::formats
