#include "bench/timing_jobs.hpp"

#include <quern/vision/chain.hpp>
#include <quern/vision/filters.hpp>

#include <numbers>

namespace quern::command {
namespace {

/// `kinds` takes a square, a long signal and one of prime length, in that order.
TimingJobs transforms(const std::string& operation, std::size_t kinds) {
    const auto make = [=](DeviceKind kind, DType dtype) {
        const bool is_slow = kind == DeviceKind::software;
        const Index side = is_slow ? 256 : 1024;
        std::array<Shape, 3> shapes{{{side, side}, {side * side}, {is_slow ? 4099 : 65'537}}};
        std::vector<Case> jobs;
        for (auto& shape : std::span(shapes).first(kinds)) {
            auto& last = shape[shape.size() - 1];
            if (operation == "fft.real_inverse") last = last / 2 + 1;
            jobs.push_back({.inputs = {{dtype, shape}}});
        }
        return jobs;
    };
    return {operation, {f32, f64}, make};
}

/// Grey noise: a 4K frame, or for a software device a sixth of its sides.
Sample timed_frame(DeviceKind kind, DType dtype) {
    const Index shrunk = kind == DeviceKind::software ? 6 : 1;
    return {.dtype = dtype,
            .shape = {2160 / shrunk, 3840 / shrunk},
            .low = 0,
            .high = vision::white(dtype)};
}

/// `make(frame)` gives the one job.
template <class Make>
TimingJobs on_frames(const char* operation, std::vector<DType> types, Make make) {
    const auto jobs = [=](DeviceKind kind, DType dtype) {
        return std::vector<Case>{make(timed_frame(kind, dtype))};
    };
    return {operation, std::move(types), jobs, true};
}

Case plain_job(const Sample& frame) { return {.inputs = {frame}}; }

/// White on black. A 4K frame has about 3,700.
Sample with_patches(Sample frame) {
    const auto width = frame.shape[1];
    for (Index at = 0; at < 37 * width; ++at) {
        const bool is_inside = at / width < 25 && (at + at / width) % width % 61 < 29;
        frame.values.push_back(is_inside ? frame.high : 0);
    }
    return frame;
}

/// Not of noise: some gradient would be within rounding of the level, and right providers would
/// disagree there.
Case edges_of(const Sample& frame) {
    using namespace vision;
    const auto bell = gaussian_weights(1, 0, frame.dtype);
    const std::vector<Step> steps{step::Separable{bell, bell, frame.dtype, Ties::up},
                                  step::Gradient{{-1, 0, 1}, {1, 2, 1}},
                                  step::Threshold{white(frame.dtype) / 3}};
    return {"blur, gradient, threshold", {with_patches(frame)}, {{"steps", steps_text(steps)}}};
}

Case resizing_of(const Sample& frame) {
    return {"bilinear, to a third", {frame}, {{"width", frame.shape[1] / 3}}};
}

Case turning_of(const Sample& frame) {
    Case job{"bilinear, by 10 degrees", {frame}};
    for (const double entry : {0.985, -0.174, 0.0, 0.174, 0.985, 0.0})
        job.inputs.push_back(Sample::scalar(entry));
    return job;
}

Case labelling_of(const Sample& frame) { return {"slanting patches", {with_patches(frame)}}; }

/// A layer of ResNet-50 or MobileNetV2, on a batch that fills the device.
Sample timed_maps(DeviceKind kind, DType dtype, Index channels, Index side) {
    return {.dtype = dtype,
            .shape = {kind == DeviceKind::gpu ? 16 : 1, channels, side, side},
            .high = vision::white(dtype)};
}

std::vector<Case> convolution_jobs(DeviceKind kind, DType dtype) {
    const auto layer = [&](const char* name, Index channels, Index side, const Shape& weights) {
        return Case{
            name,
            {timed_maps(kind, dtype, channels, side), {dtype, weights}, {dtype, {weights[0]}}},
            {{"padding", std::vector{weights[2] / 2}}, {"groups", channels / weights[1]}}};
    };
    const Index side = kind == DeviceKind::software ? 7 : 28;
    return {layer("ResNet", 128, side, {128, 128, 3, 3}),
            layer("ResNet", 512, side, {128, 512, 1, 1}),
            layer("depthwise", 144, 2 * side, {144, 1, 3, 3})};
}

std::vector<Case> pooling_jobs(DeviceKind kind, DType dtype) {
    return {{"3 x 3, stride 2",
             {timed_maps(kind, dtype, 64, 112)},
             {{"window", std::vector<Index>{3}},
              {"stride", std::vector<Index>{2}},
              {"padding", std::vector<Index>{1}}}}};
}

Sample timed_masses(DType dtype, Index count) {
    return {.dtype = dtype, .shape = {count}, .low = 0.1};
}

std::vector<Case> potential_jobs(DeviceKind kind, DType dtype) {
    const Index count = kind == DeviceKind::gpu ? 16'384 : 4096;
    return {{.inputs = {{dtype, {count, 3}}, timed_masses(dtype, count)}}};
}

std::vector<Case> tree_jobs(DeviceKind kind, DType dtype) {
    const Index on_processor = kind == DeviceKind::software ? 8192 : 100'000;
    const Index count = kind == DeviceKind::gpu ? 1 << 20 : on_processor;
    return {{.inputs = {{dtype, {count, 3}}, timed_masses(dtype, count)}}};
}

/// Test particles round a few bodies, one point among many bodies, and a block step.
TimingJobs at_points(const char* operation, bool has_velocities) {
    const auto make = [=](DeviceKind kind, DType dtype) {
        const auto job = [&](Index points, Index bodies) {
            const std::size_t vectors = has_velocities ? 2 : 1;
            Case made{.inputs = std::vector<Sample>(vectors, {dtype, {points, 3}})};
            made.inputs.resize(2 * vectors, {dtype, {bodies, 3}});
            made.inputs.push_back(timed_masses(dtype, bodies));
            return made;
        };
        const Index many = kind == DeviceKind::software ? 1 << 14 : 1 << 18;
        return std::vector{job(many, 5), job(1, many), job(many / 256, 4096)};
    };
    return {operation, {f32, f64}, make};
}

/// Few enough for a check of every pair.
std::vector<Case> close_pair_jobs(DeviceKind kind, DType dtype) {
    const Index count = kind == DeviceKind::software ? 2048 : 8192;
    Sample before{dtype, {count, 3}};
    Sample after = before;
    for (Index k = 0; k < 3 * count; ++k) {
        const auto square = static_cast<double>(k * k);
        before.values.push_back(std::fmod(square * std::numbers::phi, 1.0));
        after.values.push_back(before.values.back() + 0.005 * std::sin(square));
    }
    const Sample reaches{.dtype = dtype, .shape = {count}, .low = 0, .high = 0.005};
    return {{"short paths in a cube", {before, after, reaches, timed_masses(dtype, count)}}};
}

} // namespace

const TimingJobs* timing_jobs(std::string_view operation) {
    static const std::vector<TimingJobs> all{
        transforms("fft.complex", 3),
        transforms("fft.in_place", 1),
        transforms("fft.real", 2),
        transforms("fft.real_inverse", 2),
        transforms("fft.dct", 1),
        transforms("fft.dst", 1),
        {"nbody.potentials", {f32, f64}, potential_jobs},
        at_points("nbody.field", false),
        at_points("nbody.jerks", true),
        {"nbody.close_pairs", {f32, f64}, close_pair_jobs},
        {"nbody.tree_accelerations", {f32, f64}, tree_jobs},
        {"nbody.tree_potentials", {f32, f64}, tree_jobs},
        on_frames("vision.chain", {u8, u16, f32}, edges_of),
        on_frames("vision.resize", {u8, f32}, resizing_of),
        on_frames("vision.warp", {u8}, turning_of),
        on_frames("vision.pyramid_down", {u8}, plain_job),
        on_frames("vision.integral", {u8}, plain_job),
        on_frames("vision.histogram", {u8}, plain_job),
        on_frames("vision.label", {u8}, labelling_of),
        on_frames("vision.canny", {u8}, plain_job),
        {"vision.conv2d", {f32}, convolution_jobs},
        {"vision.max_pool", {f32}, pooling_jobs},
        {"vision.average_pool", {f32}, pooling_jobs},
    };
    const auto found = std::ranges::find(all, operation, &TimingJobs::operation);
    return found == all.end() ? nullptr : &*found;
}

} // namespace quern::command
