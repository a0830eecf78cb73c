#include "plugins/portable/lbm/trials.hpp"
#include "portable/lbm/tiling.hpp"
#include "support/kernel_device.hpp"
#include "support/skip.hpp"

#include <numeric>

namespace quern::testing {
namespace {

using portable::flow::Tiling;

/// When a row takes a stage.
struct Turn {
    int phase = -1;
    Index tile = 0;
    Index order = 0;

    bool precedes(const Turn& other) const {
        return phase < other.phase ||
               (phase == other.phase && tile == other.tile && order < other.order);
    }
};

/// The stages of each row lie along x. Counts those that are taken twice as `flaws`.
std::vector<Turn> turns_of(const Tiling& tiling, const lbm::BlockGrid& grid, Index& flaws) {
    std::vector<Turn> turns(element_count(grid.cells));
    for (Turn turn{0}; turn.phase < Tiling::phases; ++turn.phase)
        for (const auto& tile : tiling.tiles(turn.phase)) {
            ++turn.tile;
            for (const auto& [stage, rows] : tiling.work_of(tile)) {
                ++turn.order;
                for (Index z = rows.begin[2]; z < rows.end[2]; ++z)
                    for (Index y = rows.begin[1]; y < rows.end[1]; ++y)
                        if (std::exchange(turns.at(grid.position({stage, y, z})), turn).phase >= 0)
                            ++flaws;
            }
        }
    return turns;
}

Index count_flaws(const Tiling& tiling, const Cell& cells, unsigned periodic) {
    const lbm::BlockGrid grid{{2 * tiling.depth(), cells[1], cells[2]}, periodic & 6U};
    Index flaws = 0;
    const auto turns = turns_of(tiling, grid, flaws);
    for (Index k = 0; k < std::ssize(turns); ++k) {
        if (turns[k].phase < 0) ++flaws;
        for (Index around = 0; around < 9; ++around)
            if (const auto needed = grid.source(grid.cell(k), {1, around % 3 - 1, around / 3 - 1});
                grid.outside(needed) == 0 && !turns[grid.position(needed)].precedes(turns[k]))
                ++flaws;
    }
    return flaws;
}

/// Large enough for several tiles, with every kind of side, and balls that cover whole gangs.
BlockParts tiled_parts(const lbm::Scheme& scheme, unsigned seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](Index most) { return 1 + static_cast<Index>(random() % most); };
    const bool is_flat = scheme.lattice == lbm::Lattice::d2q9;
    lbm::Sketch sketch{scheme, {20 + up_to(50), 20 + up_to(30), up_to(seed % 3 == 0 ? 4 : 40)}};
    if (is_flat) sketch.cells = {40 + up_to(200), 60 + up_to(200), 1};
    if (seed % 4 == 2) sketch.cells[0] += 16 - sketch.cells[0] % 16;
    sketch.scheme.periodic = seed % (is_flat ? 4 : 8);
    for (auto& side : sketch.sides)
        side = {static_cast<lbm::Rule>(up_to(3) - 1),
                0.25 * static_cast<double>(up_to(3)),
                {0.01, -0.01, 0},
                0.001};
    // Plain walls, which rows apply as they are swept.
    if (seed % 4 == 2 || seed % 8 == 4) sketch.sides[0] = sketch.sides[1] = {};
    for (const double radius : {3.3, 9.1}) {
        auto centre = sketch.cells;
        for (auto& at : centre) at = up_to(at) - 1;
        sketch.bodies.push_back(
            lbm::Sketch::ball(lbm::Sketch::point(centre), radius, {0, 0, 1e-3}));
    }
    return sketch.parts();
}

/// All that can be seen of a block after calls of these lengths.
std::vector<double> outcome(Block block, std::initializer_list<Index> calls) {
    stir(block, block.whole());
    const auto scales = scales_for(block, std::reduce(calls.begin(), calls.end()));
    for (Index done = 0; const Index steps : calls) {
        block.advance(scales.slice(0, done, done + steps));
        done += steps;
    }
    auto seen = numbers(block.save(block.whole()));
    for (const double load : numbers(block.loads(noise(block, {block.scheme().groups, 3}, 4, 3))))
        seen.push_back(load);
    CHECK_FALSE(block.fault());
    return seen;
}

} // namespace

