#include "dense/kernels/dot_products.hpp"
#include "dense/kernels/padding.hpp"
#include "dense/kernels/panel_product.hpp"
#include "dense/kernels/staged_product.hpp"
#include "portable/dense/batch_walk.hpp"
#include "portable/dense/plans.hpp"
#include "portable/dense/scalar_argument.hpp"

namespace quern::portable {
namespace {

using namespace dense::kernels;

std::string key_of(DType dtype, const Tiling& tiling, const ProductForm& form) {
    auto key = message("{} {} {} {}{}", dtype, name_of(tiling), tiling.threads(), form.is_lined,
                       form.is_sliced);
    for (const auto& factor : {form.a, form.b})
        key += message(" {}{}{}", factor.runs_along_k, factor.is_conjugated, factor.is_lined);
    return key;
}

/// Scratch memory for a factor in another layout. What is broadcast along the batch is held once.
class FactorCopy {
public:
    /// `shape` begins with the batch.
    FactorCopy(const Call& call, const Argument& factor, DType dtype, Shape shape)
        : count_(std::exchange(shape[0], factor.strides[0] == 0 ? 1 : shape[0])),
          memory_(call.device(), element_count(shape) * dtype.size()),
          target_(kernel::view(memory_, dtype, shape)) {}

    const Argument& target() const { return target_; }
    Argument whole_batch() const {
        auto view = target_;
        if (std::exchange(view.shape[0], count_) == 1) view.strides[0] = 0;
        return view;
    }

private:
    Index count_;
    Scratch memory_;
    Argument target_;
};

/// What every scheme does round its own kernels.
template <class T> class MatmulPlan : public Plan {
public:
    void run(const Call& call) const final {
        const ScalarArgument<T> alpha(call, 3, 1);
        const ScalarArgument<T> beta(call, 4, call.input(2).is_present() ? 1 : 0);
        const auto& [m, n, k, batch, a, b, x] = walk_.layout();
        const Shape sliced{slicing_.count > 1 ? walk_.count() * slicing_.count : 0, m, n};
        const auto sums = call.scratch(element_count(sliced) * sizeof(Value));
        const Argument nothing{call.output(0).memory(), 0, dtype_of<Value>, {0, 0, 0}, {0, 0, 0}};
        const auto partial =
            slicing_.count > 1 ? kernel::view(sums, dtype_of<Value>, sliced) : nothing;
        for (Index run = 0; run < walk_.runs(); ++run) {
            const auto views = walk_.views(call, run);
            multiply(call, views, {views[2], partial, k, slicing_.depth, alpha, beta});
            if (slice_sum_)
                Ending{views[2], nothing, slicing_.count, 0, alpha, beta}.launch(
                    slice_sum_->over(walk_.count() * m * n), call, partial, nothing);
        }
    }

protected:
    using Value = ValueOf<T>;
    static constexpr DType dtype = kernel::detail::Stored<T>::dtype;

    /// The arguments that make a kernel's Destination.
    struct Ending {
        const Argument& x;
        const Argument& partial;
        Index inner;
        Index slice_depth;
        const ScalarArgument<T>& alpha;
        const ScalarArgument<T>& beta;

        void launch(const auto& grid, const Call& call, const Argument& a,
                    const Argument& b) const {
            grid.on(call)(a, b, x, partial, inner, slice_depth, alpha.number, alpha.on_device,
                          beta.number, beta.on_device);
        }
    };

    MatmulPlan(const Request& request, const Tiling& tiling, KernelShelf& shelf)
        : tiling_(tiling), walk_(request),
          slicing_(slicing_for(request.device(), tiling, walk_.layout().m, walk_.layout().n,
                               walk_.layout().k, walk_.count())) {
        if (slicing_.count == 1) return;
        slice_sum_ = shelf.get(message("{} slices", dtype), sum_of_slices<T>);
        slice_sum_->compile(request.context());
    }

    virtual void multiply(const Call& call, const BatchWalk::Views& views,
                          const Ending& ending) const = 0;

    auto in_grid(const auto& kernel) const {
        const auto& layout = walk_.layout();
        return kernel.in_groups(group_count(tiling_, layout.m, layout.n, walk_.count()),
                                slicing_.count, tiling_.scheme == Scheme::dots ? 1 : walk_.count());
    }
    const Tiling& tiling() const { return tiling_; }
    const dense::MatmulLayout& layout() const { return walk_.layout(); }
    bool is_sliced() const { return slicing_.count > 1; }

private:
    Tiling tiling_;
    BatchWalk walk_;
    Slicing slicing_;
    std::optional<SliceSumKernel<T>> slice_sum_;
};

/// For the schemes that read the factors where they lie. Only tensor cores are so fast that it pays
/// to copy a factor into whole lines first.
template <class T> class DirectPlan final : public MatmulPlan<T> {
public:
    DirectPlan(const Request& request, const Tiling& tiling, KernelShelf& shelf)
        : MatmulPlan<T>(request, tiling, shelf), form_(form()),
          product_(shelf.get(key_of(this->dtype, tiling, form_), [&] {
              return (tiling.scheme == Scheme::dots ? dot_products<T> : staged_product<T>)(tiling,
                                                                                           form_);
          })) {
        product_.compile(request.context());
        if (tiling.scheme != Scheme::matrices) return;
        pad_ = shelf.get(message("{} pad", this->dtype), pad_rows<T>);
        const auto& [m, n, k, batch, a, b, x] = this->layout();
        is_lined_ = {has_lines(a, m, k, width), has_lines(b, k, n, width)};
        if (!is_lined_[0] || !is_lined_[1]) pad_->compile(request.context());
    }

private:
    static constexpr int width = line_bytes / MatmulPlan<T>::dtype.size();

    ProductForm form() const {
        const auto& [m, n, k, batch, a, b, x] = this->layout();
        const auto scheme = this->tiling().scheme;
        const auto factor = [&](const dense::MatrixLayout& matrix, bool runs_along_k,
                                bool is_lined) {
            // `threads` turns a factor that runs along k on its way, one element at a time.
            return FactorForm{scheme != Scheme::dots && runs_along_k, matrix.is_conjugated,
                              scheme == Scheme::matrices ||
                                  (scheme == Scheme::threads && is_lined && !runs_along_k)};
        };
        return {factor(a, runs_along_rows(a, m, k), has_lines(a, m, k, width)),
                factor(b, !runs_along_rows(b, k, n), has_lines(b, k, n, width)),
                scheme != Scheme::dots && runs_along_rows(x, m, n) && has_lines(x, m, n, width),
                this->is_sliced()};
    }

    /// Factor 0 or 1, or if it needs them and has none, a copy in whole lines.
    Argument in_lines(const Call& call, const BatchWalk::Views& views, std::size_t which,
                      std::optional<FactorCopy>& copy) const {
        if (!pad_ || (is_lined_[which] && views[which].byte_offset % line_bytes == 0))
            return views[which];
        const auto turned = [&](Argument view) {
            if ((which == 0 ? form_.a : form_.b).runs_along_k)
                for (auto* axes : {&view.shape, &view.strides}) std::swap((*axes)[1], (*axes)[2]);
            return view;
        };
        const auto source = turned(views[which]);
        const auto lines = divide_up(source.shape[2], width);
        const auto& target = copy.emplace(call, source, this->dtype,
                                          Shape{source.shape[0], source.shape[1], lines * width})
                                 .target();
        pad_->over(source.shape[1] * lines, 1, target.shape[0]).on(call)(source, target);
        return turned(copy->whole_batch());
    }

    void multiply(const Call& call, const BatchWalk::Views& views,
                  const typename MatmulPlan<T>::Ending& ending) const override {
        std::array<std::optional<FactorCopy>, 2> copies;
        ending.launch(this->in_grid(product_), call, in_lines(call, views, 0, copies[0]),
                      in_lines(call, views, 1, copies[1]));
    }

    ProductForm form_;
    ProductKernel<T> product_;
    std::optional<PadKernel<T>> pad_;
    std::array<bool, 2> is_lined_{};
};

template <class T> class PanelPlan final : public MatmulPlan<T> {
public:
    PanelPlan(const Request& request, const Tiling& tiling, KernelShelf& shelf)
        : MatmulPlan<T>(request, tiling, shelf),
          pack_(shelf.get(message("{} pack", this->dtype), pack_panels<T>)),
          product_(shelf.get(key_of(this->dtype, tiling, {.is_sliced = this->is_sliced()}), [&] {
              return panel_product<T>(tiling, {.is_sliced = this->is_sliced()});
          })) {
        pack_.compile(request.context());
        product_.compile(request.context());
    }

private:
    Argument in_panels(const Call& call, const Argument& factor, Index breadth, bool is_conjugated,
                       std::optional<FactorCopy>& copy) const {
        const Index depth = this->tiling().depth;
        const Shape shape{factor.shape[0], divide_up(factor.shape[1], depth),
                          divide_up(factor.shape[2], breadth),
                          std::min(factor.shape[1], depth) * breadth * parts_of<T>};
        const auto& target = copy.emplace(call, factor, dtype_of<RealOf<T>>, shape).target();
        const bool runs_along_k = std::abs(factor.strides[1]) < std::abs(factor.strides[2]);
        pack_.in_groups(divide_up(shape[2], panels_per_packer), shape[1], target.shape[0])
            .on(call)(factor, target, breadth, depth, runs_along_k, is_conjugated ? -1 : 1);
        return copy->whole_batch();
    }

    void multiply(const Call& call, const BatchWalk::Views& views,
                  const typename MatmulPlan<T>::Ending& ending) const override {
        const auto& tiling = this->tiling();
        std::array<std::optional<FactorCopy>, 2> copies;
        ending.launch(
            this->in_grid(product_), call,
            in_panels(call, views[0], tiling.own_rows, this->layout().a.is_conjugated, copies[0]),
            in_panels(call, views[1], tiling.own_columns, this->layout().b.is_conjugated,
                      copies[1]));
    }

    PackKernel<T> pack_;
    ProductKernel<T, Panels<T>> product_;
};

} // namespace

std::unique_ptr<Plan> plan_matmul(const Request& request, const Tiling& tiling,
                                  KernelShelf& shelf) {
    const auto plan = [&]<class T>(T) -> std::unique_ptr<Plan> {
        if (tiling.scheme == Scheme::panels)
            return std::make_unique<PanelPlan<T>>(request, tiling, shelf);
        return std::make_unique<DirectPlan<T>>(request, tiling, shelf);
    };
    if (request.dtype() == f16) return plan(half{});
    if (request.dtype() == bf16) return plan(bfloat{});
    return visit_inexact(request.dtype(), plan);
}

} // namespace quern::portable
