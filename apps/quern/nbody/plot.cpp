#include "nbody/plot.hpp"
#include "markup.hpp"
#include "nbody/density_plot.hpp"
#include "nbody/orbit_plot.hpp"
#include "nbody/panel.hpp"
#include "plot_parts.hpp"

namespace quern::command {

struct EnergyError {
    double time;
    double size;
};

/// Of things that come one by one, every so-manyth begins a record.
struct Thinning {
    Index given = 0;
    Index stride = 1;
};

namespace {

constexpr Index most_orbits = 32;
constexpr std::size_t most_sightings = 25000;
constexpr std::size_t most_errors = 4096;
constexpr double energy_plot_height = 150;

/// Powers of ten, with room below them for the errors that are 0.
Panel energy_panel(std::span<const EnergyError> errors, double top) {
    double low = 1e300;
    double high = 0;
    for (const auto& [time, size] : errors) {
        if (size > 0) low = std::min(low, size);
        high = std::max(high, size);
    }
    if (high == 0) low = high = 2e-16;
    const double first = errors.front().time;
    const double last = errors.back().time;
    const double margin = first == last ? std::max(std::abs(first), 1.0) : 0;
    const double highest = std::floor(std::log10(high)) + 1;
    const double lowest = std::clamp(std::floor(std::log10(low)), highest - 20, highest - 2);
    return {PlotFrame::left,
            top,
            PlotFrame::width,
            energy_plot_height,
            {first - margin, last + margin},
            {lowest - (highest - lowest) / 7, highest}};
}

std::string drawn_energy_errors(std::vector<EnergyError> errors, const nbody::Units& units,
                                double top) {
    std::ranges::sort(errors, {}, &EnergyError::time);
    const auto panel = energy_panel(errors, top);
    auto svg = panel.drawn_across(units.time.label("time"), true) +
               panel.drawn_name_upwards("relative energy error") +
               svg_text(panel.left - 7, panel.bottom() + 4, "end", "0");
    const double decades = std::round((panel.upwards.high - panel.upwards.low) * 7 / 8);
    const auto highest = static_cast<int>(panel.upwards.high);
    for (int power = highest; power >= highest - decades;
         power -= static_cast<int>(std::ceil(decades / 6)))
        svg += svg_line(panel.left, panel.y(power), panel.width, 0, R"(stroke="#e4e4e4")") +
               svg_text(panel.left - 7, panel.y(power) + 4, "end", power_of_ten_text(power));
    svg += panel.drawn_border();

    Curve curve;
    double last_dot = 0;
    for (const auto& [time, size] : errors) {
        const double x = panel.x(time);
        const double y =
            size == 0 ? panel.bottom() : panel.y(std::max(std::log10(size), highest - decades));
        if (size > 0) curve.add(x, y);
        if ((size == 0 || errors.size() < 40) && x > last_dot + 4)
            svg += svg_dot(last_dot = x, y, series_colours[0]);
    }
    return svg + curve.drawn(series_colours[0], 1.2);
}

/// Keeps every second time, and the last.
void drop_alternate_times(std::vector<Sighting>& sightings) {
    const double last = sightings.back().time;
    std::size_t kept = 0;
    bool keeps = false;
    double time = last;
    for (const auto& sighting : sightings) {
        if (std::exchange(time, sighting.time) != sighting.time) keeps = !keeps;
        if (keeps || time == last) sightings[kept++] = sighting;
    }
    sightings.resize(kept);
}

} // namespace

struct NbodyPlot::Records {
    std::vector<Sighting> sightings;
    /// At the start and, once there is a later one, at the end.
    std::vector<DensityMap> maps;
    std::vector<EnergyError> errors;
    /// Of the sightings, and of the errors.
    std::vector<Thinning> thinning{2};

    /// Calls `visit(name, vector)` for all that a checkpoint holds.
    template <class Self, class Visit> static void visit_all(Self& self, const Visit& visit) {
        visit("plot.sightings", self.sightings);
        visit("plot.maps", self.maps);
        visit("plot.errors", self.errors);
        visit("plot.thinning", self.thinning);
    }

