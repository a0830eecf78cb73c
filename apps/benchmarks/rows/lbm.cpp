#include "benchmarks/peers/plain_loops.hpp"
#include "benchmarks/process.hpp"
#include "benchmarks/rows.hpp"
#include "lbm/operations/sketch.hpp"

#include <quern/lbm/block.hpp>

#include <fstream>
#include <numbers>

namespace quern::benchmarks {
namespace {

using lbm::Sketch;

constexpr Index cube_side = 128;
constexpr Index steps_in_call = 20;
constexpr double flow_viscosity = 0.02;
constexpr double flow_speed = 0.05;

Sketch empty_box(const lbm::Cell& cells, unsigned periodic) {
    const auto lattice = cells[2] == 1 ? lbm::Lattice::d2q9 : lbm::Lattice::d3q19;
    return {{.lattice = lattice, .viscosity = flow_viscosity, .periodic = periodic}, cells};
}

Sketch lid_cavity(const lbm::Cell& cells) {
    auto sketch = empty_box(cells, 0);
    sketch.sides[3].velocity = {flow_speed, 0, 0};
    return sketch;
}

/// An inlet, an outlet, walls, and a ball that is a quarter as wide as the channel.
Sketch channel_with_ball(const lbm::Cell& cells) {
    auto sketch = empty_box(cells, 0);
    sketch.sides[0].velocity = {flow_speed, 0, 0};
    sketch.sides[1] = {.rule = lbm::Rule::opening, .fraction = 2};
    const auto last = Sketch::point({0, cells[1] - 1, cells[2] - 1});
    sketch.bodies = {Sketch::ball({last[1] / 2, last[1] / 2, last[2] / 2}, last[1] / 8)};
    return sketch;
}

lbm::Block block_of(lbm::BlockParts parts, const Device& device, lbm::Storage storage) {
    parts.scheme.storage = storage;
    const auto [x, y, z] = parts.cells;
    return {parts.scheme, Tensor::from(parts.solid, {z, y, x}, device), parts.links, f32};
}

Tensor unit_scales(const lbm::Block& block, Index steps) {
    const Index groups = block.scheme().groups;
    return Tensor::from(std::vector<float>(steps * groups, 1), {steps, groups}, block.device());
}

/// Gives the seconds for one cell and one step.
Side stepping(const std::shared_ptr<lbm::Block>& block, Index steps, Index calls) {
    const auto all = timed([=, scales = unit_scales(*block, steps)] {
        for (Index call = 0; call < calls; ++call) block->advance(scales);
        if (block->fault()) throw CheckFailed("the flow became unstable");
    });
    return [=] { return all() / static_cast<double>(block->whole().size() * steps * calls); };
}

/// The same for a plain loop that reads and writes as much as a cell of D3Q19 takes in f32.
Side memory_limit(const Runtime& runtime) {
    constexpr Index piece = 1 << 16;
    constexpr Index cells = cube_side * cube_side * cube_side;
    const auto numbers = std::make_shared<Tensor>(
        Tensor::from(std::vector<float>(19 * cells), {19 * cells}, runtime.host()));
    const auto pass = queued(runtime.host(), [=, first = numbers->data<float>()] {
        runtime.services().parallel_for(
            numbers->size() / piece, [&](Index i) { negate_in_place(first + i * piece, piece); });
    });
    return [=] { return pass() / cells; };
}

/// A Taylor-Green vortex in the cube, z x y x x x directions.
std::vector<float> vortex_populations() {
    const lbm::VelocitySet set(lbm::Lattice::d3q19);
    const lbm::BlockGrid grid{{cube_side, cube_side, cube_side}};
    std::vector<float> populations;
    for (Index k = 0; k < element_count(grid.cells); ++k) {
        const auto [x, y, z] =
            lbm::scaled(Sketch::point(grid.cell(k)), 8 * std::numbers::pi / cube_side);
        const auto u = lbm::scaled({std::sin(x) * std::cos(y), -std::cos(x) * std::sin(y), 0},
                                   flow_speed * std::cos(z));
        for (std::size_t i = 0; i < set.size(); ++i)
            populations.push_back(static_cast<float>(set.equilibrium(i, 0, u)));
    }
    return populations;
}

class LbmpyCube {
public:
    static constexpr std::array patterns{"aa", "esopull", "esotwist"};

    explicit LbmpyCube(int threads)
        : peer_({python_with("lbmpy"), message("{}/lbmpy_sweep.py", QUERN_PEERS_DIR),
                 to_text(cube_side), to_text(flow_viscosity), to_text(threads), folder_ / "start",
                 folder_ / "end"}) {}

    Side side(const char* pattern) const {
        return [this, pattern] {
            const auto answer = peer_.ask(message("time {} {}", pattern, steps_in_call));
            return number_after("seconds", answer) /
                   (cube_side * cube_side * cube_side * steps_in_call);
        };
    }

