#include "lbm/operations/operations.hpp"

#include <quern/lbm/block.hpp>
#include <quern/lbm/block_checks.hpp>
#include <quern/runtime.hpp>

namespace quern::lbm {
namespace {

Cell cells_of_mask(const Tensor& solid) {
    if (solid.rank() != 3) throw InvalidArgument("solid must be z x y x x, not {}", solid.shape());
    return {solid.shape()[2], solid.shape()[1], solid.shape()[0]};
}

StateHandle new_block_state(const Scheme& scheme, const Tensor& solid, std::span<const Link> links,
                            DType dtype, const CallOptions& options) {
    if (dtype != f32 && dtype != f64)
        throw InvalidArgument("a block computes in f32 or f64, not {}", dtype);
    const auto host = solid.device().runtime().host();
    const auto n = std::ssize(links);
    auto values = Tensor::empty({n, 2}, dtype, host);
    auto cells = Tensor::empty({n}, i64, host);
    auto codes = Tensor::empty({n}, i32, host);
    visit_real(dtype, [&]<class T>(T) {
        auto* value = values.data<T>();
        auto* cell = cells.data<Index>();
        auto* code = codes.data<std::int32_t>();
        for (const auto& link : links) {
            if (link.direction >= VelocitySet::most || link.rule > Rule::opening || link.axes > 7)
                throw InvalidArgument("link {} has no valid direction, rule and axes",
                                      &link - links.data());
            *value++ = static_cast<T>(link.fraction);
            *value++ = static_cast<T>(link.drive);
            *cell++ = link.cell;
            *code++ = link.code();
        }
    });
    for (auto* input : {&values, &cells, &codes})
        *input = input->end_sharing().to_device(solid.device());
    return {"lbm.block", {values, cells, codes, solid}, attributes_of(scheme), options};
}

/// The tensor, if there is one, and then scalars.
std::vector<Value> step_inputs(const Tensor* tensor, std::initializer_list<Cell> cells,
                               std::optional<Index> last = {}) {
    std::vector<Value> inputs;
    if (tensor) inputs.emplace_back(*tensor);
    for (const auto& cell : cells)
        for (const auto coordinate : cell) inputs.emplace_back(static_cast<double>(coordinate));
    if (last) inputs.emplace_back(static_cast<double>(*last));
    return inputs;
}

} // namespace

Block::Block(const Scheme& scheme, const Tensor& solid, std::span<const Link> links, DType dtype,
             const CallOptions& options)
    : scheme_(scheme), cells_(cells_of_mask(solid)), dtype_(dtype), device_(solid.device()),
      state_(new_block_state(scheme, solid, links, dtype, options)) {}

void Block::advance(const Tensor& scales) { state_.step("advance", {scales}); }

Tensor Block::read(const Region& region, Index every) {
    return state_.step("read", step_inputs(nullptr, {region.begin, region.end}, every))[0];
}

Tensor Block::save(const Region& region) {
    return state_.step("save", step_inputs(nullptr, {region.begin, region.end}))[0];
}

void Block::load(const Tensor& populations, const Cell& begin) {
    state_.step("load", step_inputs(&populations, {begin}));
}

Tensor Block::loads(const Tensor& centres) { return state_.step("loads", {centres})[0]; }

std::optional<Fault> Block::fault() {
    const auto found = state_.step("fault")[0].to_vector<Index>();
    if (found[0] < 0) return std::nullopt;
    return Fault{found[0], BlockGrid{cells_}.cell(found[1])};
}

void Block::sweep(const Region& region) {
    state_.step("sweep", step_inputs(nullptr, {region.begin, region.end}));
}

Tensor Block::send(const Region& region, Index side) {
    return state_.step("send", step_inputs(nullptr, {region.begin, region.end}, side))[0];
}

void Block::receive(const Tensor& populations, const Cell& begin, Index side) {
    state_.step("receive", step_inputs(&populations, {begin}, side));
}

void Block::finish(const Tensor& scales) { state_.step("finish", {scales}); }

} // namespace quern::lbm
