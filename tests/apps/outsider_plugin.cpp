// An operation that the command knows only from its data, and a provider that gets it wrong.
#include <quern/sdk.hpp>

#include <cstdio>

namespace {

using namespace quern;

/// picked = scale * values[indices] + sum(offsets) + error, and the length of the label.
std::unique_ptr<Plan> plan_pick(const Request& request, double error) {
    auto shift = error;
    for (const auto offset : request.attribute<std::vector<Index>>("offsets"))
        shift += static_cast<double>(offset);
    const auto label = request.attribute<std::string>("label");
    return make_plan([shift, label](const Call& call) {
        if (!label.empty()) std::puts("a plugin's chatter");
        for (Index i = 0; i < call.input(2).size(); ++i) {
            const auto index = call.input(2).at<std::int32_t>(i);
            call.output(0).at<double>(i) =
                call.scalar<double>(1) * call.input(0).at<double>(index) + shift;
        }
        call.output(1).at<Index>(0) = static_cast<Index>(label.size());
    });
}

/// Passes its self-test, which is the first case.
class Sloppy final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "sloppy"; }
    int priority() const override { return 1; }
    std::vector<Offer> operations() const override { return {{"outsider.pick", {f64}}}; }
    std::unique_ptr<Plan> prepare(const Request& request) const override {
        return plan_pick(request, request.input(2).size() > 1 ? 0.5 : 0);
    }
};

} // namespace

QUERN_PLUGIN("outsider", "1.0", plugin) {
    plugin.add<Sloppy>();
    plugin.add(Operation{
        .name = "outsider.pick",
        .summary = "Picks elements",
        .inputs = {{"values"}, {"scale", Role::scalar}, {"indices", Role::other}},
        .outputs = {{"picked"}, {"length"}},
        .attributes = {{"offsets", std::vector<Index>{}}, {"label", std::string()}},
        .dtypes = {f64},
        .infer =
            [](const Request& request) {
                if (request.input(0).rank() != 1 || request.input(2).dtype() != i32)
                    throw InvalidArgument("it needs a vector, and indices of i32");
                return std::vector<TensorType>{{f64, request.input(2).shape()}, {i64, {}}};
            },
        .reference = [](const Request& request) { return plan_pick(request, 0); },
        .cases =
            [](DType) {
                const auto picks = [](Index count) {
                    const Sample indices{.dtype = i32, .shape = {count}, .values = {1}};
                    return std::vector<Sample>{{f64, {3}}, Sample::scalar(2), indices};
                };
                return std::vector<Case>{{"one", picks(1)}, {"several", picks(4)}};
            },
    });
}
