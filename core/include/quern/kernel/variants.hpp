#pragma once

#include <quern/control.hpp>
#include <quern/kernel/buffer.hpp>
#include <quern/tensor.hpp>
#include <quern/tuning.hpp>

namespace quern::kernel {

namespace detail {

/// A tensor with its QUERN_ACCESS_*, or else a size, which is 0 for what is no integer.
struct VariantArgument {
    const Tensor* tensor = nullptr;
    int access = 0;
    Index size = 0;
};

/// The part of Variants that does not depend on its parameters' types. It is in libquern.
class VariantChooser {
public:
    /// Runs a variant on other tensors, which stand where the arguments' do.
    using Run = std::function<void(std::size_t variant, std::span<const Tensor> tensors)>;

    /// `code` points into the program or library that holds the variants.
    VariantChooser(const std::string& name, std::vector<std::string> variants, double tolerance,
                   const void* code);

    std::size_t find(std::string_view variant) const;
    std::size_t choose(std::span<const VariantArgument> arguments) const;
    TuningReport tune(std::span<const VariantArgument> arguments, const Run& run,
                      const Control& control) const;

private:
    struct Shared;
    std::shared_ptr<Shared> shared_;
};

template <class P> struct VariantParameter {
    static_assert(!std::is_same_v<std::remove_cvref_t<P>, Tensor>,
                  "declare a tensor as the kernels do: In<T>, Out<T> or InOut<T>");
    using Passed = const P&;

    static VariantArgument describe(const P& given) {
        if constexpr (std::is_integral_v<P> || std::is_enum_v<P>)
            return {.size = static_cast<Index>(given)};
        return {};
    }
};

template <class T, int Rank, int Access> struct VariantParameter<Buffer<T, Rank, Access>> {
    using Passed = const Tensor&;

    static VariantArgument describe(const Tensor& given) { return {&given, Access}; }
};

template <class P> using Passed = typename VariantParameter<P>::Passed;
template <class P> constexpr bool is_tensor_parameter = std::is_same_v<Passed<P>, const Tensor&>;

} // namespace detail

/// Several ways to do one job, of which a call takes the fastest. Each is a function that launches
/// kernels, and the first is the default. A parameter is In, Out or InOut for a tensor, or any
/// plain type. Thread-safe, and copies share what they know.
///
///     const Variants<In<float>, Out<float>> smooth{"smooth", {
///         {"plain", [](auto x, auto y) { plain.over(x.size())(x, y); }},
///         {"tiled", [](auto x, auto y) { tiled.in_groups(x.size() / 256)(x, y); }}}};
template <class... Parameters> class Variants {
public:
    struct Variant {
        std::string name;
        std::function<void(detail::Passed<Parameters>...)> run;
    };

    /// A variant's element may differ from the default's by `tolerance` times the sum of that one's
    /// size and their root mean square. Without it, by the square root of the type's epsilon.
    Variants(const std::string& name, std::vector<Variant> variants, double tolerance = -1)
        : variants_(std::move(variants)), chooser_(name, names_of(variants_), tolerance, "here") {}

    /// Runs the one that was measured as the fastest for arguments of about this size on their
    /// device, or else the default. It never tunes.
    void operator()(detail::Passed<Parameters>... given) const { chosen(given...).run(given...); }
    const Variant& chosen(detail::Passed<Parameters>... given) const {
        return variants_[chooser_.choose(describe(given...))];
    }
    /// Throws InvalidArgument if there is none of that name.
    const Variant& operator[](std::string_view name) const {
        return variants_[chooser_.find(name)];
    }

    /// Holds each variant against the default and times it, on copies of the tensors. The fastest
    /// is remembered, also in later runs of this program.
    TuningReport tune(detail::Passed<Parameters>... given, const Control& control = {}) const {
        const auto run = [&](std::size_t variant, std::span<const Tensor> copies) {
            [&]<std::size_t... I>(std::index_sequence<I...>) {
                variants_[variant].run(std::get<detail::is_tensor_parameter<Parameters> ? 1 : 0>(
                    std::tie(given, copies[I]))...);
            }(std::index_sequence_for<Parameters...>());
        };
        return chooser_.tune(describe(given...), run, control);
    }

private:
    static std::vector<std::string> names_of(const std::vector<Variant>& variants) {
        std::vector<std::string> names(variants.size());
        std::ranges::transform(variants, names.begin(), &Variant::name);
        return names;
    }
    static std::array<detail::VariantArgument, sizeof...(Parameters)>
    describe(detail::Passed<Parameters>... given) {
        return {detail::VariantParameter<Parameters>::describe(given)...};
    }

    std::vector<Variant> variants_;
    detail::VariantChooser chooser_;
};

} // namespace quern::kernel
