#include "nbody/simulation/ledger.hpp"

namespace quern::nbody::simulation {
namespace {

Event::Kind saved_kind(Index number, const SavedState& state) {
    if (number < 0 || number >= std::ssize(event_names))
        throw InvalidArgument("{} is damaged: there is no kind of event number {}", state.source,
                              number);
    return static_cast<Event::Kind>(number);
}

} // namespace

std::vector<Event>& Ledger::own_events() {
    if (events_.use_count() > 1) events_ = std::make_shared<std::vector<Event>>(*events_);
    return *events_;
}

void Ledger::append(const Event& event) {
    ++counts_.at(static_cast<std::size_t>(event.kind));
    if (std::ssize(*events_) < most_events) own_events().push_back(event);
}

void Ledger::open(const Event& event) {
    const Index place = std::ssize(*events_) < most_events ? std::ssize(*events_) : -1;
    if (open_.try_emplace(key_of(event), Passage{place}).second) append(event);
}

void Ledger::record(std::span<const Finding> findings) {
    for (const auto& finding : findings) {
        const auto& event = finding.event;
        open(event);
        const auto entry = open_.find(key_of(event));
        auto& [place, was_seen] = entry->second;
        if (place >= 0 && event.kind != Event::Kind::escape &&
            event.distance < (*events_)[place].distance)
            own_events()[place] = event;
        was_seen = true;
        if (!finding.goes_on) open_.erase(entry);
    }
    std::erase_if(open_, [](const auto& entry) { return !entry.second.was_seen; });
    for (auto& entry : open_) entry.second.was_seen = false;
}

void Ledger::save(SavedState& state, const Device& host) const {
    save_events(state, "events", *events_, host);
    state.items["events.counts"] =
        Tensor::from_host(counts_.data(), {std::ssize(counts_)}, i64, host);
    std::vector<Index> rows;
    for (const auto& [key, passage] : open_) {
        const auto [kind, first, second] = key;
        rows.insert(rows.end(), {static_cast<Index>(kind), first, second, passage.place});
    }
    state.items["events.open"] = Tensor::from(rows, {std::ssize(open_), 4}, host);
}

void Ledger::restore(const SavedState& state) {
    own_events() = saved_events(state, "events");
    const auto counts = state.tensor("events.counts", i64, {std::ssize(counts_)});
    std::ranges::copy(counts.to_vector<Index>(), counts_.begin());
    if (std::ranges::min(counts_) < 0 || std::ranges::max(counts_) > Index{1} << 62)
        throw InvalidArgument("{} is damaged: a count of events is out of range", state.source);
    const auto rows = saved_rows<Index>(state, "events.open", 4);
    for (std::size_t k = 0; k < rows.size(); k += 4) {
        const Index place = rows[k + 3];
        if (place < -1 || place >= std::ssize(*events_))
            throw InvalidArgument("{} is damaged: it goes on with event {} of {}", state.source,
                                  place, events_->size());
        open_[{saved_kind(rows[k], state), rows[k + 1], rows[k + 2]}].place = place;
    }
}

void save_events(SavedState& state, const std::string& name, std::span<const Event> events,
                 const Device& host) {
    std::vector<Index> who;
    std::vector<double> where;
    for (const auto& event : events) {
        who.insert(who.end(), {static_cast<Index>(event.kind), event.first, event.second});
        where.insert(where.end(), {event.time, event.distance});
    }
    state.items[name + ".kinds_and_ids"] = Tensor::from(who, {std::ssize(events), 3}, host);
    state.items[name + ".times_and_distances"] = Tensor::from(where, {std::ssize(events), 2}, host);
}

std::vector<Event> saved_events(const SavedState& state, const std::string& name) {
    const auto who = saved_rows<Index>(state, name + ".kinds_and_ids", 3);
    const Index count = std::ssize(who) / 3;
    const auto where =
        state.tensor(name + ".times_and_distances", f64, {count, 2}).to_vector<double>();
    std::vector<Event> events(count);
    for (Index k = 0; k < count; ++k)
        events[k] = {saved_kind(who[3 * k], state), where[2 * k], who[3 * k + 1], who[3 * k + 2],
                     where[2 * k + 1]};
    return events;
}

} // namespace quern::nbody::simulation
