#include "lbm/summary.hpp"

#include "lbm/forecast.hpp"
#include "text_table.hpp"

#include <fmt/format.h>

namespace quern::command::flows {
namespace {

/// What is reported of a coefficient that changes with time.
enum class Figure : std::uint8_t { last, most, mean };

Figure figure_for(const lbm::Simulation& simulation, const lbm::Coefficients& coefficients) {
    if (simulation.regime() == lbm::Regime::periodic) return Figure::most;
    const bool is_averaged = simulation.has(lbm::Field::mean_velocity);
    const bool is_steady = simulation.regime() == lbm::Regime::steady;
    return is_steady || is_averaged || coefficients.strouhal ? Figure::mean : Figure::last;
}

double chosen(Figure figure, const lbm::Swing& swing, double last) {
    if (figure == Figure::last) return last;
    return figure == Figure::most ? swing.most : swing.mean;
}

std::string swing_text(Figure figure, const lbm::Swing& swing, double last) {
    if (figure == Figure::last || swing.least == swing.most)
        return fmt::format("{:.5g}", chosen(figure, swing, last));
    return fmt::format("{:.5g} on average, from {:.5g} to {:.5g}", swing.mean, swing.least,
                       swing.most);
}

Json swing_json(const lbm::Swing& swing) {
    return {{"mean", swing.mean}, {"least", swing.least}, {"most", swing.most}};
}

std::vector<double> in_plane(const lbm::Vector& vector, const lbm::Domain& domain) {
    return {vector.begin(), vector.begin() + static_cast<Index>(domain.dimensions)};
}

std::string vector_text(std::span<const double> vector) {
    return fmt::format("({:.4g})", fmt::join(vector, ", "));
}

Json report_body(const lbm::Simulation& simulation, std::size_t index, const lbm::Load& load,
                 TextRows& rows) {
    const auto& flow = simulation.flow();
    const auto& body = flow.bodies[index];
    const auto coefficients = simulation.coefficients(index);
    const auto& [drag, lift, strouhal, area] = coefficients;
    const auto figure = figure_for(simulation, coefficients);
    const auto name = printable(body.name);
    const bool is_flat = flow.domain.dimensions == 2;
    const auto force = in_plane(load.force, flow.domain);
    rows.push_back({name + ": force", vector_text(force) + (is_flat ? " N/m" : " N")});
    rows.push_back({name + ": torque", is_flat ? fmt::format("{:.4g} N m/m", load.torque[2])
                                               : vector_text(load.torque) + " N m"});
    Json json{{"name", name},
              {"role", body.is_duct ? "duct" : "obstacle"},
              {"force", force},
              {"torque", is_flat ? Json(load.torque[2]) : Json(load.torque)}};
    if (body.is_duct && !body.reference_area) return json;
    rows.push_back(
        {name + ": reference area", fmt::format("{:.4g} {}", area, is_flat ? "m²/m" : "m²")});
    rows.push_back({name + ": drag coefficient", swing_text(figure, drag, load.drag_coefficient)});
    rows.push_back({name + ": lift coefficient", swing_text(figure, lift, load.lift_coefficient)});
    if (strouhal) rows.push_back({name + ": Strouhal number", fmt::format("{:.4g}", *strouhal)});
    json.update(Json{{"reference_area", area},
                     {"drag_coefficient", chosen(figure, drag, load.drag_coefficient)},
                     {"lift_coefficient", chosen(figure, lift, load.lift_coefficient)},
                     {"strouhal", strouhal ? Json(*strouhal) : Json()},
                     {"drag", swing_json(drag)},
                     {"lift", swing_json(lift)}});
    return json;
}

Json report_probe(const lbm::Simulation& simulation, const lbm::Probe& probe, TextRows& rows) {
    const auto reading = simulation.probe(probe.position);
    const auto velocity = in_plane(reading.velocity, simulation.flow().domain);
    const auto name = printable(probe.name);
    rows.push_back({"probe " + name,
                    fmt::format("{} m/s, {:.5g} Pa", vector_text(velocity), reading.pressure)});
    return {{"name", name}, {"velocity", velocity}, {"pressure", reading.pressure}};
}

/// Into the domain, through the layer of cells beside each inlet and outlet.
Json report_flow_rates(const lbm::Simulation& simulation, TextRows& rows) {
    const auto& domain = simulation.flow().domain;
    const double area = std::pow(domain.spacing, static_cast<double>(domain.dimensions - 1));
    auto rates = Json::object();
    for (std::size_t side = 0; side < 2 * domain.dimensions; ++side) {
        const auto kind = simulation.flow().sides[side].kind;
        if (kind != lbm::Side::Kind::inlet && kind != lbm::Side::Kind::outlet) continue;
        const auto axis = side / 2;
        auto layer = domain.whole();
        layer.begin[axis] = side % 2 == 0 ? 0 : layer.end[axis] - 1;
        layer.end[axis] = layer.begin[axis] + 1;
        const auto velocities = simulation.field(lbm::Field::velocity, layer).to_vector<double>();
        double rate = 0;
        for (auto k = axis; k < velocities.size(); k += domain.dimensions)
            rate += velocities[k] * (side % 2 == 0 ? area : -area);
        rates[lbm::side_names[side]] = rate;
        rows.push_back(
            {message("{} through the {} side", rate < 0 ? "out" : "in", lbm::side_names[side]),
             fmt::format("{:.4g} {}/s", std::abs(rate), domain.dimensions == 2 ? "m²" : "m³")});
    }
    return rates;
}

} // namespace

Result summary(Session& session, const Job& job, const lbm::Simulation& simulation,
               const Timing& timing) {
    const auto& flow = job.flow();
    const auto regime = name_of(simulation.regime(), lbm::regime_names);
    const double updates = static_cast<double>(job.cells()) * static_cast<double>(timing.steps);
    const double mlups = timing.steps > 0 ? updates / timing.stepping / 1e6 : 0;
    auto result = session.report(block_operation, job.device, job.dtype, timing.seconds());
    result.json.update(describe_lattice(job).json);
    result.json.update(Json{{"steps", simulation.steps()},
                            {"time", simulation.time()},
                            {"converged", simulation.regime() != lbm::Regime::developing},
                            {"regime", regime},
                            {"stepping_seconds", timing.stepping},
                            {"mlups", mlups}});
    TextRows rows{{"steps", fmt::format("{}, to {:.5g} s", simulation.steps(), simulation.time())},
                  {"flow", regime},
                  {"speed", fmt::format("{:.0f} million cell updates a second", mlups)}};
    result.json["flow_rates"] = report_flow_rates(simulation, rows);
    auto bodies = Json::array();
    const auto loads = simulation.loads();
    for (std::size_t index = 0; index < flow.bodies.size(); ++index) {
        bodies.push_back(report_body(simulation, index, loads[index], rows));
        if (flow.bodies[index].is_duct || result.json.contains("strouhal")) continue;
        for (const char* key : {"drag_coefficient", "lift_coefficient", "strouhal"})
            result.json[key] = bodies.back()[key];
    }
    auto probes = Json::array();
    for (const auto& probe : flow.watch.probes)
        probes.push_back(report_probe(simulation, probe, rows));
    result.json.update(Json{{"bodies", bodies}, {"probes", probes}});
    result.text += aligned(rows);
    return result;
}

} // namespace quern::command::flows
