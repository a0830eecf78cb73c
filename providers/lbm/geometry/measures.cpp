// Shadows and cuts, as integrals over the lines that meet a body.
#include "lbm/geometry/pool.hpp"
#include "lbm/geometry/scene.hpp"

#include <numeric>

namespace quern::lbm::geometry {
namespace {

using Profile1d = std::function<double(double)>;

/// An interval in equal strips. Its ends are sampled from just inside, where a face may lie.
struct Strips {
    double low = 0;
    double high = 0;
    Index count = 0;

    double edge(Index k) const {
        return std::lerp(low, high, static_cast<double>(k) / static_cast<double>(count));
    }
    double inside(double at) const {
        const double inset = 1e-9 * (high - low);
        return std::clamp(at, low + inset, high - inset);
    }
};

/// Simpson's rule, which halves the interval until that changes the result by less than `error`.
double refined(const Profile1d& f, double a, double b, const Vector& values, double error,
               int depth) {
    const double middle = (a + b) / 2;
    const Vector left{values[0], f((a + middle) / 2), values[1]};
    const Vector right{values[1], f((middle + b) / 2), values[2]};
    const double coarse = dot(values, {1, 4, 1}) * (b - a) / 6;
    const double fine = dot(plus(left, right), {1, 4, 1}) * (b - a) / 12;
    if (depth == 0 || std::abs(fine - coarse) <= error) return fine;
    return refined(f, a, middle, left, error, depth - 1) +
           refined(f, middle, b, right, error, depth - 1);
}

double integral(const Profile1d& profile, const Strips& strips, double error) {
    const Profile1d f = [&](double at) { return profile(strips.inside(at)); };
    std::vector<double> parts(static_cast<std::size_t>(strips.count));
    for_each_index(strips.count, [&](Index k) {
        const double a = strips.edge(k);
        const double b = strips.edge(k + 1);
        parts[k] = refined(f, a, b, {f(a), f((a + b) / 2), f(b)}, error, 16);
    });
    return std::accumulate(parts.begin(), parts.end(), 0.0);
}

/// The length on which `holds` does. Each change between two samples is found by bisection.
template <class Test> double length_where(const Test& holds, const Strips& strips) {
    double length = 0;
    bool held = holds(strips.inside(strips.low));
    double since = strips.low;
    for (Index k = 1; k <= strips.count; ++k) {
        if (holds(strips.inside(strips.edge(k))) == held) continue;
        double before = strips.edge(k - 1);
        double after = strips.edge(k);
        for (int halving = 0; halving < 24; ++halving) {
            const double middle = (before + after) / 2;
            (holds(strips.inside(middle)) == held ? before : after) = middle;
        }
        if (held) length += after - since;
        since = after;
        held = !held;
    }
    return held ? length + strips.high - since : length;
}

Strips strips_along(const Vector& direction, const Bounds& bounds, Index count) {
    double half = 0;
    for (std::size_t axis = 0; axis < 3; ++axis)
        half += std::abs(direction[axis]) * bounds.extent()[axis] / 2;
    const double middle = dot(direction, bounds.middle());
    return {middle - half, middle + half, count};
}

} // namespace

double shadow_area(const Scene& scene, const PlacedBody& body, const Vector& direction) {
    const auto box = scene.box();
    const auto whole = body.bounds();
    const auto bounds = whole.within(box);
    if (bounds.is_empty()) return 0;
    const bool is_flat = scene.domain.dimensions == 2;
    if (!is_flat && bounds.low == whole.low && bounds.high == whole.high)
        if (const auto area = body.shape->shadow(direction)) return *area;
    const auto u = normalised(cross(direction, unit_vector(std::abs(direction[2]) > 0.9 ? 0 : 2)));
    const auto v = cross(direction, u);
    const auto across = strips_along(u, bounds, is_flat ? 1 << 14 : 512);
    const auto width_at = [&](double height) {
        Spans spans;
        const auto is_hidden = [&](double offset) {
            const Line line{plus(scaled(u, offset), scaled(v, height)), direction};
            Span seen;
            seen.keep_within(line, box, 0);
            spans.clear();
            if (!seen.is_empty()) body.add_spans(line, Extent::with_sheets, spans);
            return std::ranges::any_of(spans, [&](const Span& span) {
                return span.begin.t < seen.end.t && span.end.t > seen.begin.t;
            });
        };
        return length_where(is_hidden, across);
    };
    if (is_flat) return width_at(0);
    const auto up = strips_along(v, bounds, 96);
    return integral(width_at, up, 1e-6 * (across.high - across.low) * (up.high - up.low));
}

std::optional<double> enclosed_volume(const Scene& scene, const PlacedBody& body) {
    if (scene.domain.dimensions == 3) {
        const auto volume = body.shape->volume();
        return volume && std::isfinite(*volume) ? volume : std::nullopt;
    }
    const auto bounds = body.shape->bounds();
    const double frame = bounds.extent()[0] * bounds.extent()[1];
    if (!std::isfinite(frame)) return {};
    const auto chord_at = [&](double y) {
        Spans spans;
        body.shape->add_spans({{0, y, -body.positions[0][2]}, unit_vector(0)}, Extent::exact,
                              spans);
        unite(spans);
        double length = 0;
        for (const auto& span : spans) length += span.end.t - span.begin.t;
        return length;
    };
    return integral(chord_at, {bounds.low[1], bounds.high[1], 512}, 1e-9 * frame);
}

} // namespace quern::lbm::geometry
