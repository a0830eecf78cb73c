#include "npy_header.hpp"
#include "vtk_xml.hpp"

#include <quern/formats/flow_fields.hpp>
#include <quern/runtime.hpp>

namespace quern::formats {
namespace {

Index components_of(lbm::Field field, const lbm::Domain& domain) {
    using enum lbm::Field;
    if (field == vorticity) return domain.dimensions == 3 ? 3 : 1;
    const bool is_vector = field == velocity || field == mean_velocity || field == rms_velocity;
    return is_vector ? static_cast<Index>(domain.dimensions) : 1;
}

/// One field on its way into a file.
class FieldElements {
public:
    FieldElements(const lbm::Simulation& simulation, lbm::Field field)
        : simulation_(simulation), field_(field),
          components_(components_of(field, simulation.flow().domain)) {}

    DType dtype() const { return field_ == lbm::Field::solid ? u8 : simulation_.dtype(); }
    Index components() const { return components_; }

    /// Zeros fill each cell up to `width` components.
    void write(OutputFile& file, Index width, double unit, const Control& control) const {
        const auto slabs = slabs_of(simulation_.flow().domain.whole());
        const auto host = simulation_.device().runtime().host();
        for (std::size_t i = 0; i < slabs.size(); ++i) {
            control.report(static_cast<double>(i) / static_cast<double>(slabs.size()));
            auto slab = simulation_.field(field_, slabs[i]).to_device(host).contiguous();
            if (dtype() != u8 && (width != components_ || unit != 1))
                slab = dtype() == f32 ? recast<float>(slab, width, unit)
                                      : recast<double>(slab, width, unit);
            file.write({static_cast<const char*>(slab.bytes()), slab.size() * dtype().size()});
        }
    }

private:
    template <class T> Tensor recast(const Tensor& slab, Index width, double unit) const {
        const Index cells = slab.size() / components_;
        auto result = Tensor::empty({cells, width}, dtype(), slab.device());
        const T* from = slab.data<const T>();
        T* to = result.data<T>();
        for (Index cell = 0; cell < cells; ++cell)
            for (Index axis = 0; axis < width; ++axis)
                *to++ = axis < components_ ? static_cast<T>(*from++ / unit) : 0;
        return result;
    }

    const lbm::Simulation& simulation_;
    lbm::Field field_;
    Index components_;
};

/// In the order of their declaration, and each once.
std::vector<lbm::Field> fields_for_vti(const lbm::Simulation& simulation,
                                       std::span<const lbm::Field> wanted) {
    std::vector<lbm::Field> fields;
    for (std::size_t i = 0; i < lbm::field_names.size(); ++i) {
        const auto field = static_cast<lbm::Field>(i);
        const bool is_wanted =
            wanted.empty() ? field != lbm::Field::density : std::ranges::count(wanted, field) > 0;
        const bool marks_bodies = field == lbm::Field::solid && !simulation.flow().bodies.empty();
        if ((is_wanted || marks_bodies) && simulation.has(field)) fields.push_back(field);
    }
    return fields;
}

/// What ParaView and its filters take first.
std::string active_arrays(std::span<const lbm::Field> fields) {
    std::vector<std::string> attributes;
    if (std::ranges::count(fields, lbm::Field::pressure) > 0)
        attributes.emplace_back(R"(Scalars="pressure")");
    if (std::ranges::count(fields, lbm::Field::velocity) > 0)
        attributes.emplace_back(R"(Vectors="velocity")");
    return join(attributes, " ");
}

} // namespace

std::vector<lbm::Region> slabs_of(const lbm::Region& region) {
    constexpr Index most_cells = Index{1} << 18;
    std::vector<lbm::Region> slabs;
    if (region.size() <= 0) return slabs;
    const Index rows = std::max<Index>(most_cells / region.extent(0), 1);
    const Index planes = std::max<Index>(rows / region.extent(1), 1);
    const auto& [begin, end] = region;
    for (Index z = begin[2]; z < end[2]; z += planes)
        for (Index y = begin[1]; y < end[1]; y += rows)
            slabs.push_back({{begin[0], y, z},
                             {end[0], std::min(y + rows, end[1]), std::min(z + planes, end[2])}});
    return slabs;
}

void write_vti(const std::filesystem::path& path, const lbm::Simulation& simulation,
               std::span<const lbm::Field> fields, const Control& control) {
    const auto& domain = simulation.flow().domain;
    const bool is_flat = domain.dimensions == 2;
    const auto extent =
        message("0 {} 0 {} 0 {}", domain.cells[0], domain.cells[1], is_flat ? 0 : domain.cells[2]);
    VtkXml xml("ImageData",
               message(R"(WholeExtent="{}" Origin="{} {} {}" Spacing="{}")", extent,
                       domain.origin[0], domain.origin[1], is_flat ? 0 : domain.origin[2],
                       join(std::vector(3, domain.spacing), " ")));
    xml.add_time(simulation.time());
    xml.open("Piece", message(R"(Extent="{}")", extent));
    const auto written = fields_for_vti(simulation, fields);
    xml.open("CellData", active_arrays(written));
    const double share = 1 / static_cast<double>(std::max<std::size_t>(written.size(), 1));
    double done = 0;
    for (const auto field : written) {
        const FieldElements elements(simulation, field);
        // VTK's filters take only vectors of three components.
        const Index width = elements.components() > 1 ? 3 : 1;
        const auto part = control.part(done, done + share);
        xml.add({std::string(lbm::field_names.at(static_cast<std::size_t>(field))),
                 elements.dtype(), domain.whole().size(), width,
                 [=](OutputFile& file) { elements.write(file, width, 1, part); }});
        done += share;
    }
    xml.write(path);
}

void write_field_npy(const std::filesystem::path& path, const lbm::Simulation& simulation,
                     lbm::Field field, double unit, const Control& control) {
    if (!std::isfinite(unit) || unit == 0)
        throw InvalidArgument("cannot write {} in units of {}", path, unit);
    const auto& domain = simulation.flow().domain;
    const FieldElements elements(simulation, field);
    Shape shape;
    for (auto axis = domain.dimensions; axis-- > 0;) shape.push_back(domain.cells[axis]);
    if (elements.components() > 1) shape.push_back(elements.components());
    OutputFile file(path);
    file.write(npy_header_bytes(elements.dtype(), shape));
    elements.write(file, elements.components(), unit, control);
    file.commit();
}

} // namespace quern::formats
