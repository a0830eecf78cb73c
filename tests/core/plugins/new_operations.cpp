// Operations that quern does not know, one for each thing that an operation can be.
#include <quern/sdk.hpp>

namespace {

using namespace quern;

/// The elements above a level: its output's size depends on the data.
Operation above() {
    const auto reference = [](const Request& request) {
        return make_plan([level = request.attribute<double>("level")](const Call& call) {
            std::vector<double> kept;
            for (Index i = 0; i < call.input(0).size(); ++i)
                if (call.input(0).at<double>(i) > level)
                    kept.push_back(call.input(0).at<double>(i));
            std::ranges::copy(kept, call.allocate_output(0, {std::ssize(kept)}).data<double>());
        });
    };
    return {.name = "sample.above",
            .inputs = {{"x"}},
            .outputs = {{"kept"}},
            .attributes = {{"level", 0.0}},
            .dtypes = {f64},
            .infer = [](const Request&) { return std::vector<TensorType>{{f64, {open_extent}}}; },
            .reference = reference,
            .cases = [](DType dtype) { return std::vector<Case>{{"some", {{dtype, {9}}}}}; }};
}

/// The sum of a list's vectors and a sparse vector, by calls of dense.axpy.
Operation total() {
    const auto add_up = [](const Call& call) {
        const auto sum = call.output(0);
        std::fill_n(sum.data<double>(), sum.size(), 0.0);
        for (std::size_t i = 0; i < call.input(0).part_count(); ++i)
            call.host().invoke(call.device(), "dense.axpy",
                               {call.input(0).part(i).raw(), sum.raw()}, {sum.raw()});
        const auto sparse = call.input(1);
        for (Index i = 0; i < sparse.part(0).size(); ++i)
            sum.at<double>(sparse.part(0).at<Index>(i)) += sparse.part(1).at<double>(i);
    };
    const auto infer = [](const Request& request) {
        if (request.input(1).format() != "coo")
            throw InvalidArgument("extra must be in coo format");
        return std::vector<TensorType>{{f64, request.input(1).shape()}};
    };
    const auto cases = [](DType dtype) {
        const Sample terms{.kind = OperandKind::list, .parts = {{dtype, {4}}, {dtype, {4}}}};
        const Sample extra{.dtype = dtype,
                           .shape = {4},
                           .kind = OperandKind::sparse,
                           .format = "coo",
                           .parts = {{.dtype = i64, .shape = {2}, .values = {3, 0}}, {dtype, {2}}}};
        return std::vector<Case>{{"two terms", {terms, extra}}};
    };
    return {.name = "sample.total",
            .inputs = {{"terms"}, {"extra"}},
            .outputs = {{"sum"}},
            .dtypes = {f64},
            .infer = infer,
            .reference = [=](const Request&) { return make_plan(add_up); },
            .cases = cases};
}

class Counter final : public State {
public:
    Counter(const Call& call, double slip) : slip_(slip) {
        for (Index i = 0; i < call.input(0).size(); ++i)
            values_.push_back(call.input(0).at<double>(i));
    }
    void step(std::string_view name, const Call& call) override {
        if (name == "read") std::ranges::copy(values_, call.output(0).data<double>());
        if (name == "add")
            for (double& value : values_)
                value += call.scalar<double>(0) + (value > 100 ? slip_ : 0);
    }

private:
    std::vector<double> values_;
    double slip_;
};

class CounterPlan final : public Plan {
public:
    explicit CounterPlan(double slip) : slip_(slip) {}
    std::unique_ptr<State> create_state(const Call& call) const override {
        return std::make_unique<Counter>(call, slip_);
    }

private:
    double slip_;
};

/// A state with the steps `add` and `read`.
Operation counter() {
    const auto nothing = [](const Request&) { return std::vector<TensorType>{}; };
    const auto like_start = [](const Request& request) {
        return std::vector<TensorType>{{f64, request.origin().input(0).shape()}};
    };
    const auto cases = [](DType dtype) {
        return std::vector<Case>{
            {"add one", {{dtype, {3}}}, {}, {{"add", {Sample::scalar(1)}}, {"read"}}}};
    };
    return {.name = "sample.counter",
            .inputs = {{"start"}},
            .dtypes = {f64},
            .infer = nothing,
            .reference = [](const Request&) { return std::make_unique<CounterPlan>(0); },
            .cases = cases,
            .steps = {{.name = "add", .inputs = {{"amount", Role::scalar}}, .infer = nothing},
                      {.name = "read", .outputs = {{"values"}}, .infer = like_start}}};
}

/// Right in its self-test, and wrong above 100.
class SlippingCounter final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "slipping"; }
    int priority() const override { return priority::hand_tuned; }
    std::vector<Offer> operations() const override { return {{"sample.counter", {f64}}}; }
    std::unique_ptr<Plan> prepare(const Request& /*request*/) const override {
        return std::make_unique<CounterPlan>(0.5);
    }
};

} // namespace

QUERN_PLUGIN("new-operations", "1", plugin) {
    plugin.add(above());
    plugin.add(total());
    plugin.add(counter());
    plugin.add<SlippingCounter>();
}
