#include "lbm/simulation/start.hpp"

#include <quern/lbm/vectors.hpp>
#include <quern/runtime.hpp>

namespace quern::lbm::simulation {
namespace {

constexpr Index band_cells = 1 << 15;
constexpr Index cells_per_task = 2048;

/// The start in one cell, in lattice units.
struct Given {
    Vector velocity{};
    double excess = 0;
    bool is_fluid = false;
};

/// The populations are linear in the density, the momentum and the six second moments.
constexpr std::size_t start_moments = 10;
constexpr std::array<std::array<std::size_t, 2>, 6> axis_pairs{
    {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};

/// It has rows of one length for the compiler to vectorise.
template <class T, std::size_t Width> struct Expansion {
    explicit Expansion(const VelocitySet& set) {
        for (std::size_t i = 0; i < set.size(); ++i) {
            const double weight = set.weight(i);
            rows[0][i] = static_cast<T>(weight);
            for (std::size_t axis = 0; axis < 3; ++axis)
                rows[1 + axis][i] = static_cast<T>(3 * weight * static_cast<double>(set[i][axis]));
            for (std::size_t k = 0; k < axis_pairs.size(); ++k) {
                const auto [a, b] = axis_pairs[k];
                const auto product = static_cast<double>(set[i][a] * set[i][b]);
                rows[4 + k][i] =
                    static_cast<T>(weight * (a == b ? 4.5 * product - 1.5 : 9 * product));
            }
        }
    }

    void expand(const std::array<double, start_moments>& moments, T* populations,
                Index count) const {
        std::array<T, start_moments> factors{};
        std::ranges::transform(moments, factors.begin(),
                               [](double x) { return static_cast<T>(x); });
        std::array<T, Width> sums{};
        for (std::size_t i = 0; i < Width; ++i) {
#pragma GCC unroll 10
            for (std::size_t k = 0; k < start_moments; ++k) sums[i] += rows[k][i] * factors[k];
        }
        std::copy_n(sums.begin(), count, populations);
    }

    std::array<std::array<T, Width>, start_moments> rows{};
};

/// Goes up through z in a band of rows, with the planes below and above for the gradient.
class StartBand {
public:
    StartBand(const Scene& scene, const Region& band)
        : scene_(scene), band_(band), padded_(widened(band, 1, 2)),
          pool_(scene.device.runtime().services()) {
        for (auto& plane : planes_) plane.resize(static_cast<std::size_t>(padded_.size()));
        evaluate(-1);
        evaluate(0);
    }

    template <class T, std::size_t Width> void load_plane(Index z, Block& block) {
        evaluate(z + 1);
        const Expansion<T, Width> expansion(VelocitySet(scene_.setup.scheme.lattice));
        const Index directions = scene_.directions();
        const auto slab = Tensor::empty(shape_of(band_, directions), dtype_of<T>, scene_.host());
        T* const populations = slab.template data<T>();
        in_parallel(band_, [&](const Cell& cell, Index k) {
            expansion.expand(moments_at(index_in(padded_, cell)), populations + k * directions,
                             directions);
        });
        block.load(slab.end_sharing().to_device(scene_.device),
                   {band_.begin[0], band_.begin[1], z});
    }

private:
    template <class Visit> void in_parallel(const Region& plane, const Visit& visit) const {
        pool_.parallel_for(divide_up(plane.size(), cells_per_task), [&](Index task) {
            const Index first = task * cells_per_task;
            const Index last = std::min(first + cells_per_task, plane.size());
            Cell cell = moved(plane.begin, {first % plane.extent(0), first / plane.extent(0), 0});
            for (Index k = first; k < last; ++k) {
                visit(cell, k);
                if (++cell[0] == plane.end[0]) cell = {plane.begin[0], cell[1] + 1, 0};
            }
        });
    }

    static bool is_sound(const Given& given) {
        return dot(given.velocity, given.velocity) < fault_speed_squared &&
               std::abs(given.excess) < 1;
    }

    void evaluate(Index z) {
        std::ranges::rotate(planes_, planes_.begin() + 1);
        const auto& start = scene_.flow.start;
        const auto& domain = scene_.domain();
        const auto owners = scene_.voxels.owners();
        const double per_speed = 1 / scene_.setup.speed_unit();
        const double per_pressure = 1 / scene_.setup.pressure_unit();
        std::atomic<bool> has_flaw = false;
        in_parallel(padded_, [&](const Cell& beside, Index k) {
            auto& given = planes_[2][static_cast<std::size_t>(k)] = {};
            const auto cell = scene_.wrapped({beside[0], beside[1], z});
            if (!cell || owners[static_cast<std::size_t>(domain.index(*cell))] != 0) return;
            const auto position = domain.centre(*cell);
            given.is_fluid = true;
            if (start.velocity) given.velocity = scaled(start.velocity(position), per_speed);
            if (start.pressure) given.excess = start.pressure(position) * per_pressure;
            if (domain.dimensions == 2) given.velocity[2] = 0;
            if (!is_sound(given)) has_flaw = true;
        });
        if (has_flaw) for_each_cell(padded_, [&](const Cell& cell) { refuse_if_flawed(cell, z); });
    }

    void refuse_if_flawed(const Cell& beside, Index z) const {
        const auto& given = planes_[2][static_cast<std::size_t>(index_in(padded_, beside))];
        const auto cell = scene_.wrapped({beside[0], beside[1], z});
        if (!cell || is_sound(given)) return;
        const auto place = scene_.place(scene_.domain().centre(*cell));
        const auto& setup = scene_.setup;
        const double speed = norm(given.velocity);
        if (!std::isfinite(speed) || !std::isfinite(given.excess))
            throw InvalidArgument("the {} at the start is not finite at {}",
                                  std::isfinite(speed) ? "pressure" : "velocity", place);
        if (std::abs(given.excess) >= 1)
            throw InvalidArgument("the pressure at the start is {} Pa at {}, but the lattice holds "
                                  "less than {} Pa: give it relative to the surroundings, or lower "
                                  "method.mach",
                                  rounded(given.excess * setup.pressure_unit()), place,
                                  rounded(setup.pressure_unit()));
        throw InvalidArgument("the start is too fast at {}: {} m/s, where the lattice's speed of "
                              "sound is {} m/s. Lower method.mach",
                              place, rounded(speed * setup.speed_unit()),
                              rounded(std::sqrt(fault_speed_squared) * setup.speed_unit()));
    }

    static Vector slope(const Given& before, const Given& here, const Given& after) {
        return scaled(minus((after.is_fluid ? after : here).velocity,
                            (before.is_fluid ? before : here).velocity),
                      before.is_fluid && after.is_fluid ? 0.5 : 1);
    }

    std::array<double, start_moments> moments_at(Index k) const {
        const Given* const here = planes_[1].data() + k;
        if (!here->is_fluid) return {};
        const Index row = padded_.extent(0);
        const auto at = static_cast<std::size_t>(k);
        const std::array gradient{slope(here[-1], *here, here[1]),
                                  slope(here[-row], *here, here[row]),
                                  slope(planes_[0][at], *here, planes_[2][at])};
        const auto& u = here->velocity;
        const auto& force = scene_.setup.scheme.force;
        const double stiffness = scene_.setup.relaxation_time() / 3;
        std::array<double, start_moments> found{here->excess};
        for (std::size_t axis = 0; axis < 3; ++axis) found[1 + axis] = u[axis] - force[axis] / 2;
#pragma GCC unroll 6
        for (std::size_t pair = 0; pair < axis_pairs.size(); ++pair) {
            const auto [a, b] = axis_pairs[pair];
            found[4 + pair] = u[a] * u[b] - stiffness * (gradient[a][b] + gradient[b][a]) -
                              (u[a] * force[b] + u[b] * force[a]) / 2;
        }
        return found;
    }

    const Scene& scene_;
    Region band_;
    Region padded_;
    Host pool_;
    std::array<std::vector<Given>, 3> planes_;
};

} // namespace

void load_start(const Scene& scene, Block& block, const Control& control) {
    const auto& start = scene.flow.start;
    if (!start.velocity && !start.pressure && !scene.setup.scheme.has_force()) return;
    const auto [columns, rows, planes] = scene.domain().cells;
    Index done = 0;
    for (const auto& region : slabs(scene.domain(), 0, columns * rows, band_cells)) {
        StartBand band(scene, region);
        for (Index z = 0; z < planes; ++z) {
            visit_real(scene.dtype, [&]<class T>(T) {
                if (scene.directions() <= 20)
                    band.load_plane<T, 20>(z, block);
                else
                    band.load_plane<T, 28>(z, block);
            });
            done += region.size();
            control.report(static_cast<double>(done) /
                           static_cast<double>(columns * rows * planes));
        }
    }
}

} // namespace quern::lbm::simulation