    /// The latest time is always there, but makes way for the next unless it is its turn to stay.
    void add_sightings(double time, const nbody::Bodies& bodies, std::span<const Index> ids) {
        auto& [given, stride] = thinning[0];
        if (!sightings.empty() && sightings.back().time == time) return;
        if (!sightings.empty() && (given - 1) % stride != 0)
            for (const double last = sightings.back().time;
                 !sightings.empty() && sightings.back().time == last;)
                sightings.pop_back();
        ++given;
        for (Index i = 0; const auto& body : nbody::list_of(bodies)) {
            if (std::isfinite(std::hypot(body.position[0], body.position[1], body.position[2])))
                sightings.push_back({time, ids.empty() ? i : ids[i], body});
            ++i;
        }
        if (sightings.size() <= most_sightings) return;
        drop_alternate_times(sightings);
        stride *= 2;
    }

    /// Each record is the largest error of its stretch.
    void add_error(const EnergyError& error) {
        auto& [given, stride] = thinning[1];
        if (given++ % stride == 0 || errors.empty())
            errors.push_back(error);
        else
            errors.back() = {error.time, std::max(error.size, errors.back().size)};
        if (errors.size() < most_errors || given % stride != 0) return;
        for (std::size_t i = 0; i < most_errors / 2; ++i)
            errors[i] = {errors[2 * i].time, std::max(errors[2 * i].size, errors[2 * i + 1].size)};
        errors.resize(most_errors / 2);
        stride *= 2;
    }
};

// The records are kept as their bytes. If their layout changes, so must this.
constexpr Index plot_records_version = 1;

NbodyPlot::NbodyPlot(const SavedState* resumed) : records_(std::make_unique<Records>()) {
    if (!resumed || !resumed->has("plot.version") ||
        resumed->get<Index>("plot.version") != plot_records_version)
        return;
    Records::visit_all(*records_, [&]<class T>(std::string_view name, std::vector<T>& records) {
        const auto& bytes = resumed->get<std::string>(name);
        records.resize(bytes.size() / sizeof(T));
        std::copy_n(bytes.data(), records.size() * sizeof(T),
                    reinterpret_cast<char*>(records.data()));
    });
    const auto& thinning = records_->thinning;
    if (thinning.size() != 2 || thinning[0].stride < 1 || thinning[1].stride < 1 ||
        records_->maps.size() > 2)
        throw FileError("{} is damaged: its plot makes no sense", resumed->source);
}

NbodyPlot::NbodyPlot(NbodyPlot&&) noexcept = default;
NbodyPlot& NbodyPlot::operator=(NbodyPlot&&) noexcept = default;
NbodyPlot::~NbodyPlot() = default;

void NbodyPlot::add_bodies(double time, const nbody::Bodies& bodies, std::span<const Index> ids) {
    auto& maps = records_->maps;
    if (maps.empty() && (bodies.count() <= most_orbits || !records_->sightings.empty()))
        return records_->add_sightings(time, bodies, ids);
    if (!maps.empty() && maps.back().time == time) return;
    if (maps.size() < 2) maps.emplace_back();
    maps.back().fill(time, bodies, maps.size() == 2 ? maps.data() : nullptr);
}

bool NbodyPlot::follows_orbits() const { return records_->maps.empty(); }

void NbodyPlot::add_energy_error(double time, double error) {
    const auto& errors = records_->errors;
    if (std::isfinite(error) && (errors.empty() || errors.back().time != time))
        records_->add_error({time, std::abs(error)});
}

void NbodyPlot::save(SavedState& state) const {
    state.items["plot.version"] = plot_records_version;
    Records::visit_all(*records_, [&]<class T>(const char* name, const std::vector<T>& records) {
        static_assert(std::is_trivially_copyable_v<T>);
        state.items[name] =
            std::string(reinterpret_cast<const char*>(records.data()), records.size() * sizeof(T));
    });
}

std::string NbodyPlot::drawn(const formats::BodiesFile& file, const std::string& title,
                             const std::string& subtitle) const {
    const auto& [sightings, maps, errors, thinning] = *records_;
    std::string svg;
    double bottom = PlotFrame::top;
    if (!maps.empty())
        std::tie(svg, bottom) = std::pair(drawn_density(maps, file.units), density_plot_bottom);
    else if (!sightings.empty())
        std::tie(svg, bottom) = std::pair(drawn_orbits(sightings, file), orbit_plot_bottom);
    if (!errors.empty()) {
        svg += drawn_energy_errors(errors, file.units, bottom + 14);
        bottom += energy_plot_height + 64;
    }
    return svg_picture(title, subtitle, svg, bottom);
}

} // namespace quern::command
