#include "rig.hpp"
#include "support/skip.hpp"

#include <catch2/catch.hpp>

namespace quern::testing {
namespace {

using lbm::Cell;
using lbm::Region;
using AxisCuts = std::array<std::vector<Index>, 3>;

/// Every kind of side, and a ball that spins in the middle.
lbm::BlockParts busy_box(const lbm::Scheme& scheme) {
    const bool is_flat = scheme.lattice == lbm::Lattice::d2q9;
    auto sketch = ball_in_channel(scheme, {21, 9, is_flat ? 1 : 7}, 4.4, 0.05);
    sketch.sides[2] = {.fraction = 0.3, .velocity = {0.03, 0, 0}};
    sketch.sides[3].rule = sketch.sides[4].rule = lbm::Rule::mirror;
    sketch.sides[5] = {lbm::Rule::opening, 0.5};
    sketch.bodies[0] = lbm::Sketch::ball({10.2, 4.4, is_flat ? 0 : 3.1}, 2.2, {0, 0, 0.01});
    return sketch.parts();
}

/// Blocks that meet where the axes are cut.
class SplitBox {
public:
    SplitBox(const lbm::BlockParts& whole, const AxisCuts& cuts, DType dtype,
             const CallOptions& options)
        : grid_{whole.cells, whole.scheme.periodic}, regions_{{{}, whole.cells}} {
        for (std::size_t axis = 0; axis < 3; ++axis)
            for (const auto at : cuts[axis])
                for (auto k = regions_.size(); k-- > 0;) {
                    if (regions_[k].begin[axis] >= at || regions_[k].end[axis] <= at) continue;
                    regions_.push_back(regions_[k]);
                    regions_[k].end[axis] = regions_.back().begin[axis] = at;
                }
        for (const auto& region : regions_) rigs_.emplace_back(whole.cut(region), dtype, options);
    }

    void step() {
        for (auto& rig : rigs_) rig.block.sweep(rig.block.whole());
        for (std::size_t from = 0; from < rigs_.size(); ++from)
            for (std::size_t to = 0; to < rigs_.size(); ++to)
                for (std::size_t side = 0; side < lbm::side_count && from != to; ++side)
                    pass(from, to, side);
        for (auto& rig : rigs_) rig.block.finish(rig.scales(1)[0]);
    }

    void compare(Rig& one) {
        for (std::size_t k = 0; k < rigs_.size(); ++k) {
            auto& block = rigs_[k].block;
            const bool is_equal = block.save(block.whole()).to_vector<double>() ==
                                  one.block.save(regions_[k]).to_vector<double>();
            CHECK(is_equal);
        }
        double drag = 0;
        for (auto& rig : rigs_) drag += rig.load_on(6)[0];
        CHECK(drag == Approx(one.load_on(6)[0]).epsilon(1e-4));
    }

private:
    /// Whatever of one block lies in the halo of another.
    void pass(std::size_t from, std::size_t to, std::size_t side) {
        const auto& source = regions_[from];
        const auto& target = regions_[to];
        const auto along = side / 2;
        Cell step{};
        step[along] = side % 2 == 0 ? -1 : 1;
        Region sent;
        Cell halo{};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            Index low = target.begin[axis] - 1;
            Index high = target.end[axis] + 1;
            Index place = 0;
            if (axis == along) {
                Cell first{};
                first[axis] = side % 2 == 0 ? target.end[axis] - 1 : target.begin[axis];
                low = grid_.source(first, step)[axis];
                high = low + 1;
                place = first[axis] - step[axis] - low;
            }
            low = std::max(low, source.begin[axis]);
            high = std::min(high, source.end[axis]);
            if (low >= high || (axis == along && target.extent(axis) == grid_.cells[axis])) return;
            sent.begin[axis] = low - source.begin[axis];
            sent.end[axis] = high - source.begin[axis];
            halo[axis] = low + place - target.begin[axis];
        }
        const auto number = static_cast<Index>(side);
        rigs_[to].block.receive(rigs_[from].block.send(sent, number), halo, number);
    }

