#include "nbody/reference/close_pairs.hpp"

namespace quern::nbody {

double RelativePath::distance_at(double fraction) const {
    return length(start + fraction * (end - start));
}

double RelativePath::nearest_fraction() const {
    const auto way = end - start;
    const double fraction = -dot(start, way) / squared(way);
    return fraction > 0 ? std::min(fraction, 1.0) : 0;
}

StraightPaths::StraightPaths(const Call& call)
    : before_(host_vectors(call.input(0))), after_(host_vectors(call.input(1))),
      reaches_(host_numbers(call.input(2))), masses_(host_numbers(call.input(3))) {
    for (Index i = 0; i < count(); ++i)
        is_valid_.push_back(reaches_[i] >= 0 && std::isfinite(reaches_[i]) &&
                            is_finite(before_[i]) && is_finite(after_[i]));
}

std::unique_ptr<Plan> reference_close_pairs(const Request& request) {
    return make_plan([most = request.attribute<Index>("most")](const Call& call) {
        const StraightPaths paths(call);
        std::vector<std::array<Index, 2>> found;
        for (Index i = 0; i < paths.count() && std::ssize(found) < most; ++i) {
            call.report(static_cast<double>(i) / static_cast<double>(paths.count()));
            for (Index j = i + 1; j < paths.count() && std::ssize(found) < most; ++j) {
                if (!paths.can_meet(i, j)) continue;
                const auto path = paths.between(i, j);
                if (path.distance_at(path.nearest_fraction()) <= path.reach)
                    found.push_back({i, j});
            }
        }
        const auto pairs = call.allocate_output(0, {std::ssize(found), 2});
        const auto distances = call.allocate_output(1, {std::ssize(found)});
        const auto fractions = call.allocate_output(2, {std::ssize(found)});
        for (Index k = 0; const auto& [i, j] : found) {
            const auto path = paths.between(i, j);
            pairs.at<Index>(2 * k) = i;
            pairs.at<Index>(2 * k + 1) = j;
            store_number(distances, k, path.distance_at(path.nearest_fraction()));
            store_number(fractions, k++, path.nearest_fraction());
        }
    });
}

} // namespace quern::nbody
