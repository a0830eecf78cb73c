// What the user should know about a body before the run.
#include "lbm/geometry/pool.hpp"
#include "lbm/geometry/scene.hpp"

#include <atomic>

namespace quern::lbm::geometry {
namespace {

constexpr std::size_t most_flaws_shown = 8;

Index count_cells(const Scene& scene, const PlacedBody& body, const Control& control) {
    std::atomic<Index> count = 0;
    const auto count_row = [&](const Cell& first) {
        Spans spans;
        body.find_spans({point_of(first), unit_vector(0)}, Extent::touching, spans);
        for (const auto& span : spans) {
            const auto [begin, end] = cells_of(span, scene.domain.cells[0]);
            count += end - begin;
        }
    };
    for_each_row(scene.cells_near(body.bounds(), touch), 0, count_row, control);
    return count;
}

class Reporter {
public:
    Reporter(const Scene& scene, const PlacedBody& body, const Control& control)
        : scene_(scene), body_(body), bounds_(body.shape->bounds().moved(body.positions[0])) {
        report_.cells = count_cells(scene, body, control.part(0, 0.25));
        report_.low = scene.in_metres(bounds_.low);
        report_.high = scene.in_metres(bounds_.high);
        if (const auto volume = enclosed_volume(scene, body))
            report_.volume = *volume * std::pow(scene.domain.spacing, scene.domain.dimensions);
        const bool is_seen = report_.cells > 0 || meets_domain();
        warn_of_place(is_seen);
        warn_of_unit();
        add_holes();
        if (is_seen) add_thin_parts(control.part(0.25, 1));
    }

    const BodyReport& report() const { return report_; }

private:
    template <class... Values> void warn(std::string_view pattern, const Values&... values) {
        report_.warnings.push_back(message("body '{}' ", body_.name) + message(pattern, values...));
    }

    std::string text_of(const Vector& metres) const {
        std::vector<std::string> numbers(scene_.domain.dimensions);
        for (std::size_t axis = 0; axis < numbers.size(); ++axis) {
            const bool is_zero = std::abs(metres[axis]) < touch * scene_.domain.spacing;
            numbers[axis] = rounded(is_zero ? 0 : metres[axis]);
        }
        return '(' + join(numbers) + ')';
    }

    bool meets_domain() const {
        for (std::size_t axis = 0; axis < scene_.domain.dimensions; ++axis)
            if (shadow_area(scene_, body_, unit_vector(axis)) > 0) return true;
        return false;
    }

    void warn_of_place(bool is_seen) {
        const auto box = scene_.box();
        const auto extents =
            message("it reaches from {} to {} m, and the domain from {} to {} m",
                    text_of(report_.low), text_of(report_.high), text_of(scene_.in_metres(box.low)),
                    text_of(scene_.in_metres(box.high)));
        if (!is_seen && scene_.domain.dimensions == 2 &&
            !(bounds_.low[2] < 0 && bounds_.high[2] > 0))
            warn("misses the domain, which cuts it at z = 0: it reaches from z = {} to {} m. "
                 "Change its position",
                 rounded(report_.low[2]), rounded(report_.high[2]));
        else if (!is_seen)
            warn("misses the domain: {}. Change its position or its scale", extents);
        else if (report_.cells == scene_.domain.whole().size() && !body_.is_duct)
            warn("fills the domain: {}. Change its scale, or make it a duct if it holds the fluid",
                 extents);
    }

    /// A file does not say what its numbers are in, so only the size can tell.
    void warn_of_unit() {
        if (!body_.is_drawn) return;
        double size = 0;
        for (std::size_t axis = 0; axis < scene_.domain.dimensions; ++axis)
            if (std::isfinite(bounds_.extent()[axis]))
                size = std::max(size, bounds_.extent()[axis]);
        const double room = scene_.box().longest();
        const auto metres = [&](double cells) { return rounded(cells * scene_.domain.spacing); };
        if (size > 8 * room)
            warn("is {} m across, and the domain {} m: it is probably in another unit. If that is "
                 "millimetres, scale it by 0.001",
                 metres(size), metres(room));
        else if (size > 0 && size < 1)
            warn("is {} m across, and a cell {} m: it is probably in another unit. Check its scale",
                 metres(size), metres(1));
    }

    /// Lists the largest few, in metres, and returns the place of the very largest.
    std::string list(std::vector<Flaw> flaws) {
        std::ranges::stable_sort(flaws, std::greater{}, &Flaw::size);
        flaws.resize(std::min(flaws.size(), most_flaws_shown));
        for (auto& flaw : flaws) {
            flaw = {flaw.kind, scene_.in_metres(flaw.position), flaw.size * scene_.domain.spacing};
            report_.flaws.push_back(flaw);
        }
        return message("{}{} m across at {}", flaws.size() > 1 ? "the largest " : "",
                       rounded(flaws[0].size), text_of(flaws[0].position));
    }

    void add_holes() {
        auto holes = body_.shape->holes();
        report_.holes = std::ssize(holes);
        if (holes.empty()) return;
        for (auto& hole : holes) hole.position = plus(hole.position, body_.positions[0]);
        warn("has {} {} in its surface, {}. Holes are closed with lids: look at the cells, and "
             "mend the mesh if they are not as you meant",
             holes.size(), holes.size() == 1 ? "hole" : "holes", list(holes));
    }

    void add_thin_parts(const Control& control) {
        auto parts = thin_parts(scene_, body_, control);
        if (report_.cells == 0) {
            const auto seen = body_.bounds().within(scene_.box());
            if (parts.empty())
                parts.push_back({Flaw::Kind::thin_part, seen.middle(), seen.longest()});
            warn("holds no cell's centre, so {}: it is thinner than a cell of {} m, {}. Use more "
                 "cells, or thicken it",
                 body_.is_duct ? "no fluid is in it" : "the flow does not see it",
                 rounded(scene_.domain.spacing), list(parts));
        } else if (!parts.empty()) {
            warn("has {} {} thinner than a cell of {} m, {}. The flow does not see what is so "
                 "thin: use more "
                 "cells, or thicken the body there",
                 parts.size(), parts.size() == 1 ? "part" : "parts", rounded(scene_.domain.spacing),
                 list(parts));
        }
        report_.thin_parts = std::ssize(parts);
    }

    const Scene& scene_;
    const PlacedBody& body_;
    Bounds bounds_;
    BodyReport report_;
};

} // namespace

BodyReport report_on(const Scene& scene, std::size_t body, const Control& control) {
    const Reporter reporter(scene, scene.bodies[body], control);
    control.report(1);
    return reporter.report();
}

} // namespace quern::lbm::geometry
