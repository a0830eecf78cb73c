// How far a tree may be from the direct sum. Errors are measured against a body's sum of |m|/r² (or
// |m|/r), in which nothing cancels.
//
// The first term left out is the octupole. It is largest for two unequal masses in opposite corners
// of a cube: (s/d)³/2 of the cell's potential, and 2(s/d)³ of its pull. Twice that covers the
// higher terms. Few bodies can be so unlucky, so half of them must be within an eighth of it.
#include "nbody/operations/trees.hpp"
#include "nbody/reference/trees.hpp"

namespace quern::nbody {
namespace {

struct TreeError {
    double error = 0;
    double truncation = 0;
    double rounding = 0;

    bool is_within(double share) const {
        return std::isinf(rounding) || error <= share * truncation + rounding;
    }
};

class TreeJudge {
public:
    TreeJudge(const Request& request, const Call& call)
        : bodies_(point_masses(call)), g_(request.attribute<double>("G")),
          softening_(request.attribute<double>("softening")),
          theta_(std::min(request.attribute<double>("theta"), 10.0)),
          epsilon_(request.dtype().epsilon()), width_(call.output(0).rank() == 2 ? 3 : 1) {
        visit_real(request.dtype(), [&]<class T>(T) {
            least_ = std::numeric_limits<T>::min();
            most_ = std::numeric_limits<T>::max();
            for (Index i = 0; i < call.output(0).size(); ++i)
                results_.push_back(call.output(0).at<T>(i));
        });
    }

    /// Evenly spaced bodies, for a few million pairs, and the first whose result is not finite.
    std::vector<Index> sample() const {
        if (!std::ranges::all_of(bodies_, &PointMass::is_finite)) return {};
        const auto n = std::ssize(bodies_);
        const auto count = std::min(n, std::max<Index>(100, 2'500'000 / (n + 1)));
        std::vector<Index> chosen;
        chosen.reserve(count + 1);
        for (Index k = 0; k < count; ++k)
            chosen.push_back(k * (n - 1) / std::max<Index>(count - 1, 1));
        const auto odd = std::ranges::find_if(results_, [](double x) { return !std::isfinite(x); });
        if (odd != results_.end()) chosen.push_back((odd - results_.begin()) / width_);
        return chosen;
    }

    TreeError error_of(Index i) const {
        Sums sums;
        for (Index j = 0; j < std::ssize(bodies_); ++j)
            if (j != i) add(sums, bodies_[i].position, bodies_[j]);
        double error = 0;
        for (Index part = 0; part < width_; ++part)
            error = std::hypot(error, results_[i * width_ + part] - g_ * sums.exact[part]);
        const double scale = std::abs(g_) * sums.sizes;
        if (!(std::max(scale, sums.slack) < most_))
            return {.rounding = std::numeric_limits<double>::infinity()};
        const double roundings = 32 + 2 * std::sqrt(static_cast<double>(bodies_.size()));
        return {error, (width_ == 3 ? 4 : 1) * theta_ * theta_ * theta_ * scale,
                roundings * epsilon_ * scale + std::abs(g_) * sums.slack + least_};
    }

private:
    struct Sums {
        Vector exact{};
        double sizes = 0;
        /// For terms outside the type's range, and for the rounding of the cells' centres.
        double slack = 0;
    };

    void add(Sums& sums, const Vector& at, const PointMass& source) const {
        const auto& [x, mass] = source;
        const auto d = x - at;
        const double r2 = squared(d) + softening_ * softening_;
        if (r2 == 0) return;
        const double inverse = 1 / std::sqrt(r2);
        const double term = width_ == 3 ? mass * inverse * inverse : -mass * inverse;
        for (Index part = 0; part < width_; ++part)
            sums.exact[part] += width_ == 3 ? term * (d[part] * inverse) : term;
        sums.sizes += std::abs(term);

        const double steepness = std::abs(mass) * inverse * inverse * inverse;
        if (r2 > most_ || r2 < least_ || steepness > most_) sums.slack = most_;
        if (steepness < least_) sums.slack += std::abs(term);
        const double blur = 4 * epsilon_ * (std::abs(x[0]) + std::abs(x[1]) + std::abs(x[2]));
        sums.slack += std::abs(term) * std::min(blur * inverse, theta_);
    }

    std::vector<PointMass> bodies_;
    std::vector<double> results_;
    double g_;
    double softening_;
    double theta_;
    double epsilon_;
    Index width_;
    double least_ = 0;
    double most_ = 0;
};

} // namespace

void verify_tree(const Request& request, const Call& call) {
    const TreeJudge judge(request, call);
    const auto sample = judge.sample();
    std::vector<TreeError> errors(sample.size());
    call.host().parallel_for(std::ssize(sample),
                             [&](Index k) { errors[k] = judge.error_of(sample[k]); });
    const auto theta = request.attribute<double>("theta");
    std::size_t unlucky = 0;
    for (std::size_t k = 0; k < sample.size(); ++k) {
        if (!errors[k].is_within(1))
            throw CheckFailed("body {} is {} from the direct sum, and theta {} allows {}",
                              sample[k], errors[k].error, theta,
                              errors[k].truncation + errors[k].rounding);
        if (!errors[k].is_within(0.125)) ++unlucky;
    }
    if (sample.size() >= 20 && 2 * unlucky > sample.size())
        throw CheckFailed("{} of {} bodies are nearly as far from the direct sum as theta {} "
                          "allows the worst one",
                          unlucky, sample.size(), theta);
}

} // namespace quern::nbody
