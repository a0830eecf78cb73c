#include <quern/nbody/close_pairs.hpp>

namespace quern::nbody {

ClosePairs close_pairs(const Tensor& before, const Tensor& after, const Tensor& reaches,
                       const Tensor& masses, Index most, const CallOptions& options) {
    const auto outputs =
        invoke("nbody.close_pairs", {before, after, reaches, masses}, {{"most", most}}, options);
    return {outputs[0], outputs[1], outputs[2]};
}

} // namespace quern::nbody
