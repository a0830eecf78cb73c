#pragma once

#include "nbody/reference/host_values.hpp"

namespace quern::nbody {

std::unique_ptr<Plan> reference_close_pairs(const Request& request);

/// The way of one body as another sees it.
struct RelativePath {
    Vector start;
    Vector end;
    double reach;

    double distance_at(double fraction) const;
    double nearest_fraction() const;
};

/// The inputs of nbody.close_pairs.
class StraightPaths {
public:
    explicit StraightPaths(const Call& call);

    Index count() const { return std::ssize(masses_); }
    bool can_meet(Index i, Index j) const {
        return is_valid_[i] && is_valid_[j] && (masses_[i] != 0 || masses_[j] != 0);
    }
    RelativePath between(Index i, Index j) const {
        return {before_[j] - before_[i], after_[j] - after_[i], reaches_[i] + reaches_[j]};
    }

private:
    std::vector<Vector> before_;
    std::vector<Vector> after_;
    std::vector<double> reaches_;
    std::vector<double> masses_;
    std::vector<bool> is_valid_;
};

} // namespace quern::nbody
