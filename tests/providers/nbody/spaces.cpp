#include "nbody/integrators/space.hpp"
#include "support/kernel_device.hpp"

#include <numeric>

namespace quern::testing {
namespace {

using namespace nbody::integrators;

/// Each row's length, by Heron's iteration, then their sum and the largest.
template <class Space> std::array<double, 2> lengths_in(const Space& space, const Tensor& rows) {
    const Index n = rows.shape()[0];
    const nbody::integrators::Array<float> x(rows, space.device());
    nbody::integrators::Array<float> lengths({n}, space.device());
    space.each(
        {"lengths", n, 20},
        [](const auto& i, const auto& out, const auto& in, const auto& scale, const auto& turns) {
            auto sum = variable(row(in, i));
            count_up(1, turns, [&](const auto& /*turn*/) { sum.assign(sum + row(in, i)); });
            const auto square = dot(scale * sum, scale * sum);
            auto root = variable_beside(i, 1.0F);
            repeat_while([&] { return abs(root * root - square) > 1e-6F * square; },
                         [&] { root = (root + square / root) / 2; });
            when(square > 0, [&] { out[i] = root; });
        },
        writes(lengths), x, 0.25, Index{4});
    const auto each = [](const auto& i, const auto& in) { return std::array{value(in[i])}; };
    return {space.template reduce<1>({"sum", n, 20}, Sum{}, each, lengths)[0],
            space.template reduce<1>({"largest", n}, Largest{}, each, lengths)[0]};
}

} // namespace

TEST_CASE("one loop gives the same on host arrays and as a kernel") {
    const Index n = GENERATE(1, 3000);
    std::vector<float> rows;
    for (Index i = 1; i <= n; ++i)
        for (const float part : {2.0F, -3.0F, 6.0F}) rows.push_back(part * static_cast<float>(i));
    const KernelDevice checked("checked");
    const auto tensor = Tensor::from(rows, {n, 3}, checked.device());
    for (const auto [sum, largest] : {lengths_in(HostSpace<float>(checked.device()), tensor),
                                      lengths_in(TensorSpace<float>(checked.device()), tensor)}) {
        CHECK(sum == Approx(7 * n * (n + 1) / 2).epsilon(1e-5));
        CHECK(largest == Approx(7 * n).epsilon(1e-6));
    }
}

} // namespace quern::testing