    /// As Block::read gives them. They are right where the sides cannot have been felt.
    std::vector<float> fields_after(std::span<const float> start, const char* pattern) const {
        std::ofstream(folder_ / "start", std::ios::binary)
            .write(reinterpret_cast<const char*>(start.data()), std::ssize(start) * 4);
        peer_.ask(message("flow {} {}", pattern, steps_in_call));
        std::vector<float> fields(start.size() / 19 * 4);
        std::ifstream(folder_ / "end", std::ios::binary)
            .read(reinterpret_cast<char*>(fields.data()), std::ssize(fields) * 4);
        return fields;
    }

private:
    WorkFolder folder_;
    Conversation peer_;
};

/// Holds the periodic cube against the peer, in shares of the vortex's speed.
void require_same_vortex(lbm::Block& block, const std::vector<float>& start,
                         std::span<const float> expected) {
    block.load(Tensor::from(start, {cube_side, cube_side, cube_side, 19}, block.device()), {});
    block.advance(unit_scales(block, steps_in_call));
    const auto found = block.read(block.whole()).to_vector<float>();
    const double limit = block.scheme().storage == lbm::Storage::half ? 5e-3 : 1e-5;
    const lbm::BlockGrid grid{block.whole().end};
    for (Index k = 0; k < std::ssize(found); ++k) {
        const auto [low, high] = std::ranges::minmax(grid.cell(k / 4));
        if (low > steps_in_call && high < cube_side - steps_in_call - 1)
            require_accuracy("quern beside lbmpy", std::abs(found[k] - expected[k]) / flow_speed,
                             limit);
    }
}

struct FlowJob {
    std::string name;
    Sketch sketch;
    Index steps = steps_in_call;
};

std::vector<FlowJob> cube_jobs() {
    constexpr lbm::Cell cube{cube_side, cube_side, cube_side};
    auto turbulent = lid_cavity(cube);
    turbulent.scheme.collision = lbm::Collision::regularised;
    turbulent.scheme.smagorinsky = 0.1;
    return {{"periodic 128^3", empty_box(cube, 7)},
            {"cavity 128^3", lid_cavity(cube)},
            {"sphere 256 x 128^2", channel_with_ball({2 * cube_side, cube_side, cube_side})},
            {"cavity 256^3", lid_cavity({2 * cube_side, 2 * cube_side, 2 * cube_side})},
            {"cavity 128^3, regularised, eddies", turbulent}};
}

} // namespace

void lbm_row(Scoreboard& scores) {
    const Runtime runtime;
    std::vector sides{memory_limit(runtime)};
    std::optional<LbmpyCube> peer;
    std::vector<float> start;
    std::vector<float> expected;
    try {
        peer.emplace(runtime.threads());
        start = vortex_populations();
        expected = peer->fields_after(start, LbmpyCube::patterns[0]);
        for (const char* pattern : LbmpyCube::patterns) sides.push_back(peer->side(pattern));
    } catch (const Unavailable& reason) {
        scores.not_run("lbmpy", reason.what());
    }
    const auto first = sides.size();
    std::vector<std::string> names;
    for (const auto& [name, sketch, steps] : cube_jobs()) {
        const auto parts = sketch.parts();
        for (const auto storage : {lbm::Storage::full, lbm::Storage::half}) {
            const auto block =
                std::make_shared<lbm::Block>(block_of(parts, runtime.host(), storage));
            if (peer && parts.links.empty()) require_same_vortex(*block, start, expected);
            sides.push_back(stepping(block, steps, 1));
            names.push_back(name + (storage == lbm::Storage::half ? ", f16" : ", f32"));
        }
    }
    const auto seconds = best_times(sides, 4);
    require_provider(runtime, "lbm.block", "portable");

    scores.figure("the memory's limit", 1e-6 / seconds[0],
                  message("MLUP/s, {} GB/s", rounded(152e-9 / seconds[0])));
    for (std::size_t k = 1; k < first; ++k)
        scores.figure(message("lbmpy, {}", LbmpyCube::patterns[k - 1]), 1e-6 / seconds[k],
                      "MLUP/s");
    for (auto k = first; const auto& name : names) {
        const double ours = seconds[k++];
        scores.figure(name, 1e-6 / ours, "MLUP/s");
        // The peer and the targets are for two relaxation times.
        if (name.find("regularised") != std::string::npos) continue;
        if (name.ends_with("f32"))
            scores.judge(name + " / limit", seconds[0] / ours, "x", at_least(0.8));
        if (peer)
            scores.judge(name + " / lbmpy", *std::min_element(&seconds[1], &seconds[first]) / ours,
                         "x", at_least(1.3));
    }
}

void lbm_planes_row(Scoreboard& scores) {
    const std::vector<FlowJob> jobs{{"cavity 128^2", lid_cavity({128, 128, 1}), 10},
                                    {"cavity 256^2", lid_cavity({256, 256, 1})},
                                    {"cylinder 880 x 164", channel_with_ball({880, 164, 1})},
                                    {"periodic 2048^2", empty_box({2048, 2048, 1}, 3)}};
    const Runtime all;
    const Runtime single({.threads = 1});
    for (const auto& [name, sketch, steps] : jobs) {
        const auto parts = sketch.parts();
        const Index calls = divide_up(Index{30'000'000}, element_count(parts.cells) * steps);
        std::vector<Side> sides;
        for (const auto& device : {all.host(), single.host()})
            sides.push_back(
                stepping(std::make_shared<lbm::Block>(block_of(parts, device, lbm::Storage::full)),
                         steps, calls));
        const auto seconds = best_times(sides, 8);
        const double step = seconds[0] * static_cast<double>(element_count(parts.cells));
        scores.figure(name, 1e-6 / seconds[0],
                      message("MLUP/s, {} ms a step", rounded(1e3 * step)));
        scores.figure(name + ", 1 thread", 1e-6 / seconds[1], "MLUP/s");
    }
    require_provider(all, "lbm.block", "portable");
}

} // namespace quern::benchmarks
