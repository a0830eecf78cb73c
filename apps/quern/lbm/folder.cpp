#include "lbm/folder.hpp"

#include "lbm/pictures.hpp"

#include <quern/formats/output_file.hpp>

#include <fmt/format.h>

namespace quern::command::flows {
namespace {

using lbm::Field;

struct NamedField {
    Field field;
    const char* name;
};
constexpr std::array<NamedField, 4> pictured{{{Field::velocity, "speed"},
                                              {Field::pressure, "pressure"},
                                              {Field::vorticity, "vorticity"},
                                              {Field::mean_velocity, "mean_speed"}}};

} // namespace

std::filesystem::path writable_in(const std::filesystem::path& folder, std::string_view file) {
    if (folder.empty()) throw InvalidArgument("-o needs the name of a folder");
    std::error_code error;
    if (std::filesystem::is_regular_file(folder, error))
        throw FileError("{} is a file, but -o takes a folder", folder.string());
    std::filesystem::create_directories(folder, error);
    if (error) throw FileError("cannot make the folder {}: {}", folder.string(), error.message());
    formats::require_writable(folder / file);
    return folder / file;
}

Folder::Folder(std::filesystem::path path, const Job& job, lbm::Simulation& simulation,
               bool is_resumed)
    : path_(std::move(path)), job_(job), simulation_(simulation),
      log_(path_, simulation, is_resumed) {
    if (const auto every = job.described.output.every) {
        frame_steps_ = std::max<Index>(job.steps_in(*every), 1);
        series_.emplace(path_ / "fields.pvd", simulation, is_resumed);
        if (!is_resumed) add_frame();
    }
    simulation.on_record([this](const lbm::Record& record) { log_.add(record); });
}

Folder::~Folder() { simulation_.on_record({}); }

void Folder::add_frame() {
    if (!series_) return;
    const auto& output = job_.described.output;
    series_->add(simulation_, output.fields);
    if (!output.has_frame_pictures) return;
    for (const auto& [field, name] : {pictured[0], pictured[2]})
        draw_field(path_ / fmt::format("{}_{:09}.png", name, simulation_.steps()), simulation_,
                   field, output.slice);
}

std::string Folder::finish(const Control& control) {
    flush();
    names_ = {"fields.vti"};
    formats::write_vti(path_ / names_.front(), simulation_, job_.described.output.fields,
                       control.part(0, 0.6));
    const Control unwatched{control.stop};
    for (const auto field : {Field::velocity, Field::density, Field::pressure, Field::solid,
                             Field::mean_velocity, Field::mean_pressure, Field::rms_velocity}) {
        if (!simulation_.has(field) || (field == Field::solid && job_.flow().bodies.empty()))
            continue;
        const bool is_speed = field == Field::velocity || field == Field::mean_velocity ||
                              field == Field::rms_velocity;
        names_.push_back(message("{}.npy", name_of(field, lbm::field_names)));
        formats::write_field_npy(path_ / names_.back(), simulation_, field,
                                 is_speed ? job_.flow().reference.speed : 1, unwatched);
    }
    for (const auto& [field, name] : pictured) {
        if (!simulation_.has(field)) continue;
        control.report(0.9);
        names_.push_back(message("{}.png", name));
        draw_field(path_ / names_.back(), simulation_, field, job_.described.output.slice);
    }
    if (series_) names_.emplace_back("fields.pvd");
    for (const auto& log : log_.paths()) names_.push_back(log.filename().string());
    return message("wrote to {}: {}\n", path_.string(), join(names_));
}

std::vector<std::string> Folder::left_by_others() const {
    std::vector<std::string> others;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(path_, error)) {
        const auto name = entry.path().filename().string();
        const bool is_result = name == "solid.npy" || name == "probes.csv" ||
                               name == "fields.pvd" || name == "rms_velocity.npy" ||
                               name.starts_with("mean_") ||
                               (name.starts_with("forces_") && name.ends_with(".csv"));
        if (is_result && std::ranges::count(names_, name) == 0) others.push_back(name);
    }
    std::ranges::sort(others);
    return others;
}

} // namespace quern::command::flows
