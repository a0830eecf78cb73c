#pragma once

#include "nbody/integrators/forces.hpp"

namespace quern::nbody::integrators {

/// Two n x 3 arrays: a quantity, and its derivative in time.
template <class T> struct WithRate {
    WithRate() = default;
    WithRate(Index count, const Device& device)
        : value({count, 3}, device), rate({count, 3}, device) {}

    Array<T> value;
    Array<T> rate;
};

/// Gravity and its jerk at some points, from the bodies that have mass.
template <class T> class JerkSum {
public:
    explicit JerkSum(std::shared_ptr<Forces> forces);

    /// The bodies that pull, in the order in which `find` takes them.
    const Array<Index>& sources() const { return sources_; }
    /// The points that `find` reads where `count` are wanted. An operation is planned anew for each
    /// shape, so there are few of them.
    Index padded(Index count) const;

    /// Fills the first `count` rows of `field`, and perhaps some more.
    void find(Index count, const WithRate<T>& points, const WithRate<T>& sources,
              WithRate<T>& field, const Control& control);

private:
    void find_plainly(Index count, const WithRate<T>& points, const WithRate<T>& sources,
                      WithRate<T>& field) const;

    std::shared_ptr<Forces> forces_;
    Array<Index> sources_;
    Array<T> masses_;
    Attributes attributes_;
    std::optional<CallOptions> options_;
};

} // namespace quern::nbody::integrators
