#include "kernel/interpreter/lanes.hpp"

#include <algorithm>
#include <cstring>

namespace quern::kernel::interpreter {

void Lanes::assign(const Lanes& other) {
    *this = {other.begin, other.end, other.count, mask};
    if (has_gaps()) std::memcpy(mask + begin, other.mask + begin, span());
}

void Lanes::choose(const Lanes& from, const std::uint8_t* conditions, bool wanted) {
    const std::uint8_t flip = wanted ? 0 : 1;
    const auto* before = from.mask;
    auto* after = mask;
    const auto first = from.begin;
    const auto last = from.end;
    std::uint16_t chosen = 0; // a group has fewer threads than this can count
    if (from.has_gaps()) {
#pragma omp simd reduction(+ : chosen)
        for (auto lane = first; lane < last; ++lane)
            chosen += after[lane] = (conditions[lane] ^ flip) & before[lane];
    } else {
#pragma omp simd reduction(+ : chosen)
        for (auto lane = first; lane < last; ++lane)
            chosen += after[lane] = conditions[lane] ^ flip;
    }
    *this = {first, last, chosen, mask};
    tighten();
}

void Lanes::unite(const Lanes& a, const Lanes& b) {
    if (a.count == 0 || b.count == 0) return assign(a.count == 0 ? b : a);
    *this = {std::min(a.begin, b.begin), std::max(a.end, b.end), a.count + b.count, mask};
    auto* on = mask;
    std::memset(on + begin, 0, span());
    for (const auto& part : {a, b}) {
        if (!part.has_gaps()) {
            std::memset(on + part.begin, 1, part.span());
            continue;
        }
#pragma omp simd
        for (auto lane = part.begin; lane < part.end; ++lane) on[lane] |= part.mask[lane];
    }
}

void Lanes::tighten() {
    if (count == 0) return clear();
    begin = static_cast<const std::uint8_t*>(std::memchr(mask + begin, 1, span())) - mask;
    end = static_cast<const std::uint8_t*>(memrchr(mask + begin, 1, span())) - mask + 1;
}

} // namespace quern::kernel::interpreter
