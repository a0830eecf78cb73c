#pragma once

#include "lbm/simulation/scene.hpp"

namespace quern::lbm::simulation {

/// What makes a flow the one that a state was saved from. What only watches is no part of it.
class Identity {
public:
    /// The part that needs no voxels.
    Identity(const Flow& flow, const Setup& setup);

    void add_bodies(const Flow& flow, std::span<const Link> links);
    /// What the modulations did up to this step. What they will do may change.
    void add_past(const Scene& scene, Index step);
    void add(const std::string& key, std::string title, std::vector<double> numbers);

    void save(SavedState& state, const Device& host) const;
    /// Throws InvalidArgument, which names the first difference.
    void require_same(const SavedState& state) const;

private:
    struct Fact {
        std::string key;
        std::string title;
        std::variant<std::string, std::vector<double>> value;
        /// Whether the numbers are sums that would mean nothing to a user.
        bool is_digest = false;
    };

    void add_side(const Flow& flow, std::size_t index);

    std::vector<Fact> facts_;
};

} // namespace quern::lbm::simulation
