#include "benchmarks/peers/eigen_arrays.hpp"
#include "benchmarks/peers/sample_twins.hpp"
#include "benchmarks/rows.hpp"
#include "samples/gelu.hpp"
#include "samples/sum.hpp"

#include <numeric>

namespace quern::benchmarks {
namespace {

/// Numbers that are far too many for a device's caches, on the host and on that device.
struct Numbers {
    Numbers(const Device& device, float low, float high)
        : count(device.info().kind == DeviceKind::gpu ? 1 << 26 : 1 << 24), values(count) {
        for (std::uint32_t bits = 0; auto& value : values)
            value = low + (high - low) * 0x1p-32F * static_cast<float>(bits += 2'654'435'761U);
        tensor = Tensor::from(values, {count}, device);
    }

    Index count;
    std::vector<float> values;
    Tensor tensor;
};

struct Entrant {
    std::string name;
    std::function<void()> job;
    /// What the job last gave.
    std::function<std::vector<float>()> result;
    /// The sample's speed over this one's should be at least that, or 0.
    double target = 0;
};

/// A hand-written kernel with its own copy of the numbers.
struct Twin {
    Twin(const Numbers& numbers, const char* entry, Index results)
        : lent(numbers.tensor.device().lend()),
          width(numbers.tensor.device().info().kind == DeviceKind::software ? 8 : 4),
          in(lent, numbers.count * sizeof(float)), out(lent, results * sizeof(float)),
          kernel(lent.context.compile(twins_source(lent.context.dialect(), width), entry)) {
        lent.context.upload(lent.queue, in.memory(), 0, numbers.values.data(), in.bytes());
    }

    void launch(Index groups, const Scratch& from, const Scratch& to, Index count) {
        const auto length = static_cast<int>(count);
        lent.context.launch(
            lent.queue, kernel, linear_grid(groups, twin_group_size),
            std::array{bind_memory(from.memory()), bind_memory(to.memory()), bind_value(length)});
    }

    std::vector<float> read(const Scratch& memory, Index count) {
        std::vector<float> values(count);
        lent.context.download(lent.queue, values.data(), memory.memory(), 0, count * sizeof(float));
        return values;
    }

