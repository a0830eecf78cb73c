#include "kernel/interpreter/access_history.hpp"

namespace quern::kernel::interpreter {

AccessHistory::AccessHistory(std::uint64_t length, bool is_shared)
    : is_shared_(is_shared), pages_(length / page_size + 1) {}

bool AccessHistory::races(const Access& earlier, const Access& later) const {
    if (earlier.phase == 0) return false;
    if (earlier.group != later.group) return !is_shared_;
    return earlier.phase == later.phase && earlier.thread != later.thread;
}

std::optional<Access> AccessHistory::add(std::uint64_t element, AccessKind kind,
                                         const Access& access) {
    auto& page = pages_[element / page_size];
    const auto own = static_cast<std::size_t>(kind);
    for (std::size_t other = 0; other < kept.size(); ++other) {
        if (!page[other] || (other == own && kind != AccessKind::write)) continue;
        const auto* earlier = &page[other][element % page_size * kept[other]];
        for (std::size_t i = 0; i < kept[other]; ++i)
            if (races(earlier[i], access)) return earlier[i];
    }
    if (!page[own]) page[own] = std::make_unique<Access[]>(page_size * kept[own]);
    auto* slots = &page[own][element % page_size * kept[own]];
    // One that is not ordered before this access stays, since it may race with a later one.
    slots[races(slots[0], access) ? 1 : 0] = access;
    return std::nullopt;
}

} // namespace quern::kernel::interpreter