TEST_CASE("a tiling has each stage of each row once, after all that it needs") {
    std::mt19937 random(1);
    const auto up_to = [&](Index most) { return 1 + static_cast<Index>(random() % most); };
    Index with_all_phases = 0;
    for (int trial = 0; trial < 120; ++trial) {
        const Cell cells{up_to(600), up_to(trial % 5 == 0 ? 3 : 70),
                         up_to(trial % 3 == 0 ? 3 : 45)};
        const auto periodic = static_cast<unsigned>(up_to(8) - 1);
        const Tiling::Means means{up_to(trial % 2 == 0 ? 3 : 40), 1 << (14 + up_to(9))};
        CAPTURE(cells, periodic, means.threads, means.cache_bytes);
        const Tiling tiling(cells, periodic, 76, means);
        CHECK(count_flaws(tiling, cells, periodic) == 0);
        if (!tiling.tiles(2).empty()) ++with_all_phases;
    }
    CHECK(with_all_phases > 10);
}

TEST_CASE("tiles give the same bits as plain steps, on any threads and in any calls") {
    const bool is_full = std::getenv("QUERN_TEST_FULL") != nullptr;
    std::vector methods{flat_method, Method{{.viscosity = 0.05}, f32}};
    if (is_full) methods.insert(methods.end(), {half_method, wide_method});
    const KernelDevice single("compiled", {.threads = 1, .probe = false});
    const KernelDevice several("compiled", {.threads = 5, .probe = false});
    for (const auto& [scheme, dtype] : methods)
        for (unsigned seed = 0; seed < (is_full ? 24 : 8); ++seed) {
            const auto parts = tiled_parts(scheme, seed);
            CAPTURE(seed, parts.cells);
            const auto plain =
                outcome(make_block(parts, dtype, single.device(), "portable:untiled"), {23});
            CHECK((outcome(make_block(parts, dtype, single.device(), "portable:small-tiles"),
                           {23}) == plain));
            CHECK((outcome(make_block(parts, dtype, several.device()), {1, 0, 7, 2, 13}) == plain));
        }
}

TEST_CASE("tiles that run at the same time share no slot") {
    SKIP_UNLESS(std::getenv("QUERN_TEST_FULL") != nullptr, "it takes long; set QUERN_TEST_FULL=1");
    const KernelDevice checked("checked", {.threads = 4, .probe = false});
    for (const auto& scheme : {flat_method.scheme, lbm::Scheme{}})
        for (const unsigned seed : {2, 4, 7}) {
            CAPTURE(seed);
            auto block = make_block(tiled_parts(scheme, seed), f32, checked.device(),
                                    "portable:small-tiles");
            CHECK_NOTHROW(block.advance(scales_for(block, 4)));
        }
}

TEST_CASE("tiles report the fault that plain steps meet first") {
    const KernelDevice cpu("compiled", {.threads = 3, .probe = false});
    lbm::Sketch sketch{flat_method.scheme, {131, 200, 1}};
    sketch.sides[GENERATE(1, 3)].velocity = {0.5, 0.5, 0};
    const auto fault_of = [&](const char* provider) {
        auto block = make_block(sketch.parts(), f32, cpu.device(), provider);
        std::vector<float> ramp;
        for (int step = 0; step < 40; ++step)
            ramp.insert(ramp.end(), lbm::side_count, static_cast<float>(step) / 10);
        block.advance(Tensor::from(ramp, {40, lbm::side_count}, cpu.device()));
        const auto fault = block.fault().value_or(lbm::Fault{});
        return std::pair{fault.step, fault.cell};
    };
    const auto expected = fault_of("portable:untiled");
    CHECK(expected.first > 5);
    CHECK(fault_of("portable") == expected);
}

} // namespace quern::testing
