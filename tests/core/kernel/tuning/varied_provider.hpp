#pragma once

#include "core/workbench.hpp"

#include <quern/tuning.hpp>

#include <thread>

namespace quern::testing {

/// dense.axpy on the CPU, in variants that a test scripts. The one without a name is its default.
struct VariedAxpy final : AlgorithmProvider {
    struct Way {
        int milliseconds = 0;
        std::function<void(const Call&)> after_running;
        std::function<void()> before_preparing;
        /// It is not offered for fewer elements.
        Index least_size = 0;
    };

    VariedAxpy(std::string own_name, int own_priority, std::map<std::string, Way> own_ways)
        : label(std::move(own_name)), rank(own_priority), ways(std::move(own_ways)) {}

    std::string_view name() const override { return label; }
    int priority() const override { return rank; }
    std::vector<Offer> operations() const override { return {{"dense.axpy", {f64}}}; }
    Support supports(const Request& request) const override {
        return request.input(0).size() == 13 ? Support::no("unlucky") : Support::yes();
    }
    std::vector<std::string> variants(const Request& request) const override {
        std::vector<std::string> names;
        for (const auto& [variant, way] : ways)
            if (!variant.empty() && request.input(0).size() >= way.least_size)
                names.push_back(variant);
        return names;
    }
    std::unique_ptr<Plan> prepare(const Request& request) const override {
        const auto chosen = ways.find(std::string(request.variant()));
        if (chosen->second.before_preparing) chosen->second.before_preparing();
        return make_plan([this, chosen](const Call& call) {
            const auto& [variant, way] = *chosen;
            const double alpha = call.scalar(2, 1.0);
            for (Index i = 0; i < call.input(0).size(); ++i)
                call.output(0).at<double>(i) += alpha * call.input(0).at<double>(i);
            std::this_thread::sleep_for(std::chrono::milliseconds(way.milliseconds));
            last_run = variant;
            if (way.after_running) way.after_running(call);
        });
    }

    std::string label;
    int rank;
    std::map<std::string, Way> ways;
    mutable std::string last_run = "none";
};

inline std::shared_ptr<VariedAxpy> add_varied(Workbench& bench, const std::string& name,
                                              int priority,
                                              const std::map<std::string, VariedAxpy::Way>& ways) {
    auto provider = std::make_shared<VariedAxpy>(name, priority, ways);
    bench.add_provider(provider);
    return provider;
}

inline TuningJob axpy_job(const Runtime& runtime, Index size = 3) {
    return {"dense.axpy", runtime.host(), {{f64, {size}}, {f64, {size}}}};
}

} // namespace quern::testing
