#include "lbm/inspection.hpp"

#include "lbm/folder.hpp"
#include "lbm/forecast.hpp"
#include "lbm/pictures.hpp"
#include "text_table.hpp"

#include <cmath>

namespace quern::command::flows {
namespace {

Json flaws_json(const lbm::BodyReport& report) {
    auto flaws = Json::array();
    for (const auto& flaw : report.flaws)
        flaws.push_back({{"kind", flaw.kind == lbm::Flaw::Kind::hole ? "hole" : "thin part"},
                         {"position", flaw.position},
                         {"size", flaw.size}});
    return flaws;
}

std::string extent_text(const lbm::BodyReport& report, std::size_t dimensions) {
    std::vector<std::string> spans;
    spans.reserve(dimensions);
    for (std::size_t axis = 0; axis < dimensions; ++axis)
        spans.push_back(
            std::isfinite(report.high[axis] - report.low[axis])
                ? message("{} to {}", rounded(report.low[axis]), rounded(report.high[axis]))
                : "endless");
    return join(spans);
}

void add_bodies(const lbm::Flow& flow, const lbm::Voxels& voxels,
                std::span<const lbm::BodyReport> reports, Result& result) {
    const auto dimensions = flow.domain.dimensions;
    const double cell = std::pow(flow.domain.spacing, static_cast<double>(dimensions));
    const auto* measure = dimensions == 2 ? "area (m²)" : "volume (m³)";
    TextRows rows{{"body", "cells", message("their {}", measure), "its own", "holes", "thin parts",
                   "lies within (m)"}};
    auto& bodies = result.json["bodies"] = Json::array();
    for (std::size_t index = 0; index < reports.size(); ++index) {
        const auto& body = flow.bodies[index];
        const auto& report = reports[index];
        const double filled = static_cast<double>(report.cells) * cell;
        const double area = body.reference_area
                                ? *body.reference_area
                                : voxels.frontal_area(index, flow.reference.drag_direction);
        bodies.push_back({{"name", printable(body.name)},
                          {"role", body.is_duct ? "duct" : "obstacle"},
                          {"cells", report.cells},
                          {"voxel_volume", filled},
                          {"volume", report.volume ? Json(*report.volume) : Json()},
                          {"reference_area", area},
                          {"low", report.low},
                          {"high", report.high},
                          {"holes", report.holes},
                          {"thin_parts", report.thin_parts},
                          {"flaws", flaws_json(report)}});
        rows.push_back({printable(body.name), to_text(report.cells), rounded(filled),
                        report.volume ? rounded(*report.volume) : "-", to_text(report.holes),
                        to_text(report.thin_parts), extent_text(report, dimensions)});
    }
    if (!reports.empty()) result.text += '\n' + aligned(rows) + '\n';
}

} // namespace

std::vector<lbm::BodyReport> inspect_bodies(Session& session, const lbm::Flow& flow,
                                            const lbm::Voxels& voxels,
                                            std::vector<std::string>& warnings) {
    std::vector<lbm::BodyReport> reports;
    for (std::size_t body = 0; body < flow.bodies.size(); ++body) {
        reports.push_back(voxels.report(body, session.control("inspecting")));
        for (const auto& warning : reports.back().warnings) {
            warnings.push_back(printable(warning));
            session.console().warning(warning);
        }
    }
    return reports;
}

Result dry_run(Session& session, const Job& job) {
    const auto& flow = job.flow();
    const auto picture =
        writable_in(session.arguments().text("output").value_or("."), "voxels.png");
    auto result = forecast(job, 0);
    auto warnings = job.setup.warnings;
    const double bytes = lbm::bytes_needed(flow, job.setup, job.dtype);
    if (const auto room = static_cast<double>(job.device.info().memory_bytes); bytes > room)
        warnings.push_back(message("the run needs {}, but {} has {}", bytes_text(bytes),
                                   job.device.id(), bytes_text(room)));
    for (const auto& warning : warnings) session.console().warning(warning);

    const auto control = session.control("filling cells");
    const lbm::Voxels voxels(flow.domain, flow.bodies, flow.periodic_axes(), control);
    const auto reports = inspect_bodies(session, flow, voxels, warnings);
    draw_voxels(picture, flow, voxels, reports);
    try {
        // An inlet that no duct reaches shows only here.
        lbm::links_of(flow, job.setup, voxels, control);
    } catch (const InvalidArgument& error) {
        throw InvalidArgument("{}. {} shows the cells", error.what(), picture.string());
    }
    result.json.update(Json{{"device", job.device.id()},
                            {"precision", to_string(job.dtype)},
                            {"fluid_cells", std::ranges::count(voxels.owners(), 0)},
                            {"warnings", warnings},
                            {"picture", printable(picture.string())}});
    add_bodies(flow, voxels, reports, result);
    result.text += message("wrote {}\n", picture.string());
    return result;
}

} // namespace quern::command::flows
