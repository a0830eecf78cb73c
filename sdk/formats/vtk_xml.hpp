// VTK's XML formats (.vtp, .vtu, .vti and so on), with their arrays appended as raw bytes.
#pragma once

#include "growing_file.hpp"

#include <quern/dtype.hpp>
#include <quern/formats/output_file.hpp>
#include <quern/shape.hpp>

#include <functional>
#include <vector>

namespace quern::formats {

/// Text as the value of an attribute. Control characters, which XML cannot hold, become '?'.
std::string xml_escaped(std::string_view text);

struct VtkArray {
    std::string name;
    DType dtype;
    Index tuples = 0;
    Index components = 1;
    /// Writes all its elements, in this machine's byte order.
    std::function<void(OutputFile&)> write;
};

class VtkXml {
public:
    /// Such as "PolyData", and the attributes of that element.
    explicit VtkXml(const std::string& type, std::string_view attributes = "");

    void open(const std::string& element, std::string_view attributes = "");
    void close();
    void add(VtkArray array);
    /// An element that holds only arrays.
    void add(const std::string& element, std::vector<VtkArray> arrays,
             std::string_view attributes = "");
    /// The time that ParaView shows for the file alone. It goes first.
    void add_time(double time);
    /// Closes what is open, and writes the file whole or not at all.
    void write(const std::filesystem::path& path);

private:
    std::string text_;
    std::vector<std::string> open_;
    std::vector<VtkArray> arrays_;
    std::uint64_t offset_ = 0;
};

/// A .pvd file lists files with their times, a line each.
GrowingFile::Frame pvd_frame();
std::string pvd_entry(double time, std::string_view file);
std::optional<double> time_of_pvd_entry(std::string_view line);

} // namespace quern::formats
