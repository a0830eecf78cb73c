// Kernels on a block's populations. Written as plain kernels, each would have twelve more
// parameters for the layout, and take much longer to build.
#pragma once

#include "lbm/kernels/layout.hpp"

namespace quern::lbm::kernels {

/// The numbers of a layout, as a kernel's parameters.
struct LayoutNumbers {
    static constexpr std::size_t count = 11;

    static std::array<Index, count> of(const Layout<Index>& layout) {
        const auto& cells = layout.cells;
        const auto& periods = layout.periods;
        return {cells[0],           cells[1],      cells[2],          periods[0],
                periods[1],         periods[2],    layout.row_stride, layout.plane_stride,
                layout.lane_stride, layout.origin, layout.parity};
    }

    /// They follow the parameter at `position`.
    static Layout<Int> declare(const Form& form, int position) {
        const auto next = [&] { return kernel::detail::ParameterOf<Int>::declare(++position); };
        return {VelocitySet(form.lattice),
                !form.is_host,
                {next(), next(), next()},
                {next(), next(), next()},
                next(),
                next(),
                next(),
                next(),
                next()};
    }
};

/// A kernel whose function takes `Populations<S>`, and then the parameters `Rest`. Like a
/// `kernel::Kernel`, it is traced at its first launch, thread-safe, and cheap to copy.
template <class S, class... Rest> class BlockKernel {
public:
    template <class Function>
    BlockKernel(std::string name, const kernel::Options& options, const Form& form,
                Function function)
        : launcher_(std::make_shared<Launcher>(
              std::move(name), options, parameters(),
              Launcher::Body([=](kernel::ir::Program& program, const quern_kernel_builder& builder,
                                 int width, bool has_tail) {
                  const kernel::detail::Trace trace(program, builder, width, has_tail);
                  const Populations<S> g{Of<Words>::declare(1), LayoutNumbers::declare(form, 1)};
                  int position = 1 + LayoutNumbers::count;
                  const auto next = [&] { return ++position; };
                  // Braces make the parameters be declared from left to right.
                  [[maybe_unused]] const Invocation traced{function, g,
                                                           Of<Rest>::declare(next())...};
                  return trace.crosses_lanes;
              }))) {}

    template <class... Given>
    void launch(const Call& call, const Cell& groups, const Scratch& words,
                const Layout<Index>& layout, const Given&... rest) const {
        std::array<kernel::detail::Argument, 1 + LayoutNumbers::count + sizeof...(Rest)> arguments;
        auto next = arguments.begin();
        *next++ = Of<Words>::pass(words, call.queue());
        for (const Index number : LayoutNumbers::of(layout))
            (next++)->number[0] = static_cast<std::uint64_t>(number);
        ((*next++ = Of<Rest>::pass(rest, call.queue())), ...);
        launcher_->launch(call.context(), call.queue(), groups, true, arguments);
    }

    template <std::same_as<Device> D> std::string source(const D& device) const {
        return launcher_->source(device.lend().context);
    }

private:
    using Launcher = kernel::detail::Launcher;
    using Words = InOut<WordOf<S>>;
    template <class P> using Of = kernel::detail::ParameterOf<P>;

    struct Invocation {
        template <class Function>
        Invocation(const Function& function, const Populations<S>& g, const Rest&... rest) {
            function(g, rest...);
        }
    };

    static std::vector<kernel::detail::Parameter> parameters() {
        std::vector all{Of<Words>::description, Of<Rest>::description...};
        all.insert(all.begin() + 1, LayoutNumbers::count, Of<Int>::description);
        return all;
    }

    std::shared_ptr<const Launcher> launcher_;
};

} // namespace quern::lbm::kernels