    LentDevice lent;
    int width;
    Scratch in;
    Scratch out;
    KernelHandle kernel;
};

/// The first of the field is the sample. It reads, or reads and writes, the numbers `passes` times.
void race_sample(Scoreboard& scores, const Numbers& numbers, int passes,
                 const std::vector<Entrant>& field,
                 const std::function<double(const std::vector<float>&)>& error_of) {
    const auto& device = numbers.tensor.device();
    const auto copy = numbers.tensor.clone();
    std::vector<Side> sides;
    sides.reserve(field.size() + 1);
    for (const auto& entrant : field) sides.push_back(queued(device, entrant.job));
    sides.push_back(queued(device, [&] { copy.copy_from(numbers.tensor); }));
    const auto seconds = best_times(sides, 10);

    const double gigabytes = 4e-9 * static_cast<double>(numbers.count);
    const auto compare = [&](const std::string& name, double ratio, double target) {
        const auto label = message("{}: sample / {}", device.id(), name);
        target > 0 ? scores.judge(label, ratio, "x", at_least(target))
                   : scores.figure(label, ratio, "x");
    };
    for (std::size_t i = 0; i < field.size(); ++i) {
        field[i].job();
        const double error = error_of(field[i].result()) / f32.epsilon();
        require_accuracy(field[i].name, error, 8);
        scores.figure(
            message("{}: {}", device.id(), field[i].name), passes * gigabytes / seconds[i],
            message("GB/s, {} ms, error {} epsilon", rounded(1e3 * seconds[i]), rounded(error)));
        if (i > 0) compare(field[i].name, seconds[i] / seconds[0], field[i].target);
    }
    scores.figure(message("{}: copy", device.id()), 2 * gigabytes / seconds.back(), "GB/s");
    compare("copy", passes * seconds.back() / (2 * seconds[0]),
            device.info().kind == DeviceKind::gpu ? 0.9 : 0);
}

/// Calls `work(index, first)` for each chunk of the numbers, on the thread pool.
template <class Work> void in_pieces(const Numbers& numbers, const Work& work) {
    numbers.tensor.device().runtime().services().parallel_for(
        numbers.count / twin_chunk, [&](Index piece) { work(piece, piece * twin_chunk); });
}

void time_gelu(Scoreboard& scores, const Device& device) {
    const Numbers x(device, -6, 6);
    const auto y = Tensor::empty({x.count}, f32, device);
    const auto read_y = [&] { return y.to_vector<float>(); };
    std::vector<Entrant> field{
        {"sample", [&] { samples::gelu_array.over(x.count)(x.tensor, y); }, read_y}};

    std::optional<Twin> twin;
    if (!device.is_host()) {
        twin.emplace(x, "gelu", x.count);
        const Index groups = x.count / twin->width / twin_group_size;
        field.push_back({"twin",
                         [&, groups] { twin->launch(groups, twin->in, twin->out, x.count); },
                         [&] { return twin->read(twin->out, x.count); }, 0.95});
    } else {
#ifdef QUERN_HAS_EIGEN
        const float* const in = x.tensor.data<float>();
        const auto z = Tensor::empty({x.count}, f32, device);
        const auto read_z = [z] { return z.to_vector<float>(); };
        float* const out = z.data<float>();
        const auto piece = [=](Index, Index first) {
            eigen_gelu(in + first, out + first, twin_chunk);
        };
        field.push_back(
            {"Eigen, 1 thread", [&, in, out] { eigen_gelu(in, out, x.count); }, read_z, 1.2});
        field.push_back(
            {"Eigen on the thread pool", [&, piece] { in_pieces(x, piece); }, read_z, 0.95});
#else
        scores.not_run("cpu: Eigen", "it was not found at the build");
#endif
    }
    race_sample(scores, x, 2, field, [&](const std::vector<float>& result) {
        double worst = 0;
        for (Index i = 0; i < x.count; i += 61) {
            const double value = x.values[i];
            const double error =
                std::abs(result[i] - value * std::erfc(-value / std::sqrt(2.0)) / 2);
            if (!(error <= worst * std::abs(value))) worst = error / std::abs(value);
            if (std::isnan(worst)) break;
        }
        return worst;
    });
}

void time_sum(Scoreboard& scores, const Device& device) {
    const Numbers x(device, 0, 1);
    const Index chunks = x.count / twin_chunk;
    Tensor total;
    std::vector<Entrant> field{{"sample", [&] { total = samples::sum_of(x.tensor); },
                                [&] { return total.to_vector<float>(); }}};

    std::optional<Twin> twin;
    const Scratch twin_total(device.lend(), sizeof(float));
    std::vector<float> parts(chunks + 1);
    if (!device.is_host()) {
        twin.emplace(x, "sum", chunks);
        const auto job = [&] {
            twin->launch(chunks, twin->in, twin->out, x.count);
            twin->launch(1, twin->out, twin_total, chunks);
        };
        field.push_back({"twin", job, [&] { return twin->read(twin_total, 1); }, 0.95});
    } else {
#ifdef QUERN_HAS_EIGEN
        const auto job = [&] {
            const float* const in = x.tensor.data<float>();
            in_pieces(x,
                      [&](Index i, Index first) { parts[i] = eigen_sum(in + first, twin_chunk); });
            parts.back() = eigen_sum(parts.data(), chunks);
        };
        field.push_back(
            {"Eigen on the thread pool", job, [&] { return std::vector{parts.back()}; }, 0.95});
#else
        scores.not_run("cpu: Eigen", "it was not found at the build");
#endif
    }
    const double exact = std::accumulate(x.values.begin(), x.values.end(), 0.0);
    race_sample(scores, x, 1, field,
                [&](const std::vector<float>& result) { return std::abs(result[0] / exact - 1); });
}

} // namespace

void gelu_row(Scoreboard& scores) {
    for (const auto& device : devices_to_time(Runtime())) time_gelu(scores, device);
}

void sum_row(Scoreboard& scores) {
    for (const auto& device : devices_to_time(Runtime())) time_sum(scores, device);
}

} // namespace quern::benchmarks
