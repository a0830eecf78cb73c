#pragma once

#include "lbm/simulation/balance.hpp"
#include "lbm/simulation/judge.hpp"
#include "lbm/simulation/stencil.hpp"

#include <deque>

namespace quern::lbm::simulation {

/// Samples a block at steps that the flow alone fixes. The reads are queued on the device, and are
/// looked at later, many together.
class Lookout {
public:
    Lookout(const Scene& scene, bool is_driven);

    /// The steps from one of the judge's samples to the next.
    Index beat() const { return beat_; }
    /// The next step at which `look` or `look_ahead` has something to do.
    Index next_stop(Index step) const;
    /// Before the block goes on from this step, and after it has reached it.
    void look_ahead(Block& block, Index step);
    void look(Block& block, Index step);
    bool is_full() const { return queue_.size() >= 512; }
    /// Takes in the samples up to this step, and drops any later ones. It waits for the device.
    void digest(Index last_step);
    /// Gives the records of those samples to the listener.
    void deliver();

    void listen(std::function<void(const Record&)> listener) { listener_ = std::move(listener); }
    Balance& balance() { return balance_; }
    const Balance& balance() const { return balance_; }
    const Judge& judge() const { return judge_; }

    void save(const Archive& archive) const { Judge(judge_).keep(archive); }
    void restore(const Archive& archive, Index step);

private:
    /// Every `every`th cell of a region.
    struct Net {
        Region region{};
        Index every = 1;

        Index size() const;
    };

    struct Sample {
        Index step = 0;
        bool is_beat = false;
        bool is_recorded = false;
        std::vector<Tensor> loads{};
        std::vector<Tensor> probes{};
        Tensor points{};
        Tensor glance{};
    };

    static Net glance_net(const Domain& domain);
    static Net point_net(const Domain& domain);
    Criteria criteria(bool is_driven) const;
    bool has_bodies() const { return !scene_.flow.bodies.empty(); }
    bool is_recorded(Index step) const { return listener_ && step % record_interval_ == 0; }
    std::vector<double> velocities(const std::vector<double>& values) const;
    void digest(const Sample& sample);
    void glance(const std::vector<double>& values);

    const Scene& scene_;
    Index beat_;
    Index record_interval_;
    Net glance_;
    /// Where the signals come from in a driven flow with no body.
    std::optional<Net> points_;
    Balance balance_;
    std::vector<Stencil> probes_;
    Judge judge_;
    std::function<void(const Record&)> listener_;
    Tensor earlier_loads_;
    std::vector<Sample> queue_;
    std::deque<Record> records_;
};

} // namespace quern::lbm::simulation
