#pragma once

#include <quern/call.hpp>
#include <quern/kernel/buffer.hpp>
#include <quern/kernel/launcher.hpp>
#include <quern/tensor.hpp>

#include <tuple>

namespace quern::kernel {

namespace detail {

// These two are in libquern, and only launches on tensors call them.
/// Throws if the tensor is not on `device`, which it sets if that is still empty.
void place_tensor(const std::string& kernel, const Tensor& tensor, std::optional<Device>& device);
Argument tensor_argument(const Tensor& tensor, QueueHandle queue, bool is_written);

template <class... Parameters>
auto plain_signature(const std::function<void(Parameters...)>&)
    -> void (*)(std::remove_cvref_t<Parameters>...);
template <class Function>
using SignatureOf =
    std::remove_pointer_t<decltype(plain_signature(std::function{std::declval<Function>()}))>;

template <class P> struct ParameterOf {
    static_assert(never<P>, "a kernel's parameters are In<T>, Out<T>, InOut<T>, Expr<T> and Int");
};

template <class T, int Rank, int Access> struct ParameterOf<Buffer<T, Rank, Access>> {
    using Type = Buffer<T, Rank, Access>;
    static constexpr Parameter description{Stored<typename Type::Element>::dtype, Access, Rank,
                                           Type::is_lined};

    static Type declare(int position) {
        return Type(message("{}{}", Access == QUERN_ACCESS_READ ? "in" : "out", position));
    }
    template <class Given> static Argument pass(const Given& given, QueueHandle queue) {
        constexpr auto dtype = description.dtype;
        if constexpr (std::is_same_v<Given, Tensor>)
            return tensor_argument(given, queue, Access != QUERN_ACCESS_READ);
        else if constexpr (std::is_same_v<Given, Operand>)
            return {given.memory(), given.byte_offset(), given.dtype(), given.shape(),
                    given.strides()};
        else if constexpr (std::is_same_v<Given, Scratch>)
            return {
                given.memory(), 0, dtype, {static_cast<Index>(given.bytes() / dtype.size())}, {1}};
        else if constexpr (std::is_same_v<Given, Argument>)
            return given;
        else
            static_assert(never<Given>,
                          "this parameter takes a Tensor, or in a provider an Operand or Scratch");
    }
};

template <class T> struct ParameterOf<Expr<T>> {
    static constexpr Parameter description{is_complex_v<T> ? c128 : part_dtype<T>()};

    static Expr<T> declare(int position) {
        Parts<T> parts;
        for (std::size_t i = 0; i < parts.size(); ++i)
            parts[i] = emit(QUERN_OP_PARAMETER, {part_dtype<T>()}, {}, 0, {},
                            message("arg{}{}", position, i ? "_imag" : ""));
        return Expr<T>(parts);
    }
    template <class Given> static Argument pass(const Given& given, QueueHandle /*queue*/) {
        static_assert(Literal<Given> && converts_to<T, Given>(),
                      "this parameter takes a number of its own kind");
        require_fit<T>(given);
        if constexpr (is_complex_v<T>)
            return {.number = {immediate_of(f64, std::real(given)),
                               immediate_of(f64, std::imag(given))}};
        else
            return {.number = {immediate_of(part_dtype<T>(), given)}};
    }
};

} // namespace detail

/// For providers that do their own index arithmetic: all that an operand spans, as one flat buffer,
/// and where its first element lies in that.
struct Spanned {
    explicit Spanned(const Operand& operand) {
        const auto [begin, end] = span_of(operand.shape(), operand.strides(), 0);
        buffer = {operand.memory(),
                  operand.byte_offset() + begin * operand.dtype().size(),
                  operand.dtype(),
                  {end - begin},
                  {1}};
        first = -begin;
    }

