#pragma once

#include <quern/nbody/simulation.hpp>

namespace quern::nbody::simulation {

/// What one step shows of a passage or an escape.
struct Finding {
    /// At the closest within the step. The lower id is first.
    Event event;
    /// Where it came within reach, or at the start of the step if it already was.
    double entry_time = 0;
    double entry_distance = 0;
    /// Whether a finding in the next step belongs to the same passage.
    bool goes_on = true;

    Event at_entry() const {
        return {event.kind, entry_time, event.first, event.second, entry_distance};
    }
    bool is_about_the_same(const Finding& other) const {
        return event.kind == other.event.kind && event.first == other.event.first &&
               event.second == other.event.second;
    }
};

/// The events so far. A passage is entered when it begins, and amended while it gets closer. Copies
/// share the list until one of them changes it.
class Ledger {
public:
    static constexpr Index most_events = 100'000;

    /// Takes all the findings of one step. A passage that is not among them has ended.
    void record(std::span<const Finding> findings);
    void append(const Event& event);
    /// Enters a passage that begins between two steps.
    void open(const Event& event);

    bool has_open_passages() const { return !open_.empty(); }
    bool is_open(const Event& event) const { return open_.contains(key_of(event)); }
    std::span<const Event> events() const { return *events_; }
    Index count(Event::Kind kind) const { return counts_.at(static_cast<std::size_t>(kind)); }

    void save(SavedState& state, const Device& host) const;
    void restore(const SavedState& state);

private:
    using Key = std::tuple<Event::Kind, Index, Index>;
    struct Passage {
        /// In the list, or -1 where that was full.
        Index place = -1;
        bool was_seen = false;
    };

    static Key key_of(const Event& event) { return {event.kind, event.first, event.second}; }
    std::vector<Event>& own_events();

    std::shared_ptr<std::vector<Event>> events_ = std::make_shared<std::vector<Event>>();
    std::array<Index, event_names.size()> counts_{};
    std::map<Key, Passage> open_;
};

/// As two tensors, whose names begin with `name`.
void save_events(SavedState& state, const std::string& name, std::span<const Event> events,
                 const Device& host);
std::vector<Event> saved_events(const SavedState& state, const std::string& name);

/// The elements of a saved tensor that has any number of rows of this width.
template <class T>
std::vector<T> saved_rows(const SavedState& state, const std::string& name, Index width) {
    const Index rows = state.get<Tensor>(name).size() / width;
    return state.tensor(name, dtype_of<T>, {rows, width}).template to_vector<T>();
}

} // namespace quern::nbody::simulation
