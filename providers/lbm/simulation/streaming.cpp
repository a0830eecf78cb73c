#include "lbm/simulation/streaming.hpp"

namespace quern::lbm::simulation {

StreamedTensor streamed_field(const Scene& scene, Index components, std::function<void()> guard,
                              std::function<Tensor(const Region&)> read) {
    const auto source = [&scene, components, guard = std::move(guard),
                         read = std::move(read)](Index first, Index last) {
        guard();
        auto rows = Tensor::empty({last - first, components}, scene.dtype, scene.host());
        Index done = 0;
        for (const auto& region : slabs(scene.domain(), first, last, 1 << 13)) {
            rows.slice(0, done, done + region.size())
                .copy_from(read(region).reshape({region.size(), components}));
            done += region.size();
        }
        return rows;
    };
    return {scene.dtype, {scene.domain().whole().size(), components}, source};
}

void restore_field(const Scene& scene, const SavedState& state, const std::string& name,
                   Index components, const std::function<void(const Region&, const Tensor&)>& write,
                   const Control& control) {
    const Index cells = scene.domain().whole().size();
    const auto dtype = state.get<StreamedTensor>(name).dtype == f64 ? f64 : f32;
    const auto& field = state.streamed(name, dtype, {cells, components});
    Index done = 0;
    for (const auto& region : slabs(scene.domain(), 0, cells, 1 << 15)) {
        const auto rows = field.rows(done, done + region.size()).to_device(scene.host());
        write(
            region,
            rows.astype(scene.dtype).reshape(shape_of(region, components)).to_device(scene.device));
        done += region.size();
        control.report(static_cast<double>(done) / static_cast<double>(cells));
    }
}

} // namespace quern::lbm::simulation