    lbm::BlockGrid grid_;
    std::vector<Region> regions_;
    std::vector<Rig> rigs_;
};

void check_split(const lbm::Scheme& scheme, const AxisCuts& cuts, DType dtype,
                 const CallOptions& options) {
    CAPTURE(scheme.lattice, scheme.periodic, cuts[0], cuts[1], cuts[2]);
    const auto whole = busy_box(scheme);
    Rig one(whole, dtype, options);
    SplitBox split(whole, cuts, dtype, options);
    for (const int steps : {25, 1}) {
        one.run(steps);
        for (int k = 0; k < steps; ++k) split.step();
        split.compare(one);
    }
}

void check_splits(lbm::Scheme scheme, DType dtype, const CallOptions& options = {}) {
    check_split(scheme, {{{10}}}, dtype, options);
    check_split(scheme, {{{}, {2, 4}}}, dtype, options);
    check_split(scheme, {{{1, 12}, {5}, {3}}}, dtype, options);
    scheme.periodic = 1;
    check_split(scheme, {{{9, 20}}}, dtype, options);
    check_split(scheme, {{{}, {4}, {3}}}, dtype, options);
}

/// Every lattice and collision, with and without eddies. Every other one has a force.
lbm::Scheme numbered_scheme(int n) {
    return {.lattice = static_cast<lbm::Lattice>(n % 3),
            .collision = static_cast<lbm::Collision>(n / 3 % 3),
            .viscosity = 0.03,
            .smagorinsky = n < 9 ? 0 : 0.3,
            .force = {n % 2 * 2e-4, n % 2 * -1e-4, n % 3 == 0 ? 0 : n % 2 * 1e-4}};
}

} // namespace

TEST_CASE("blocks that share a domain agree bit for bit with one block") {
    check_splits(flat_scheme(0.03, 0), f64);
    check_splits({.viscosity = 0.03}, f32, {.provider = "reference"});
}

TEST_CASE("blocks in three dimensions agree bit for bit with one block, also in f16") {
    SKIP_UNLESS(std::getenv("QUERN_TEST_FULL"), "it builds many kernels: set QUERN_TEST_FULL=1");
    check_splits({.viscosity = 0.03}, f32);
    check_splits({.lattice = lbm::Lattice::d3q27,
                  .collision = lbm::Collision::regularised,
                  .storage = lbm::Storage::half,
                  .viscosity = 0.001,
                  .smagorinsky = 0.17},
                 f32);
}

TEST_CASE("saved populations go on bit for bit in a new block") {
    const auto parts = busy_box(flat_scheme(0.03, 0));
    Rig first(parts);
    Rig second(parts);
    first.run(15);
    second.block.load(first.block.save(first.block.whole()), {});
    CHECK(second.load_on(6) == std::vector<double>(6));
    first.run(10);
    for (const int steps : {3, 7}) second.run(steps);
    CHECK(first.fields() == second.fields());
    CHECK(first.load_on(6) == second.load_on(6));
}

TEST_CASE("a fault names the first step and cell at the speed of sound") {
    Rig rig(lbm::Sketch{flat_scheme(0.1, 3), {9, 7, 1}}.parts());
    rig.run(5);
    CHECK_FALSE(rig.block.fault());
    rig.start(
        [](const lbm::Vector& x) { return CellFields{0, x[0] > 3 && x[1] > 1 ? 0.58 : 0.57}; });
    rig.run(20);
    const auto fault = rig.block.fault().value_or(lbm::Fault{});
    CHECK(fault.step == 5);
    CHECK(fault.cell == Cell{4, 2, 0});
}

