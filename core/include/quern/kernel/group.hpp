// Where a thread is, and how it works with its neighbours. Every thread of a group must reach a
// barrier or a subgroup function together.
#pragma once

#include <quern/kernel/maths.hpp>

namespace quern::kernel {

namespace detail {

inline std::size_t checked_axis(int axis) {
    if (axis < 0 || axis > 2) throw InvalidArgument("a grid has the axes 0, 1 and 2, not {}", axis);
    return static_cast<std::size_t>(axis);
}

inline Int grid_value(quern_opcode opcode, int axis) {
    return traced<index_type, false>(emit(opcode, {ir::index_dtype}, {}, checked_axis(axis)));
}

} // namespace detail

// These are plain numbers, known while tracing.
inline int group_size(int axis = 0) {
    return static_cast<int>(
        detail::Trace::current().program().group_size[detail::checked_axis(axis)]);
}
/// A power of two, up to 32. A subgroup is a run of neighbours along axis 0.
inline int subgroup_size() {
    return static_cast<int>(detail::Trace::current().program().subgroup_size);
}
/// How many neighbouring elements a thread should load at once here, for `x.line(i, width)`.
template <class T> int best_line_width() {
    const std::size_t fits = detail::Trace::current().builder().line_bytes / sizeof(T);
    return static_cast<int>(
        std::clamp<std::size_t>(fits, 1, QUERN_MAX_LANES / (is_complex_v<T> ? 2 : 1)));
}
/// The device that the kernel is being traced for.
inline DeviceInfo target_device() {
    return DeviceInfo::from(detail::Trace::current().builder().device);
}

inline Int local_id(int axis = 0) { return detail::grid_value(QUERN_OP_LOCAL_ID, axis); }
inline Int group_id(int axis = 0) { return detail::grid_value(QUERN_OP_GROUP_ID, axis); }
inline Int group_count(int axis = 0) { return detail::grid_value(QUERN_OP_GROUP_COUNT, axis); }
inline Int global_id(int axis = 0) {
    const auto first = group_id(axis) * group_size(axis);
    return first + local_id(axis);
}
/// The threads that were launched: whole groups, so perhaps more than were asked for.
inline Int global_size(int axis = 0) { return group_count(axis) * group_size(axis); }
inline Int subgroup_lane() { return local_id() & (subgroup_size() - 1); }

/// Waits for the group, and makes its earlier stores visible to it.
inline void barrier(ir::Place place = ir::Place::here()) {
    detail::emit(QUERN_OP_BARRIER, {}, {}, 0, place);
}

/// The value in another thread of the subgroup. `lane` is taken modulo its size.
template <TracedValue X>
auto shuffle(const X& x, const Int& lane, ir::Place place = ir::Place::here()) {
    return detail::TracedOf<X>(detail::each_part(x.parts(), [&](detail::Node part) {
        return detail::emit(QUERN_OP_SHUFFLE, detail::type_of(part), {part, lane.node()}, 0, place);
    }));
}

/// Bit k says whether the condition holds in lane k.
inline Expr<std::uint32_t> ballot(const Expr<bool>& condition,
                                  ir::Place place = ir::Place::here()) {
    return detail::traced<std::uint32_t, false>(
        detail::emit(QUERN_OP_BALLOT, {u32}, {condition.node()}, 0, place));
}
inline Expr<bool> subgroup_any(const Expr<bool>& condition, ir::Place place = ir::Place::here()) {
    return ballot(condition, place) != 0;
}
inline Expr<bool> subgroup_all(const Expr<bool>& condition, ir::Place place = ir::Place::here()) {
    return ballot(!condition, place) == 0;
}

/// Every lane gets the same result if `combine` is commutative.
template <TracedValue X, class Combine>
auto subgroup_reduce(const X& x, const Combine& combine, ir::Place place = ir::Place::here()) {
    std::vector<detail::TracedOf<X>> stages{x};
    for (int gap = subgroup_size() / 2; gap > 0; gap /= 2)
        stages.push_back(
            combine(stages.back(), shuffle(stages.back(), subgroup_lane() ^ gap, place)));
    return stages.back();
}
template <TracedValue X> auto subgroup_sum(const X& x, ir::Place place = ir::Place::here()) {
    return subgroup_reduce(x, std::plus(), place);
}
template <TracedValue X> auto subgroup_min(const X& x, ir::Place place = ir::Place::here()) {
    return subgroup_reduce(
        x, [](const auto& a, const auto& b) { return kernel::min(a, b); }, place);
}
template <TracedValue X> auto subgroup_max(const X& x, ir::Place place = ir::Place::here()) {
    return subgroup_reduce(
        x, [](const auto& a, const auto& b) { return kernel::max(a, b); }, place);
}

/// The sum over the lanes up to and with this one.
template <TracedValue X>
auto subgroup_inclusive_sum(const X& x, ir::Place place = ir::Place::here()) {
    std::vector<detail::TracedOf<X>> stages{x};
    for (int gap = 1; gap < subgroup_size(); gap *= 2) {
        const auto earlier = shuffle(stages.back(), subgroup_lane() - gap, place);
        stages.push_back(select(subgroup_lane() >= gap, earlier + stages.back(), stages.back()));
    }
    return stages.back();
}
/// The sum over the lanes before this one.
template <TracedValue X>
auto subgroup_exclusive_sum(const X& x, ir::Place place = ir::Place::here()) {
    const auto before = shuffle(subgroup_inclusive_sum(x, place), subgroup_lane() - 1, place);
    return select(subgroup_lane() == 0, 0, before);
}

} // namespace quern::kernel
