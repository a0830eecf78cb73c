// A provider builds a kernel for each lattice, collision and storage, with and without eddies and
// a force. The cases share five of these.
#include "lbm/operations/operations.hpp"
#include "lbm/operations/sketch.hpp"

namespace quern::lbm {
namespace {

/// Writes a case, step by step.
class Script {
public:
    Script(const char* name, DType dtype, const BlockParts& parts)
        : dtype_(dtype), set_(parts.scheme.lattice), whole_{{}, parts.cells},
          groups_(parts.scheme.groups), case_{name, {}, attributes_of(parts.scheme)} {
        const auto n = std::ssize(parts.links);
        auto& inputs = case_.inputs;
        inputs.push_back({dtype, {n, 2}});
        inputs.push_back({i64, {n}});
        inputs.push_back({i32, {n}});
        inputs.push_back({u8, shape_of(whole_)});
        for (const auto& link : parts.links) {
            inputs[0].values.push_back(link.fraction);
            inputs[0].values.push_back(link.drive);
            inputs[1].values.push_back(static_cast<double>(link.cell));
            inputs[2].values.push_back(link.code());
        }
        inputs[3].values.assign(parts.solid.begin(), parts.solid.end());
    }

    const Region& whole() const { return whole_; }
    Case done() { return std::move(case_); }

    Script& advance(Index steps) { return add("advance").tensor({steps, groups_}, 0.5, 1.5); }
    Script& read(const Region& cells, Index every) {
        return add("read").region(cells).number(every);
    }
    Script& save(const Region& cells) { return add("save").region(cells); }
    Script& loads() { return add("loads").tensor({groups_, 3}, -2, 5); }
    Script& fault() { return add("fault"); }
    Script& sweep(const Region& cells) { return add("sweep").region(cells); }
    Script& send(const Region& cells, Index side) { return add("send").region(cells).number(side); }
    Script& finish() { return add("finish").tensor({groups_}, 0.5, 1.5); }
    Script& load(const Region& cells) { return add("load").populations(cells, set_.size()); }
    Script& receive(const Region& cells, Index side) {
        std::size_t count = 0;
        for (std::size_t j = 0; j < set_.size(); ++j) count += set_.leaves(j, 0) ? 1 : 0;
        return add("receive").populations(cells, count).number(side);
    }
    /// Loads cells that move along x at the lattice's speed.
    Script& overspeed(const Region& cells) {
        auto& values = load(cells).case_.steps.back().inputs[0].values;
        values.resize(set_.size());
        values[1] = 1;
        return *this;
    }
    Script& look() { return save(whole_).read(whole_, 1).loads().fault(); }
    /// From random populations, with a look after an odd and an even count of steps.
    Script& stir() { return load(whole_).advance(1).look().advance(3).look(); }
    /// Of the tensor that the last step was given.
    Script& laid_out(SampleLayout layout) {
        case_.steps.back().inputs[0].layout = layout;
        return *this;
    }

private:
    static Shape shape_of(const Region& cells) {
        return {cells.extent(2), cells.extent(1), cells.extent(0)};
    }
    Script& add(const char* step) {
        case_.steps.emplace_back().name = step;
        return *this;
    }
    Script& tensor(const Shape& shape, double low, double high) {
        case_.steps.back().inputs.push_back({dtype_, shape, SampleLayout::row_major, low, high});
        return *this;
    }
    Script& number(Index value) {
        case_.steps.back().inputs.push_back(Sample::scalar(static_cast<double>(value)));
        return *this;
    }
    Script& cell(const Cell& at) { return number(at[0]).number(at[1]).number(at[2]); }
    Script& region(const Region& cells) { return cell(cells.begin).cell(cells.end); }
    Script& populations(const Region& cells, std::size_t width) {
        auto shape = shape_of(cells);
        shape.push_back(static_cast<Index>(width));
        const double size = set_.dimensions() == 2 ? 0.03 : 0.015;
        return tensor(shape, -size, size).cell(cells.begin);
    }

