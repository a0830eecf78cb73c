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

    /// With `has_room` it writes the whole width, which is quicker.
    void expand(const std::array<double, start_moments>& moments, T* populations, Index count,
                bool has_room) const {
        std::array<T, start_moments> factors{};
#pragma GCC unroll 10
        for (std::size_t k = 0; k < start_moments; ++k) factors[k] = static_cast<T>(moments[k]);
        std::array<T, Width> sums{};
        for (std::size_t i = 0; i < Width; ++i) {
            T sum = 0;
#pragma GCC unroll 10
            for (std::size_t k = 0; k < start_moments; ++k) sum += rows[k][i] * factors[k];
            sums[i] = sum;
        }
        if (has_room)
            std::memcpy(populations, sums.data(), sizeof sums);
        else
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
        for_rows(band_, [&](const Cell& first, Index count) {
            const Index from = index_in(padded_, first);
            T* const row = populations + index_in(band_, first) * directions;
            for (Index k = 0; k < count; ++k)
                expansion.expand(moments_at(from + k), row + k * directions, directions,
                                 k + 3 < count);
        });
        block.load(slab.end_sharing().to_device(scene_.device),
                   {band_.begin[0], band_.begin[1], z});
    }

private:
    /// Gives `visit` the first cell and the length of pieces of rows, in parallel.
    template <class Visit> void for_rows(const Region& plane, const Visit& visit) const {
        const Index length = plane.extent(0);
        pool_.parallel_for(divide_up(plane.size(), cells_per_task), [&](Index task) {
            const Index last = std::min((task + 1) * cells_per_task, plane.size());
            for (Index k = task * cells_per_task; k < last; k += length - k % length)
                visit(moved(plane.begin, {k % length, k / length, 0}),
                      std::min(last - k, length - k % length));
        });
    }

    static bool is_sound(const Given& given) {
        return dot(given.velocity, given.velocity) < fault_speed_squared &&
               std::abs(given.excess) < 1;
    }

    void evaluate(Index z) {
        std::ranges::rotate(planes_, planes_.begin() + 1);
        std::atomic<bool> has_flaw = false;
        for_rows(padded_, [&](const Cell& first, Index count) {
            const std::span row(planes_[2].begin() + index_in(padded_, first),
                                static_cast<std::size_t>(count));
            if (!evaluate_row({first[0], first[1], z}, row)) has_flaw = true;
        });
        if (has_flaw) for_each_cell(padded_, [&](const Cell& cell) { refuse_if_flawed(cell, z); });
    }

    /// Whether all of it is sound.
    bool evaluate_row(const Cell& first, std::span<Given> row) const {
        std::ranges::fill(row, Given{});
        const auto& start = scene_.flow.start;
        const auto& domain = scene_.domain();
        const double per_speed = 1 / scene_.setup.speed_unit();
        const double per_pressure = 1 / scene_.setup.pressure_unit();
        const double base = scene_.setup.base_pressure;
        const double in_depth = domain.dimensions == 3 ? per_speed : 0;
        bool is_all_sound = true;
        for (const auto& [region, shift] :
             scene_.pieces({first, moved(first, {std::ssize(row), 1, 1})})) {
            const auto* owner = scene_.voxels.owners().data() + domain.index(region.begin);
            auto* given = row.data() + region.begin[0] + shift[0] - first[0];
            for (Index x = region.begin[0]; x < region.end[0]; ++x, ++owner, ++given) {
                if (*owner != 0) continue;
                const auto position = domain.centre({x, region.begin[1], region.begin[2]});
                const auto [u, v, w] = start.velocity ? start.velocity(position) : Vector{};
                const double excess =
                    start.pressure ? (start.pressure(position) - base) * per_pressure : 0;
                *given = {{u * per_speed, v * per_speed, w * in_depth}, excess, true};
                is_all_sound = is_all_sound && is_sound(*given);
            }
        }
        return is_all_sound;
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
            throw InvalidArgument(
                "the pressure at the start is {} Pa at {}, but the lattice holds "
                "less than {} Pa from {} Pa: give it as the outlets' is given, or "
                "lower method.mach",
                rounded(setup.base_pressure + given.excess * setup.pressure_unit()), place,
                rounded(setup.pressure_unit()), setup.base_pressure);
        throw InvalidArgument("the start is too fast at {}: {} m/s, where the lattice's speed of "
                              "sound is {} m/s. Lower method.mach",
                              place, rounded(speed * setup.speed_unit()),
                              rounded(std::sqrt(fault_speed_squared) * setup.speed_unit()));
    }

    [[gnu::always_inline]] static Vector slope(const Given& before, const Given& here,
                                               const Given& after) {
        return scaled(minus((after.is_fluid ? after : here).velocity,
                            (before.is_fluid ? before : here).velocity),
                      before.is_fluid && after.is_fluid ? 0.5 : 1);
    }

    [[gnu::always_inline]] std::array<double, start_moments> moments_at(Index k) const {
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
#pragma GCC unroll 3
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
