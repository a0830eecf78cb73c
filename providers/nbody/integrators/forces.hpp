#pragma once

#include "nbody/integrators/array.hpp"

#include <quern/nbody/simulation_options.hpp>

#include <map>

namespace quern::nbody::integrators {

/// For each operation, the provider that serves it, as "NAME:VARIANT".
using Pins = std::map<std::string, std::string, std::less<>>;

/// What accelerates one set of masses: their gravity, and the user's forces. A stepper and its
/// clones share it. Arrays are n x 3, on the masses' device, and a result overlaps no argument.
class Forces {
public:
    /// `options.summation` is direct or tree. Operations that `pins` lacks get the provider and
    /// variant that rank first when they are first needed, and keep them.
    Forces(const Tensor& masses, const SimulationOptions& options, Pins pins = {});

    Index count() const { return count_; }
    const Tensor& masses() const { return masses_; }
    const std::vector<double>& host_masses() const { return host_masses_; }
    /// How many bodies have mass.
    Index source_count() const { return source_count_; }
    const Gravity& gravity() const { return gravity_; }

    /// Whether the bodies are so few that a plain loop on the host sums gravity. A pin or a
    /// cross-check rules that out.
    bool is_plain() const { return is_plain_; }
    /// The one that sums gravity. Empty for the plain loop.
    std::string_view operation() const;
    /// Whether an evaluation may end in an exception, such as Cancelled.
    bool may_throw() const { return !is_plain_ || !own_.empty(); }
    bool has_own() const { return !own_.empty(); }
    bool uses_velocity() const { return uses_velocity_; }

    template <class T> void gravitate(const Array<T>& x, Array<T>& a, const Control& control) {
        interactions_ += pairs_;
        if (is_plain_) return sum_plainly(x.data(), a.data());
        sum_by_operation(x.tensor(), a.tensor(), control);
    }

    /// Only where `is_plain`: the same at `x + offset`, which is never rounded. So a close pair far
    /// from the origin keeps the digits of its distance.
    template <class T>
    void gravitate_plainly(const Array<T>& x, const Array<T>& offset, Array<T>& a) {
        interactions_ += pairs_;
        sum_plainly(x.data(), offset.data(), a.data());
    }

    enum class Which : std::uint8_t { all, with_velocity, without_velocity };
    /// Adds the user's forces to `a`.
    template <class T>
    void add_own(double time, const Array<T>& x, const Array<T>& v, Array<T>& a,
                 Which which = Which::all) {
        if (has_own()) add_own(time, x.tensor(), v.tensor(), a.tensor(), which);
    }

    /// For a stepper that calls an operation itself: the pin, and the means to stop.
    CallOptions call_options(std::string_view operation, const std::vector<TensorType>& inputs,
                             const Attributes& attributes, const Control& control);
    const Pins& pins() const { return pins_; }
    /// The rows of the bodies that have mass.
    Tensor sources_of(const Tensor& rows) const;

    /// For messages: a body's id. The caller keeps the ids, and without them it is the row.
    Index id_of(Index row) const { return ids_.empty() ? row : ids_[row]; }
    void name_by(std::span<const Index> ids) { ids_ = ids; }

    double interactions() const { return interactions_; }
    void count_interactions(double pairs) { interactions_ += pairs; }

private:
    template <class T> void sum_plainly(const T* x, T* a) const;
    template <class T> void sum_plainly(const T* x, const T* offset, T* a) const;
    void sum_by_operation(const Tensor& x, const Tensor& a, const Control& control);
    void add_own(double time, const Tensor& x, const Tensor& v, const Tensor& a, Which which);
    void add_on_host(const Force& force, double time, const Bodies& bodies, const Tensor& a);

    Tensor masses_;
    std::vector<double> host_masses_;
    Index count_;
    Index source_count_;
    Gravity gravity_;
    bool is_tree_;
    double opening_angle_;
    std::vector<Force> own_;
    bool uses_velocity_;
    bool needs_jerks_;
    Pins pins_;
    std::span<const Index> ids_;

    bool is_plain_ = false;
    /// For the plain loop: the bodies with mass, then the others, and G times each mass.
    std::vector<std::uint32_t> order_;
    std::vector<double> pulls_;
    /// Defined where test particles are so many that only the others serve as sources.
    Tensor source_indices_;
    Tensor source_masses_;

    double pairs_ = 0;
    double interactions_ = 0;
};

} // namespace quern::nbody::integrators
