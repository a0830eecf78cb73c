#include "lbm/forecast.hpp"

#include "text_table.hpp"

#include <quern/lbm/block.hpp>

namespace quern::command::flows {
namespace {

double trial_updates_per_second(const Job& job) {
    auto cells = job.flow().domain.cells;
    const Index most = job.device.is_host() ? 1 << 20 : 1 << 22;
    while (cells[0] * cells[1] * cells[2] > most) {
        auto& longest = *std::ranges::max_element(cells);
        longest = longest * 3 / 4;
    }
    auto scheme = job.setup.scheme;
    scheme.periodic = (1U << job.flow().domain.dimensions) - 1;
    lbm::Block block(scheme, zeros({cells[2], cells[1], cells[0]}, u8, job.device), {}, job.dtype);
    const auto seconds_for = [&](Index steps) {
        const auto scales = ones({steps, scheme.groups}, job.dtype, job.device);
        return seconds_of([&] {
            block.advance(scales);
            job.device.synchronize();
        });
    };
    seconds_for(2);
    for (Index steps = 2;; steps *= 4)
        if (const double seconds = seconds_for(steps); seconds > 0.004)
            return static_cast<double>(steps * block.whole().size()) / seconds;
}

std::string rough_duration(double seconds) {
    if (seconds < 1) return "under a second";
    if (seconds < 100) return message("about {} s", std::llround(seconds));
    if (seconds < 6000) return message("about {} minutes", std::llround(seconds / 60));
    if (seconds < 2 * 86400) return message("about {} hours", std::llround(seconds / 3600));
    return message("about {} days", rounded(std::round(seconds / 86400)));
}

std::string method_text(const Job& job) {
    const auto& scheme = job.setup.scheme;
    auto text = message("{}, {}", name_of(scheme.lattice, lbm::lattice_names),
                        name_of(scheme.collision, lbm::collision_names));
    if (scheme.smagorinsky > 0) text += message(", Smagorinsky {}", scheme.smagorinsky);
    text += message(", in {}", job.dtype);
    return scheme.storage == lbm::Storage::half ? text + " with 16-bit storage" : text;
}

double bytes_of(const Job& job) { return lbm::bytes_needed(job.flow(), job.setup, job.dtype); }

TextRows lattice_rows(const Job& job) {
    const auto& flow = job.flow();
    const auto& setup = job.setup;
    const auto cells = std::span(flow.domain.cells).first(flow.domain.dimensions);
    return {
        {"case", printable(flow.name)},
        {"cells", message("{}, of {} m", join(cells, " x "), rounded(setup.dx))},
        {"Reynolds number", message("{}, by {} m and {} m/s", rounded(flow.reynolds()),
                                    rounded(flow.reference.length), rounded(flow.reference.speed))},
        {"method", method_text(job)},
        {"time step", rounded(setup.dt) + " s"},
        {"Mach number", rounded(setup.mach)},
        {"relaxation time", message("0.5 + {}", rounded(3 * setup.scheme.viscosity))},
        {"memory", message("{} on {}", bytes_text(bytes_of(job)), job.device.id())}};
}

} // namespace

Result describe_lattice(const Job& job) {
    const auto& flow = job.flow();
    const auto& setup = job.setup;
    const auto& scheme = setup.scheme;
    const auto part = [&](const auto& all) {
        return std::vector(all.begin(), all.begin() + static_cast<Index>(flow.domain.dimensions));
    };
    return {{{"case", printable(flow.name)},
             {"size", part(flow.domain.cells)},
             {"origin", part(flow.domain.origin)},
             {"dx", setup.dx},
             {"dt", setup.dt},
             {"reynolds", flow.reynolds()},
             {"reference_speed", flow.reference.speed},
             {"reference_length", flow.reference.length},
             {"viscosity", flow.fluid.viscosity},
             {"mach", setup.mach},
             {"relaxation_time", setup.relaxation_time()},
             {"lattice", name_of(scheme.lattice, lbm::lattice_names)},
             {"collision", name_of(scheme.collision, lbm::collision_names)},
             {"smagorinsky", scheme.smagorinsky},
             {"storage", scheme.storage == lbm::Storage::half ? "f16" : to_string(job.dtype)},
             {"memory_bytes", bytes_of(job)}},
            aligned(lattice_rows(job))};
}

Result forecast(const Job& job, Index first_step) {
    const auto& duration = job.duration;
    const double rate = trial_updates_per_second(job);
    job.device.trim_pool();
    const auto seconds_to = [&](Index step) {
        return static_cast<double>(std::max<Index>(step - first_step, 0)) *
               static_cast<double>(job.cells()) / rate;
    };
    auto result = describe_lattice(job);
    result.json.update(Json{{"expected_steps", duration.expected},
                            {"most_steps", duration.most},
                            {"expected_seconds", seconds_to(duration.expected)}});
    auto rows = lattice_rows(job);
    rows.push_back({"steps", duration.is_exact
                                 ? to_text(duration.most)
                                 : message("until steady or periodic: perhaps {}, and at most {}",
                                           duration.expected, duration.most)});
    rows.push_back({"expected time", rough_duration(seconds_to(duration.expected))});
    result.text = aligned(rows);
    return result;
}

} // namespace quern::command::flows
