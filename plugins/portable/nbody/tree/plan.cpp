#include "portable/nbody/tree/plan.hpp"

#include "nbody/kernels/tree/walk.hpp"
#include "portable/nbody/tree/builder.hpp"

namespace quern::portable::tree {
namespace {

/// How many flocks a launch walks, so that it ends well within a second.
Index flocks_in_launch(const Request& request, const Variant& variant, double theta) {
    const auto device = request.device();
    const auto count = static_cast<double>(request.input(1).size());
    // About the cells and bodies that a flock takes in a Plummer sphere.
    const double terms =
        std::min(count, 30 * std::log2(count + 1) / std::pow(std::clamp(theta, 1e-6, 0.7), 3));
    const auto on_each_unit = static_cast<Index>(0x1p26 / terms) / variant.flock.size();
    return std::max<Index>(on_each_unit, 1) * std::max<Index>(device.compute_units, 1);
}

template <class T> class TreePlan final : public Plan {
public:
    TreePlan(const Request& request, const Variant& variant, KernelShelf& shelf)
        : components_(request.output(0).rank() == 2 ? 3 : 1),
          softening_(static_cast<T>(request.attribute<double>("softening"))),
          sign_((request.attribute<double>("G") < 0) == (components_ == 3) ? -1 : 1),
          usual_launch_(flocks_in_launch(request, variant, request.attribute<double>("theta"))),
          direct_launch_(flocks_in_launch(request, variant, 0)), builder_(request, variant, shelf),
          walk_(compiled(request, shelf, message("walk {} {}", variant.name(), components_),
                         kernels::walk_flocks<T>, variant.flock, components_)) {}

    void run(const Call& call) const override {
        const auto out = call.output(0);
        const auto result = kernel::view(out, {out.extent(0), components_},
                                         {out.stride(0), components_ == 3 ? out.stride(1) : 0});
        const auto tree = builder_.build(call);
        const Index flocks = tree.flocks.size() / 2;
        // A root that is always opened tells of negative masses, which may make this a direct sum.
        const bool is_usual = flocks <= direct_launch_ ||
                              tree.cells.template read<T>(call, kernels::nearness_lane) > 0;
        const Index share =
            divide_up(flocks, divide_up(flocks, is_usual ? usual_launch_ : direct_launch_));

        nbody::Throttle throttle(call);
        for (Index first = 0;; first += share) {
            walk_.in_groups(std::min(share, flocks - first))
                .on(call)(tree.bodies.argument(), tree.order.argument(), tree.links.argument(),
                          tree.cells.argument(), tree.flocks.argument(), first, softening_, sign_,
                          result);
            if (first + share >= flocks) return;
            throttle.wait_for_all_but_the_last_launch();
            call.report(std::lerp(building_share, 1.0,
                                  static_cast<double>(first) / static_cast<double>(flocks)));
        }
    }

private:
    int components_;
    T softening_;
    T sign_;
    Index usual_launch_;
    Index direct_launch_;
    Builder<T> builder_;
    decltype(kernels::walk_flocks<T>({}, 0)) walk_;
};

} // namespace

std::vector<std::string> variant_names(const Request& request) {
    std::vector<std::string> names;
    for (const auto& variant : variants_for(request.device().kind, request.dtype()))
        names.push_back(variant.name());
    return names;
}

std::unique_ptr<Plan> plan_tree(const Request& request, KernelShelf& shelf) {
    if (request.input(1).size() == 0) return make_plan([](const Call&) {});
    return visit_real(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<TreePlan<T>>(request, choose_variant(request), shelf);
    });
}

} // namespace quern::portable::tree