TEST_CASE("a block refuses links that make no sense") {
    const auto good = busy_box(flat_scheme(0.03, 0));
    const auto refusal = [&](const std::function<void(lbm::BlockParts&)>& spoil) -> std::string {
        auto parts = good;
        spoil(parts);
        try {
            Rig(parts).run(1);
        } catch (const InvalidArgument& error) {
            return error.what();
        }
        return "";
    };
    using Parts = lbm::BlockParts;
    const std::vector<std::pair<const char*, std::function<void(Parts&)>>> flaws{
        {"is on cell 189", [](Parts& p) { p.links.back().cell = 189; }},
        {"on the solid cell 0", [](Parts& p) { p.solid[0] = 1; }},
        {"direction 9", [](Parts& p) { p.links[0].direction = 9; }},
        {"no valid direction", [](Parts& p) { p.links[0].direction = 33; }},
        {"does not ascend", [](Parts& p) { p.links[1] = p.links[0]; }},
        {"group 7", [](Parts& p) { p.links[0].group = 7; }},
        {"fraction nan", [](Parts& p) { p.links[0].fraction = std::nan(""); }},
        {"fluid source", [](Parts& p) { p.solid[4 * 21 + 9] = p.solid[4 * 21 + 12] = 0; }},
        {"have a link", [](Parts& p) { p.solid[4 * 21 + 3] = 1; }},
        {"the axes 2", [](Parts& p) { p.links[0] = {0, 1, lbm::Rule::mirror, 2}; }},
        {"no fluid behind", [](Parts& p) { p.links[3].fraction = 0.1; }},
        {"have no link", [](Parts& p) { p.links.pop_back(); }},
        {"viscosity must", [](Parts& p) { p.scheme.viscosity = 0; }},
        {"cannot be 4", [](Parts& p) { p.scheme.periodic = 4; }}};
    for (const auto& [words, spoil] : flaws) CHECK_THAT(refusal(spoil), Catch::Contains(words));
}

TEST_CASE("a block refuses regions outside it, and the parts of a step out of order") {
    using Catch::Contains;
    Rig rig(busy_box(flat_scheme(0.03, 0)).cut({{}, {10, 9, 1}}));
    auto& block = rig.block;
    const Region edge{{9, 0, 0}, {10, 9, 1}};
    const auto incoming = Tensor::from(std::vector<double>(27), {1, 9, 1, 3});
    const auto scales = rig.scales(1)[0];
    CHECK_THROWS_WITH(block.read({{}, {11, 9, 1}}), Contains("are not among"));
    CHECK_THROWS_WITH(block.read(edge, 0), Contains("1 or more"));
    CHECK_THROWS_WITH(block.load(block.save(edge), {9, 1, 0}), Contains("are not among"));
    CHECK_THROWS_WITH(block.load(incoming, {}), Contains("any x any x any x 9 f64"));
    CHECK_THROWS_WITH(block.send(edge, 1), Contains("not swept"));
    CHECK_THROWS_WITH(block.receive(incoming, {10, 0, 0}, 0), Contains("not swept"));
    block.sweep(edge);
    CHECK_THROWS_WITH(block.sweep(block.whole()), Contains("swept already"));
    CHECK_THROWS_WITH(block.save(edge), Contains("under way"));
    CHECK_THROWS_WITH(block.send(edge, 4), Contains("0 to 3"));
    CHECK_THROWS_WITH(block.finish(scales), Contains("81 of the cells"));
    block.sweep({{}, {9, 9, 1}});
    CHECK_THROWS_WITH(block.finish(scales), Contains("none were received"));
    CHECK_THROWS_WITH(block.receive(incoming, {10, 0, 0}, 1), Contains("are not among"));
    block.receive(incoming, {10, 0, 0}, 0);
    CHECK_NOTHROW(block.finish(scales));
}

TEST_CASE("every scheme stays within its bounds of the reference over a long run") {
    SKIP_UNLESS(std::getenv("QUERN_TEST_FULL"), "it builds 54 kernels: set QUERN_TEST_FULL=1");
    const int bits = GENERATE(64, 32, 16);
    DYNAMIC_SECTION(bits << " bits") {
        for (int n = 18; n-- > 0;) {
            auto scheme = numbered_scheme(n);
            CAPTURE(scheme.lattice, scheme.collision, scheme.smagorinsky, scheme.force[0]);
            if (bits == 16) scheme.storage = lbm::Storage::half;
            Rig rig(busy_box(scheme), bits == 64 ? f64 : f32, {.cross_check = true});
            for (const int steps : {3, 1000}) {
                rig.run(steps);
                CHECK_NOTHROW(rig.fields());
                CHECK_NOTHROW(rig.block.save(rig.block.whole()));
                CHECK_NOTHROW(rig.load_on(6));
                CHECK_FALSE(rig.block.fault());
            }
        }
    }
}

} // namespace quern::testing
