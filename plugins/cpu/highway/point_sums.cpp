// nbody.field and nbody.jerks. Their plans hold nothing that depends on the shapes.
#include "cpu/highway/point_sums.hpp"
#include "cpu/highway/plans.hpp"

namespace quern::highway {

std::unique_ptr<Plan> plan_point_sums(const Request& request, InstructionSet set) {
    const auto g = request.attribute<double>("G");
    const auto softening = request.attribute<double>("softening");
    return visit_real(request.dtype(), [&]<class T>(T) {
        return make_plan([=, kernels = kernels_for<T>(set)](const Call& call) {
            const auto in = [&](std::size_t i) { return Strided<const T>::of(call.input(i)); };
            const auto out = [&](std::size_t i) { return Strided<T>::of(call.output(i)); };
            const auto m = static_cast<std::size_t>(call.input(0).extent(0));
            const auto n = static_cast<std::size_t>(call.input(2).extent(0));
            if (call.output_count() == 1)
                PointSum<T, 3>(kernels, g, softening, {m, in(0)}, {n, in(1), {}, in(2)}, {out(0)})
                    .run(call);
            else
                PointSum<T, 6>(kernels, g, softening, {m, in(0), in(1)}, {n, in(2), in(3), in(4)},
                               {out(0), out(1)})
                    .run(call);
        });
    });
}

} // namespace quern::highway
