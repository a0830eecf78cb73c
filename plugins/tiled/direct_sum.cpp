#include "tiled/plans.hpp"

namespace quern::tiled {
namespace {

/// How the n x n pairs are dealt out: the targets to launches, and the sources to slices.
struct Schedule {
    Index launch_targets = 0;
    Index slices = 1;
    Index slice_length = 0;
};

Schedule schedule_for(const DeviceInfo& device, DType dtype, Index count, Index block) {
    const bool is_gpu = device.kind == DeviceKind::gpu;
    const Index units = device.compute_units;
    // A launch lasts well under a second, also on a GPU that is weak in f64, so that a stop is
    // prompt and a display's watchdog stays quiet.
    const Index launch_pairs = units << (is_gpu && dtype == f32 ? 29 : 26);
    const Index blocks = std::clamp<Index>(launch_pairs / count / block, 1,
                                           std::min(divide_up(count, block), group_limit(device)));

    // Many groups for each unit even out the load, but each has a cost, so short runs get fewer.
    const Index groups_per_unit =
        is_gpu ? std::clamp<Index>(blocks * count / units / 1024, 8, 64) : 4;
    const Index groups = std::min(units * groups_per_unit, group_limit(device));
    const Index slice_length =
        std::max<Index>(divide_up(count, std::max<Index>(groups / blocks, 1)), is_gpu ? 16 : 256);
    return {blocks * block, divide_up(count, slice_length), slice_length};
}

/// Keeps the host one launch ahead of the device: it is never idle, and progress is true.
class Throttle {
public:
    explicit Throttle(const Call& call) : device_(call.device()) {}
    Throttle(const Throttle&) = delete;
    Throttle& operator=(const Throttle&) = delete;
    ~Throttle() { forget(); }

    void wait_for_all_but_the_last_launch() {
        if (previous_) device_.context.wait(previous_);
        forget();
        previous_ = device_.context.record(device_.queue);
    }

private:
    void forget() {
        if (previous_) device_.context.destroy_event(std::exchange(previous_, nullptr));
    }

    LentDevice device_;
    EventHandle previous_ = nullptr;
};

/// Where a launch writes, in elements.
struct Destination {
    void* memory;
    Index offset;
    Index stride;
    Index component_stride;
};

template <class T> class DirectSumPlan final : public Plan {
public:
    explicit DirectSumPlan(const Request& request)
        : count_(request.input(1).size()), components_(request.output(0).rank() == 2 ? 3 : 1),
          softening2_(static_cast<T>(std::pow(request.attribute<double>("softening"), 2))),
          scale_(static_cast<T>(request.attribute<double>("G") * (components_ == 3 ? 1 : -1))) {
        const auto device = request.device();
        const std::string_view dialect = request.context().dialect();
        auto tiling = tiling_for(device.kind, dtype_of<T>);
        tiling.group_size = group_size_ = std::min(tiling.group_size, device.limits.max_group_size);
        adding_group_size_ = std::min(elementwise_group_size, device.limits.max_group_size);
        block_ = Index{group_size_} * tiling.bodies;
        schedule_ = schedule_for(device, dtype_of<T>, count_, block_);
        sum_ = compile(request, direct_sum_source(dialect, dtype_of<T>,
                                                  static_cast<int>(components_), tiling));
        if (schedule_.slices > 1)
            add_ = compile(request, add_slices_source(dialect, dtype_of<T>, adding_group_size_));
    }

    void run(const Call& call) const override {
        const auto out = call.output(0);
        const auto parts = call.scratch(
            add_ ? schedule_.slices * components_ * schedule_.launch_targets * sizeof(T) : 0);
        Throttle throttle(call);
        for (Index first = 0; first < count_; first += schedule_.launch_targets) {
            const Index targets = std::min(schedule_.launch_targets, count_ - first);
            const Destination result{out.memory(), out.offset() + first * out.stride(0),
                                     out.stride(0), components_ == 3 ? out.stride(1) : 0};
            sum(call, first, targets, add_ ? Destination{parts.memory(), 0, 1, targets} : result);
            if (add_) add(call, parts.memory(), targets, result);
            if (first + targets == count_) break;
            throttle.wait_for_all_but_the_last_launch();
            call.report(static_cast<double>(first) / static_cast<double>(count_));
        }
    }

private:
    void sum(const Call& call, Index first, Index targets, const Destination& to) const {
        const auto positions = call.input(0);
        const auto masses = call.input(1);
        call.launch(sum_, linear_grid(divide_up(targets, block_) * schedule_.slices, group_size_),
                    {bind_memory(positions.memory()), bind_value(positions.offset()),
                     bind_value(positions.stride(0)), bind_value(positions.stride(1)),
                     bind_memory(masses.memory()), bind_value(masses.offset()),
                     bind_value(masses.stride(0)), bind_value(count_), bind_value(first),
                     bind_value(first + targets), bind_value(schedule_.slices),
                     bind_value(schedule_.slice_length), bind_value(softening2_),
                     bind_value(scale_), bind_memory(to.memory), bind_value(to.offset),
                     bind_value(to.stride), bind_value(to.component_stride),
                     bind_value(components_ * targets)});
    }

    void add(const Call& call, void* parts, Index targets, const Destination& to) const {
        call.launch(
            add_,
            linear_grid(divide_up(components_ * targets, adding_group_size_), adding_group_size_),
            {bind_memory(parts), bind_value(schedule_.slices), bind_value(components_),
             bind_value(targets), bind_memory(to.memory), bind_value(to.offset),
             bind_value(to.stride), bind_value(to.component_stride)});
    }

    Index count_;
    Index components_;
    T softening2_;
    T scale_;
    std::uint32_t group_size_ = 0;
    std::uint32_t adding_group_size_ = 0;
    Index block_ = 0;
    Schedule schedule_;
    KernelHandle sum_ = nullptr;
    /// Null where there is one slice.
    KernelHandle add_ = nullptr;
};

} // namespace

std::unique_ptr<Plan> plan_direct_sum(const Request& request) {
    return visit_real(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<DirectSumPlan<T>>(request);
    });
}

} // namespace quern::tiled
