// Where an integrator's loops run. An integrator is one template over a Space, and each of its
// loops is a generic lambda without captures:
//
//     space.each({"drift", 3 * n}, [](auto i, auto x, auto v, auto h) { x[i] = x[i] + h * v[i]; },
//                writes(x), v, h);
//
// An argument is an Array, which is only read; `writes(array)`; a real number; or an Index.
// HostSpace passes pointers and numbers in a plain loop. TensorSpace traces the lambda into a
// kernel.
#pragma once

#include "nbody/integrators/array.hpp"
#include "nbody/integrators/words.hpp"

namespace quern::nbody::integrators {

struct Loop {
    const char* name;
    Index count;
    /// Of one turn, roughly in nanoseconds. It decides when threads pay.
    Index cost = 1;
};

template <class T> struct Written {
    Array<T>& array;
};
template <class T> Written<T> writes(Array<T>& array) { return {array}; }

template <std::size_t N> using Totals = std::array<double, N>;

/// The two ways to `reduce`. A NaN stays.
struct Sum {
    template <class A, class B> auto operator()(const A& a, const B& b) const { return a + b; }
};
/// Of numbers that are not negative.
struct Largest {
    template <class A, class B> auto operator()(const A& a, const B& b) const {
        return select(b > a || !(b >= 0), value(b), value(a));
    }
};

template <class T> class HostSpace {
public:
    using Real = T;
    static constexpr bool is_host = true;

    explicit HostSpace(Device device) : device_(std::move(device)) {}
    const Device& device() const { return device_; }

    /// Calls `body(i, arguments...)` for each i below the count, in any order.
    template <class Body, class... Arguments>
    void each(const Loop& loop, const Body& body, const Arguments&... arguments) const {
        const auto part = [&body, ... passed = pass(arguments)](Index begin, Index end) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
            for (Index i = begin; i < end; ++i) body(i, passed...);
        };
        if (loop.count * loop.cost <= piece) return part(0, loop.count);
        in_pieces(loop, [&](Index /*k*/, Index begin, Index end) { part(begin, end); });
    }

    /// The same for a body that returns an array of N numbers. Combines each over all turns, from 0
    /// and in a fixed order.
    template <std::size_t N, class Combine, class Body, class... Arguments>
    Totals<N> reduce(const Loop& loop, Combine combine, const Body& body,
                     const Arguments&... arguments) const {
        const auto join = [combine](Totals<N>& total, const auto& next) {
            for (std::size_t k = 0; k < N; ++k) total[k] = combine(total[k], double{next[k]});
        };
        const auto part = [&, ... passed = pass(arguments)](Index begin, Index end) {
            Totals<N> total{};
            for (Index i = begin; i < end; ++i) join(total, body(i, passed...));
            return total;
        };
        if (loop.count * loop.cost <= piece) return part(0, loop.count);
        std::vector<Totals<N>> parts(divide_up(loop.count, piece_length(loop)));
        in_pieces(loop, [&](Index k, Index begin, Index end) { parts[k] = part(begin, end); });
        Totals<N> total{};
        for (const auto& next : parts) join(total, next);
        return total;
    }

private:
    static constexpr Index piece = 32768;
    static Index piece_length(const Loop& loop) { return std::max<Index>(piece / loop.cost, 1); }

    void in_pieces(const Loop& loop, const std::function<void(Index, Index, Index)>& part) const {
        const Index length = piece_length(loop);
        device_.runtime().services().parallel_for(divide_up(loop.count, length), [&](Index k) {
            part(k, k * length, std::min(loop.count, (k + 1) * length));
        });
    }

    template <class U> static const U* pass(const Array<U>& array) { return array.data(); }
    template <class U> static U* pass(const Written<U>& written) { return written.array.data(); }
    template <std::floating_point U> static T pass(U number) { return static_cast<T>(number); }
    static Index pass(Index number) { return number; }

    Device device_;
};

template <class T> class TensorSpace {
public:
    using Real = T;
    static constexpr bool is_host = false;

    explicit TensorSpace(Device device) : device_(std::move(device)) {}
    const Device& device() const { return device_; }

    template <class Body, class... Arguments>
    void each(const Loop& loop, const Body& /*body*/, const Arguments&... arguments) const {
        using namespace kernel;
        static const auto& launcher =
            *new Kernel{loop.name, [](const Int& count, const Parameter<Arguments>&... parameters) {
                            const auto i = global_id();
                            kernel::when(i < count, [&] { Body{}(i, parameters...); });
                        }};
        launcher.over(loop.count)(loop.count, pass(arguments)...);
    }

    /// Waits for the device.
    template <std::size_t N, class Combine, class Body, class... Arguments>
    Totals<N> reduce(const Loop& loop, Combine combine, const Body& /*body*/,
                     const Arguments&... arguments) const {
        using namespace kernel;
        static const auto& launcher =
            *new Kernel{loop.name, [](const Int& count, const Int& threads, const Out<T>& parts,
                                      const Parameter<Arguments>&... parameters) {
                            const auto thread = global_id();
                            kernel::when(thread < threads, [&] {
                                std::array<Var<T>, N> total;
                                kernel::loop({.begin = thread, .end = count, .step = threads},
                                             [&](const Int& i) {
                                                 const auto next = Body{}(i, parameters...);
                                                 for (std::size_t k = 0; k < N; ++k)
                                                     total[k] = Combine{}(total[k], next[k]);
                                             });
                                for (Index k = 0; k < Index{N}; ++k)
                                    parts[Index{N} * thread + k] = total[k];
                            });
                        }};
        const Index threads = std::clamp<Index>(loop.count, 1, 16384);
        const auto parts = Tensor::empty({threads, N}, dtype_of<T>, device_);
        launcher.over(threads)(loop.count, threads, parts, pass(arguments)...);
        Totals<N> total{};
        for (std::size_t i = 0; const double next : parts.template to_vector<double>()) {
            total[i % N] = combine(total[i % N], next);
            ++i;
        }
        return total;
    }

private:
    template <class U> static const Tensor& pass(const Array<U>& array) { return array.tensor(); }
    template <class U> static const Tensor& pass(const Written<U>& written) {
        return written.array.tensor();
    }
    template <std::floating_point U> static T pass(U number) { return static_cast<T>(number); }
    static Index pass(Index number) { return number; }

    template <class U> static kernel::In<U> declare(const Array<U>&);
    template <class U> static kernel::InOut<U> declare(const Written<U>&);
    template <std::floating_point U> static kernel::Expr<T> declare(U);
    static kernel::Int declare(Index);
    template <class Argument> using Parameter = decltype(declare(std::declval<Argument>()));

    Device device_;
};

/// Calls `make(space)` with the Space that suits the type and the device.
template <class Make> auto with_space(DType dtype, const Device& device, const Make& make) {
    return visit_real(dtype, [&]<class T>(T) {
        if (device.is_host()) return make(HostSpace<T>(device));
        return make(TensorSpace<T>(device));
    });
}

} // namespace quern::nbody::integrators
