#include "benchmarks/comparison.hpp"

#include <chrono>
#include <iomanip>
#include <iostream>

namespace quern::benchmarks {
namespace {

std::string figure_text(double value) {
    return std::abs(value) >= 100 ? to_text(std::llround(value)) : rounded(value);
}

void print_line(std::string_view name, std::string_view value, std::string_view rest) {
    std::cout << "  " << std::left << std::setw(52) << name << std::right << std::setw(8) << value
              << ' ' << rest << '\n'
              << std::flush;
}

} // namespace

Side timed(std::function<void()> job) {
    return [job = std::move(job)] {
        const auto start = std::chrono::steady_clock::now();
        job();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
}

Side queued(const Device& device, std::function<void()> job) {
    const auto batch = [device, job = std::move(job)](int calls) {
        const auto all = timed([&] {
            for (int call = 0; call < calls; ++call) job();
            device.synchronize();
        });
        return all() / calls;
    };
    batch(1);
    const int calls = static_cast<int>(std::clamp(0.02 / batch(1), 1.0, 1000.0));
    return [=] { return batch(calls); };
}

std::vector<Device> devices_to_time(const Runtime& runtime) {
    const char* const named = std::getenv("QUERN_DEVICE");
    return named && *named ? std::vector{runtime.device(named)} : runtime.devices();
}

std::vector<double> best_times(const std::vector<Side>& sides, int rounds) {
    std::vector best(sides.size(), std::numeric_limits<double>::infinity());
    for (int round = 0; round < rounds; ++round)
        for (std::size_t i = 0; i < sides.size(); ++i) best[i] = std::min(best[i], sides[i]());
    return best;
}

void require_provider(const Runtime& runtime, std::string_view operation, std::string_view name) {
    for (const auto& usage : runtime.usage())
        if (usage.operation == operation && usage.provider != name)
            throw Unavailable("{} ran on {}, not on {}; `quern explain {}` says why", operation,
                              usage.provider, name, operation);
}

void require_accuracy(std::string_view side, double error, double limit) {
    if (!(error <= limit))
        throw CheckFailed("the result of {} is off by {}, where {} is allowed", side,
                          rounded(error), rounded(limit));
}

void Scoreboard::figure(std::string_view name, double value, std::string_view unit) const {
    print_line(name, figure_text(value), unit);
}

void Scoreboard::judge(std::string_view name, double value, std::string_view unit, Target target) {
    const bool is_met = target.is_ceiling ? value <= target.limit : value >= target.limit;
    ++(is_met ? met_ : missed_);
    print_line(name, figure_text(value),
               message("{}, target at {} {}: {}", unit, target.is_ceiling ? "most" : "least",
                       target.limit, is_met ? "met" : "MISSED"));
}

void Scoreboard::not_run(std::string_view name, std::string_view reason) {
    ++not_run_;
    print_line(name, "not run:", reason);
}

std::string Scoreboard::summary() const {
    return message("Targets: {} met, {} missed, {} not run", met_, missed_, not_run_);
}

} // namespace quern::benchmarks
