#include "vtk_xml.hpp"
#include "byte_source.hpp"

#include <quern/formats/number.hpp>

#include <bit>

namespace quern::formats {
namespace {

std::string vtk_type_name(DType dtype) {
    const auto code = dtype.raw().code;
    return message("{}{}",
                   code == QUERN_CODE_FLOAT ? "Float"
                   : code == QUERN_CODE_INT ? "Int"
                                            : "UInt",
                   8 * dtype.size());
}

std::uint64_t vtk_bytes(const VtkArray& array) {
    return array.tuples * array.components * array.dtype.size();
}

} // namespace

std::string xml_escaped(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        if (std::string_view("<>&\"'").find(c) != std::string_view::npos)
            escaped += message("&#{};", int{c});
        else
            escaped += static_cast<unsigned char>(c) < ' ' ? '?' : c;
    }
    return escaped;
}

VtkXml::VtkXml(const std::string& type, std::string_view attributes)
    : text_(message("<?xml version=\"1.0\"?>\n<VTKFile type=\"{}\" version=\"1.0\" "
                    "byte_order=\"{}Endian\" header_type=\"UInt64\">\n",
                    type, std::endian::native == std::endian::little ? "Little" : "Big")) {
    open(type, attributes);
}

void VtkXml::open(const std::string& element, std::string_view attributes) {
    text_ += message("<{}{}{}>\n", element, attributes.empty() ? "" : " ", attributes);
    open_.push_back(element);
}

void VtkXml::close() {
    text_ += message("</{}>\n", open_.back());
    open_.pop_back();
}

void VtkXml::add(VtkArray array) {
    text_ += message(R"(<DataArray type="{}" Name="{}")", vtk_type_name(array.dtype),
                     xml_escaped(array.name));
    if (array.components > 1) text_ += message(R"( NumberOfComponents="{}")", array.components);
    if (open_.back() == "FieldData") text_ += message(R"( NumberOfTuples="{}")", array.tuples);
    text_ += message(" format=\"appended\" offset=\"{}\"/>\n", offset_);
    offset_ += sizeof(std::uint64_t) + vtk_bytes(array);
    arrays_.push_back(std::move(array));
}

void VtkXml::add(const std::string& element, std::vector<VtkArray> arrays,
                 std::string_view attributes) {
    open(element, attributes);
    for (auto& array : arrays) add(std::move(array));
    close();
}

void VtkXml::add_time(double time) {
    add("FieldData",
        {{"TimeValue", f64, 1, 1, [time](OutputFile& file) { file.write(bytes_of(time)); }}});
}

void VtkXml::write(const std::filesystem::path& path) {
    while (!open_.empty()) close();
    OutputFile file(path);
    file.write(text_ + "<AppendedData encoding=\"raw\">\n_");
    for (const auto& array : arrays_) {
        file.write(bytes_of(vtk_bytes(array)));
        array.write(file);
    }
    file.write("\n</AppendedData>\n</VTKFile>\n");
    file.commit();
}

GrowingFile::Frame pvd_frame() {
    const auto head = [](Index) -> std::string {
        return "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n"
               "<Collection>\n";
    };
    return {head, "</Collection>\n</VTKFile>\n"};
}

std::optional<double> time_of_pvd_entry(std::string_view line) {
    constexpr std::string_view start = "<DataSet timestep=\"";
    if (!line.starts_with(start) || !line.ends_with("\"/>\n")) return std::nullopt;
    line.remove_prefix(start.size());
    return parse_real(line.substr(0, line.find('"')));
}

std::string pvd_entry(double time, std::string_view file) {
    return message("<DataSet timestep=\"{}\" part=\"0\" file=\"{}\"/>\n", time, xml_escaped(file));
}

} // namespace quern::formats