    DType dtype_;
    VelocitySet set_;
    Region whole_;
    Index groups_;
    Case case_;
};

constexpr Scheme flat_trt{.lattice = Lattice::d2q9, .viscosity = 0.05};
constexpr Scheme flat_eddies{.lattice = Lattice::d2q9,
                             .collision = Collision::regularised,
                             .viscosity = 0.002,
                             .smagorinsky = 0.4,
                             .force = {0.004, -0.002, 0}};
constexpr Scheme forced_trt{.viscosity = 0.03, .magic = 0.1, .force = {0.003, 0.001, -0.002}};
constexpr Scheme wide_bgk{.lattice = Lattice::d3q27, .collision = Collision::bgk, .viscosity = 0.1};
constexpr Scheme deep_eddies{
    .collision = Collision::regularised, .viscosity = 0.001, .smagorinsky = 0.3};

/// An inlet and an outlet on x, a sliding wall and a mirror on y, mirror and opening on z, and a
/// ball that spins.
BlockParts tunnel(Scheme scheme, const Cell& cells, unsigned periodic = 0) {
    scheme.periodic = periodic;
    Sketch sketch{scheme, cells};
    sketch.sides = {{{.velocity = {0.08, 0.01, 0}},
                     {.rule = Rule::opening, .fraction = 2, .excess = -0.03},
                     {.fraction = 0.3, .velocity = {-0.05, 0, 0.04}},
                     {.rule = Rule::mirror},
                     {.rule = Rule::mirror},
                     {.rule = Rule::opening, .fraction = 0.4, .excess = 0.05}}};
    const auto size = Sketch::point(cells);
    if (cells[1] > 2)
        sketch.bodies.push_back(Sketch::ball({size[0] * 0.45, size[1] * 0.6, (size[2] - 1) * 0.4},
                                             size[1] * 0.27, {0, 0, 0.04}));
    return sketch.parts();
}

/// A part that is cut on both sides of x and above in y, with the ball on the cuts.
Case by_regions(const char* name, DType dtype, const Scheme& scheme, Index depth,
                unsigned periodic) {
    Script script(name, dtype,
                  tunnel(scheme, {30, 9, depth}, periodic).cut({{2, 0, 0}, {13, 5, depth}}));
    const auto columns = [&](Index from, Index to) { return Region{{from, 0, 0}, {to, 5, depth}}; };
    script.load(script.whole());
    for (int step = 0; step < 3; ++step) {
        script.sweep(columns(10, 11)).send(columns(10, 11), 1);
        script.sweep(columns(0, 2)).send(columns(0, 1), 0);
        script.receive(columns(-1, 0), 1).receive(columns(11, 12), 0);
        script.sweep({{2, 4, 0}, {10, 5, depth}}).send({{0, 4, 0}, {11, 5, depth}}, 3);
        script.receive({{-1, 5, 0}, {12, 6, depth}}, 2).laid_out(SampleLayout::scattered);
        script.sweep({{2, 0, 0}, {10, 4, depth}}).finish().look();
    }
    return script.done();
}

Case faults(DType dtype) {
    Script script("a fault", dtype, tunnel(flat_trt, {37, 6, 1}, 1));
    script.advance(3).fault().overspeed({{30, 1, 0}, {33, 3, 1}}).overspeed({{2, 4, 0}, {3, 5, 1}});
    script.fault().advance(2).fault().overspeed({{0, 0, 0}, {1, 1, 1}}).advance(1).fault();
    return script.done();
}

Case pieces(DType dtype) {
    Script script("loading and reading pieces", dtype, tunnel(forced_trt, {21, 7, 5}, 4));
    script.look().advance(0).load(script.whole()).advance(1).laid_out(SampleLayout::padded);
    script.load({{3, 0, 1}, {21, 5, 4}}).laid_out(SampleLayout::column_major).look();
    script.advance(2).laid_out(SampleLayout::scattered).loads().laid_out(SampleLayout::scattered);
    script.read({{1, 0, 2}, {20, 7, 5}}, 3).read(script.whole(), 2).read(script.whole(), 100);
    script.save({{19, 2, 1}, {21, 3, 5}}).save({{4, 4, 4}, {4, 6, 5}});
    script.sweep({{0, 0, 2}, {21, 7, 5}}).sweep({{0, 0, 0}, {21, 7, 2}}).finish().look();
    return script.advance(1).look().done();
}

} // namespace

std::vector<Case> block_cases(DType dtype) {
    std::vector<Case> cases;
    const auto stirred = [&](const char* name, const BlockParts& parts) {
        cases.push_back(Script(name, dtype, parts).stir().done());
    };
    auto compact = deep_eddies;
    if (dtype == f32) compact.storage = Storage::half;
    Script first("a small tunnel", dtype, tunnel(flat_trt, {7, 5, 1}));
    cases.push_back(first.load(first.whole()).advance(3).save(first.whole()).done());
    stirred("a long tunnel", tunnel(flat_trt, {67, 9, 1}));
    stirred("one cell", tunnel(flat_trt, {1, 1, 1}));
    stirred("one periodic cell", tunnel(flat_trt, {1, 1, 1}, 3));
    stirred("two by two, periodic in y", tunnel(flat_trt, {2, 2, 1}, 2));
    stirred("eddies and a force, periodic in x", tunnel(flat_eddies, {35, 8, 1}, 1));
    stirred("a tunnel in D3Q19", tunnel(forced_trt, {19, 7, 6}));
    stirred("periodic on all axes", tunnel(forced_trt, {16, 2, 3}, 7));
    stirred("one cell wide", tunnel(forced_trt, {1, 5, 2}, 1));
    stirred("one cell deep", tunnel(forced_trt, {9, 6, 1}, 4));
    stirred("a tunnel in D3Q27", tunnel(wide_bgk, {11, 6, 5}));
    stirred("D3Q27, periodic in x and z", tunnel(wide_bgk, {17, 5, 2}, 5));
    stirred(dtype == f32 ? "eddies in f16" : "eddies in D3Q19", tunnel(compact, {37, 6, 5}, 2));
    cases.push_back(
        Script("from rest", dtype, tunnel(flat_trt, {24, 10, 1})).advance(101).look().done());
    cases.push_back(pieces(dtype));
    cases.push_back(by_regions("by regions", dtype, flat_trt, 1, 0));
    cases.push_back(by_regions("by regions in D3Q27", dtype, wide_bgk, 4, 0));
    cases.push_back(by_regions("by regions, periodic in z", dtype, compact, 3, 4));
    cases.push_back(faults(dtype));
    return cases;
}

} // namespace quern::lbm
