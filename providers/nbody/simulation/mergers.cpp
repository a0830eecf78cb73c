#include "nbody/simulation/mergers.hpp"

#include "nbody/vectors.hpp"

namespace quern::nbody::simulation {
namespace {

Body joined(const Body& heavy, const Body& light) {
    const double mass = heavy.mass + light.mass;
    const double share = light.mass / mass;
    const double larger = std::max(heavy.radius, light.radius);
    const double ratio = larger > 0 ? std::min(heavy.radius, light.radius) / larger : 0;
    return {mass, heavy.position + share * (light.position - heavy.position),
            heavy.velocity + share * (light.velocity - heavy.velocity),
            larger * std::cbrt(1 + ratio * ratio * ratio)};
}

} // namespace

Regrouping::Regrouping(const Bodies& bodies, const Roster& roster)
    : roster_(roster), before_{.bodies = list_of(bodies)} {}

Index Regrouping::row_of(Index id) const {
    const auto row = roster_.row_of(id);
    if (!row) throw InvalidArgument("there is no body with id {}", id);
    return *row;
}

Index Regrouping::heir_of(Index row) const {
    for (auto found = heirs_.find(row); found != heirs_.end(); found = heirs_.find(row))
        row = found->second;
    return row;
}

std::optional<Event> Regrouping::merge(const Finding& contact) {
    const auto now = [this](Index id) {
        const Index row = row_of(id);
        return before_.bodies[row].mass == 0 && heirs_.contains(row) ? -1 : heir_of(row);
    };
    Index heavy = now(contact.event.first);
    Index light = now(contact.event.second);
    if (heavy < 0 || light < 0 || heavy == light) return {};
    const auto body = [this](Index row) {
        const auto found = grown_.find(row);
        return found == grown_.end() ? before_.bodies[row] : found->second;
    };
    if (std::pair(body(light).mass, -light) > std::pair(body(heavy).mass, -heavy))
        std::swap(heavy, light);
    grown_[heavy] = joined(body(heavy), body(light));
    heirs_[light] = heavy;
    return Event{Event::Kind::merger, contact.entry_time, roster_.ids[heavy], roster_.ids[light],
                 contact.entry_distance};
}

bool Regrouping::remove(Index id) { return heirs_.try_emplace(row_of(id), -1).second; }

void Regrouping::add(std::span<const Body> bodies) {
    added_.insert(added_.end(), bodies.begin(), bodies.end());
}

Regrouping::Result Regrouping::finish(const SimulationOptions& options) {
    Change after;
    std::vector<Index> ids;
    after.bodies.reserve(before_.bodies.size() + added_.size());
    const auto keep = [&](const Body& body, Index id, bool is_changed) {
        if (is_changed) after.rows.push_back(std::ssize(ids));
        after.bodies.push_back(body);
        ids.push_back(id);
    };
    for (Index row = 0; row < roster_.count(); ++row) {
        const auto grown = grown_.find(row);
        const bool has_grown = grown != grown_.end();
        const bool is_gone = heirs_.contains(row);
        if (has_grown || is_gone) before_.rows.push_back(row);
        if (!is_gone)
            keep(has_grown ? grown->second : before_.bodies[row], roster_.ids[row], has_grown);
    }
    Index next_id = roster_.next_id;
    for (const auto& body : added_) keep(body, next_id++, true);
    const auto& like = roster_.masses;
    const double lost = energy_lost(before_, after, like, options);
    before_ = {};
    return {bodies_from(after.bodies, like.device(), like.dtype()), std::move(ids), next_id, lost};
}

} // namespace quern::nbody::simulation
