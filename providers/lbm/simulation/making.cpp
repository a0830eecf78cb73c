// How a course begins, is saved and is resumed: the items of the kind "lbm", version 1.
#include "lbm/simulation/course.hpp"
#include "lbm/simulation/start.hpp"
#include "lbm/simulation/streaming.hpp"

#include <quern/runtime.hpp>

namespace quern::lbm::simulation {
namespace {

constexpr Index state_version = 1;

void require_readable(const SavedState& state) {
    if (state.kind != "lbm")
        throw InvalidArgument("{} is of the kind '{}', not 'lbm'", state.source, state.kind);
    if (state.version != state_version)
        throw InvalidArgument("{} has version {}, but this quern reads only version {}: take the "
                              "quern that wrote it, or a later one",
                              state.source, state.version, state_version);
}

void require_room(const Flow& flow, const Setup& setup, const Device& device, DType dtype) {
    const auto require = [&](double bytes, const Device& place) {
        auto room = static_cast<double>(place.info().memory_bytes);
        if (const auto limit = static_cast<double>(place.pool_usage().limit_bytes); limit > 0)
            room = room > 0 ? std::min(room, limit) : limit;
        if (room == 0 || bytes <= room) return;
        std::string others;
        if (dtype == f64) others += ", f32";
        if (setup.scheme.storage == Storage::full) others += ", method.storage = \"f16\"";
        if (flow.watch.average_from) others += ", no averages";
        throw OutOfMemory("a flow of {} cells needs about {} on {}, which has {}: take fewer "
                          "domain.cells{}, or another device",
                          join(std::span(flow.domain.cells).first(flow.domain.dimensions), " x "),
                          bytes_text(bytes), place.id(), bytes_text(room), others);
    };
    const double bytes = bytes_needed(flow, setup, dtype);
    require(bytes, device);
    const auto voxels = static_cast<double>(flow.domain.whole().size());
    require(device.info().unified_memory ? bytes : voxels, device.runtime().host());
}

Scene new_scene(Flow flow, const SavedState* state, const SimulationOptions& options,
                const Control& control) {
    auto device = options.device ? *options.device : default_device();
    if (options.dtype != f32 && options.dtype != f64)
        throw InvalidArgument("a flow is computed in f32 or f64, not {}", options.dtype);
    if (options.dtype == f64 && flow.method.storage == Storage::half)
        throw InvalidArgument("f16 storage is computed in f32, not f64");
    if (!device.info().supports(options.dtype))
        throw Unavailable("{} has no {}: take f32, or another device", device.id(), options.dtype);
    auto setup = set_up(flow);
    if (state) {
        require_readable(*state);
        Identity(flow, setup).require_same(*state);
    }
    require_room(flow, setup, device, options.dtype);
    Voxels voxels(flow.domain, flow.bodies, flow.periodic_axes(), control);
    if (const auto owners = voxels.owners(); std::ranges::find(owners, 0) == owners.end())
        throw InvalidArgument("the bodies leave no fluid in the domain: check their sizes, units "
                              "and positions, and which are ducts");
    return {std::move(flow), std::move(setup), std::move(voxels), std::move(device), options.dtype};
}

} // namespace

Course::Course(Flow flow, const SavedState* state, const SimulationOptions& options,
               const Control& control)
    : scene_(new_scene(std::move(flow), state, options, control.part(0, 0.2))),
      identity_(scene_.flow, scene_.setup), block_(new_block(state, control.part(0.2, 0.4))),
      lookout_(scene_, is_driven_) {
    // The links' tensors would lie in the pool as the populations fill their memory.
    scene_.host().trim_pool();
    for (std::size_t body = 0; body < scene_.flow.bodies.size(); ++body)
        identity_.add(message("area.{}", body),
                      message("the reference area of '{}'", scene_.flow.bodies[body].name),
                      {lookout_.balance().area(body)});
    // An odd interval cancels the lattice's swing from one step to the next.
    if (scene_.flow.watch.average_from) averages_.emplace(scene_, 3 * lookout_.beat() + 1);
    if (state)
        restore(*state, control.part(0.4, 1));
    else
        load_start(scene_, block_, control.part(0.4, 1));
    average_if_due();
    scene_.device.synchronize();
    scene_.host().trim_pool();
    control.report(1);
}

Block Course::new_block(const SavedState* state, const Control& control) {
    const auto links = links_of(scene_.flow, scene_.setup, scene_.voxels, control);
    identity_.add_bodies(scene_.flow, links);
    if (state) identity_.require_same(*state);
    is_driven_ = scene_.setup.scheme.has_force() ||
                 std::ranges::any_of(links, [](const Link& link) { return link.drive != 0; });
    const auto [columns, rows, planes] = scene_.domain().cells;
    const auto solid = Tensor::from_host(scene_.voxels.owners().data(), {planes, rows, columns}, u8,
                                         scene_.device);
    CallOptions options;
    options.control.stop = control.stop;
    return {scene_.setup.scheme, solid, links, scene_.dtype, options};
}

SavedState Course::save() {
    if (failure_) std::rethrow_exception(failure_);
    SavedState state{"lbm", state_version};
    auto identity = identity_;
    identity.add_past(scene_, steps());
    identity.save(state, scene_.host());
    const Archive archive(state, scene_.host());
    archive.keep("steps", *steps_);
    state.items["time"] = scene_.time_at(steps());
    auto loads = values_of(lookout_.balance().read(block_));
    archive.keep("loads", loads);
    lookout_.save(archive.part("watch"));

    const auto guard = [now = std::weak_ptr(steps_), then = steps()] {
        if (const auto steps = now.lock(); !steps || *steps != then)
            throw InvalidArgument("the state of step {} is gone, for its simulation has stepped or "
                                  "ended: write it to a checkpoint first",
                                  then);
    };
    state.items["populations"] =
        streamed_field(scene_, scene_.directions(), guard,
                       [this](const Region& region) { return block_.save(region); });
    if (averages_) averages_->save(state, guard);
    return state;
}

void Course::restore(const SavedState& state, const Control& control) {
    const Archive archive(state);
    archive.keep("steps", *steps_);
    resumed_at_ = steps();
    auto identity = identity_;
    identity.add_past(scene_, steps());
    identity.require_same(state);
    const Index groups = scene_.setup.scheme.groups;
    lookout_.balance().carry(state.tensor("loads", f64, {groups * 6}).clone());
    lookout_.restore(archive.part("watch"), steps());
    if (averages_) averages_->restore(state, steps(), control);
    const auto load = [&](const Region& region, const Tensor& populations) {
        block_.load(populations, region.begin);
    };
    restore_field(scene_, state, "populations", scene_.directions(), load, control);
}

} // namespace quern::lbm::simulation
