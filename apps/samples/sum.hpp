// A sum in pairs, whose error grows with the logarithm of its length. The order of the additions
// is fixed, so on one device the result is the same from run to run.
#pragma once

#include <quern/kernel.hpp>

namespace samples {

using namespace quern::kernel;

/// term(first) + ... + term(first + count - 1), as a balanced tree.
template <class Term>
auto pairwise(int count, const Term& term, int first = 0) -> decltype(term(0) + term(0)) {
    if (count == 1) return term(first);
    return pairwise(count / 2, term, first) + pairwise(count - count / 2, term, first + count / 2);
}

/// The elements that one group adds.
inline constexpr int chunk = 16'384;

inline Expr<float> share_of_thread(const In<float>& x) {
    const int width = best_line_width<float>();
    const int stride = group_size() * width;
    const Int start = group_id() * chunk;
    const auto line = [&](int k) { return x.line(start + k * stride + local_id() * width, width); };

    Var<float> share;
    when(
        start + chunk <= x.size(), [&] { share = sum(pairwise(chunk / stride, line)); },
        [&] {
            loop({start + local_id(), x.size(), group_size()},
                 [&](const Int& i) { share += x[i]; });
        });
    return share;
}

inline const Kernel sum_chunks("sum_chunks", [](const In<float>& x, const Out<float>& sums) {
    const int subgroups = group_size() / subgroup_size();
    const Shared<float> parts(subgroups);
    const auto part = subgroup_sum(share_of_thread(x));
    when(subgroup_lane() == 0, [&] { parts[local_id() / subgroup_size()] = part; });
    barrier();
    when(local_id() == 0,
         [&] { sums[group_id()] = pairwise(subgroups, [&](int k) { return parts[k]; }); });
});

/// One element, on the device of `x`.
inline quern::Tensor sum_of(const quern::Tensor& x) {
    const auto chunks = std::max<quern::Index>((x.size() + chunk - 1) / chunk, 1);
    const auto sums = quern::Tensor::empty({chunks}, quern::f32, x.device());
    sum_chunks.in_groups(chunks)(x, sums);
    return chunks == 1 ? sums : sum_of(sums);
}

} // namespace samples
