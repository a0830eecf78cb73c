#include "lbm/simulation/course.hpp"
#include "lbm/simulation/fields.hpp"

namespace quern::lbm {

struct Simulation::State : simulation::Course {
    using Course::Course;
};

Simulation::Simulation(Flow flow, const SimulationOptions& options, const Control& control)
    : state_(std::make_unique<State>(std::move(flow), nullptr, options, control)) {}

Simulation::Simulation(Flow flow, const SavedState& state, const SimulationOptions& options,
                       const Control& control)
    : state_(std::make_unique<State>(std::move(flow), &state, options, control)) {}

Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::advance(Index steps, const Control& control) {
    state_->run(steps, false, control);
}

Regime Simulation::settle(Index most_steps, const Control& control) {
    state_->run(most_steps, true, control);
    return regime();
}

const Flow& Simulation::flow() const { return state_->scene().flow; }
const Setup& Simulation::setup() const { return state_->scene().setup; }
const Voxels& Simulation::voxels() const { return state_->scene().voxels; }
const Device& Simulation::device() const { return state_->scene().device; }
DType Simulation::dtype() const { return state_->scene().dtype; }
Index Simulation::steps() const { return state_->steps(); }
double Simulation::time() const { return state_->scene().time_at(steps()); }
Regime Simulation::regime() const { return state_->lookout().judge().regime(); }
std::optional<double> Simulation::residual() const { return state_->lookout().judge().residual(); }

bool Simulation::has(Field field) const {
    return field <= Field::solid || state_->averages() != nullptr;
}

Tensor Simulation::field(Field field, const std::optional<Region>& region) const {
    if (!has(field)) {
        const auto name = field_names.at(static_cast<std::size_t>(field));
        const auto& from = flow().watch.average_from;
        if (!from) throw InvalidArgument("there is no {}: the flow has no average_from", name);
        throw InvalidArgument(
            "there is no {} yet: averaging starts at {} s, and the flow is at {} s", name, *from,
            rounded(time()));
    }
    return simulation::field_of(state_->scene(), state_->block(), state_->averages(), field,
                                region.value_or(flow().domain.whole()));
}

Reading Simulation::probe(const Vector& position) const {
    const simulation::Stencil stencil(state_->scene(), position, "the point");
    std::vector<Tensor> reads;
    stencil.read(state_->block(), reads);
    std::span<const Tensor> unread = reads;
    return stencil.reading(setup(), unread);
}

std::vector<Load> Simulation::loads() const {
    const auto& balance = state_->lookout().balance();
    return balance.loads(std::array{balance.read(state_->block())});
}

Coefficients Simulation::coefficients(std::size_t body) const {
    if (body >= flow().bodies.size())
        throw InvalidArgument("there is no body {}: the flow has {}", body, flow().bodies.size());
    const auto& lookout = state_->lookout();
    const auto& judge = lookout.judge();
    const double area = lookout.balance().area(body);
    if (judge.beats() == 0) {
        const auto load = loads()[body];
        const auto still = [](double value) { return Swing{value, value, value}; };
        return {still(load.drag_coefficient), still(load.lift_coefficient), {}, area};
    }
    const auto* averages = state_->averages();
    const double from = static_cast<double>(averages ? averages->first_step() : steps() / 2) /
                        static_cast<double>(lookout.beat());
    const auto drag = static_cast<Index>(3 * body);
    Coefficients found{judge.swing(drag, from), judge.swing(drag + 1, from), {}, area};
    if (const auto beats = judge.period(drag + 1, from))
        found.strouhal = flow().reference.length / (flow().reference.speed * *beats *
                                                    state_->scene().time_at(lookout.beat()));
    return found;
}

void Simulation::on_record(std::function<void(const Record&)> listener) {
    state_->lookout().listen(std::move(listener));
}

SavedState Simulation::save() const { return state_->save(); }

} // namespace quern::lbm