    detail::Argument buffer;
    Index first;
};

/// For providers: an operand's elements under other axes, for a parameter such as In<float, 2>.
inline detail::Argument view(const Operand& operand, const Shape& shape, const Shape& strides) {
    return {operand.memory(), operand.byte_offset(), operand.dtype(), shape, strides};
}

/// The start of scratch memory as a row-major array.
inline detail::Argument view(const Scratch& scratch, DType dtype, const Shape& shape) {
    if (std::cmp_greater(element_count(shape), scratch.bytes() / dtype.size()))
        throw InternalError("{} bytes cannot hold {} of {}", scratch.bytes(), shape, dtype);
    return {scratch.memory(), 0, dtype, shape, row_major_strides(shape)};
}

/// A kernel with its grid, ready to be called with its arguments.
template <class... Parameters> class Launch {
public:
    Launch(std::shared_ptr<const detail::Launcher> launcher, const Extents& extents,
           bool counts_groups)
        : launcher_(std::move(launcher)), extents_(extents), counts_groups_(counts_groups) {}

    /// In a provider: on the call's device and in its queue.
    auto on(const Call& call) const {
        return [*this, device = call.device()](const auto&... given) {
            run(device.context, device.queue, given...);
        };
    }
    auto on(const Queue& queue) const {
        return [*this, queue](const auto&... given) {
            run_on_tensors(queue.device(), queue.handle(), given...);
        };
    }
    /// On the device that holds the tensors, in its default queue.
    template <class... Given> void operator()(const Given&... given) const {
        run_on_tensors(std::nullopt, nullptr, given...);
    }

private:
    template <class... Given>
    void run_on_tensors(std::optional<Device> device, QueueHandle queue,
                        const Given&... given) const {
        const auto place = [&]<class T>(const T& each) {
            if constexpr (std::is_same_v<T, Tensor>)
                detail::place_tensor(launcher_->name(), each, device);
        };
        (place(given), ...);
        const auto lent = (device ? *device : default_device()).lend();
        run(lent.context, queue ? queue : lent.queue, given...);
    }

    template <class... Given>
    void run(const LentContext& context, QueueHandle queue, const Given&... given) const {
        static_assert(sizeof...(Given) == sizeof...(Parameters),
                      "a kernel takes one argument for each parameter");
        if constexpr (sizeof...(Given) == sizeof...(Parameters)) {
            const std::array<detail::Argument, sizeof...(Given)> arguments{
                detail::ParameterOf<Parameters>::pass(given, queue)...};
            launcher_->launch(context, queue, extents_, counts_groups_, arguments);
        }
    }

    std::shared_ptr<const detail::Launcher> launcher_;
    Extents extents_;
    bool counts_groups_;
};

template <class Signature> class Kernel;

/// A function over traced values, which runs in many threads on any device. The function is called
/// to trace it, at the first launch on each device, so what it captures must live as long as the
/// kernel. Thread-safe, and cheap to copy.
template <class... Parameters> class Kernel<void(Parameters...)> {
public:
    template <class Function>
    Kernel(std::string name, const Options& options, Function function)
        : launcher_(std::make_shared<detail::Launcher>(
              std::move(name), options,
              std::vector<detail::Parameter>{detail::ParameterOf<Parameters>::description...},
              [function](ir::Program& program, const quern_kernel_builder& builder, int width,
                         bool has_tail) {
                  const detail::Trace trace(program, builder, width, has_tail);
                  [[maybe_unused]] int position = 0;
                  [[maybe_unused]] const auto next = [&] { return ++position; };
                  // Braces make the parameters be declared from left to right.
                  std::tuple<Parameters...> parameters{
                      detail::ParameterOf<Parameters>::declare(next())...};
                  std::apply(function, parameters);
                  return trace.crosses_lanes;
              })) {}
    template <class Function>
    Kernel(std::string name, Function function)
        : Kernel(std::move(name), {}, std::move(function)) {}

    /// At least this many threads, in whole groups. With lined buffers, `x` counts elements.
    Launch<Parameters...> over(Index x, Index y = 1, Index z = 1) const {
        return {launcher_, {x, y, z}, false};
    }
    /// Exactly this many groups.
    Launch<Parameters...> in_groups(Index x, Index y = 1, Index z = 1) const {
        return {launcher_, {x, y, z}, true};
    }

    /// Compiles its usual form now. In a provider's `prepare`, a failure lets the next provider
    /// try.
    void compile(const LentContext& context) const { launcher_->compile(context); }
    /// What the device's compiler is given for its usual form.
    std::string source(const LentContext& context) const { return launcher_->source(context); }
    template <std::same_as<Device> D> std::string source(const D& device) const {
        return source(device.lend().context);
    }

private:
    std::shared_ptr<const detail::Launcher> launcher_;
};

template <class Function> Kernel(std::string, Function) -> Kernel<detail::SignatureOf<Function>>;
template <class Function>
Kernel(std::string, const Options&, Function) -> Kernel<detail::SignatureOf<Function>>;

} // namespace quern::kernel
