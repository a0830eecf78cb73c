#include "dispatch/plan_cache.hpp"

#include <bit>
#include <cstring>

namespace quern::detail {

[[gnu::always_inline]] inline void PlanKey::add(std::uint64_t word) {
    words_.push_back(word);
    hash_ = (std::rotl(hash_, 23) ^ word) * 0x9e3779b97f4a7c15U;
}

void PlanKey::add(std::string_view bytes) {
    add(bytes.size());
    std::uint64_t word = 0;
    for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
        std::memcpy(&word, bytes.data(), sizeof word);
        add(word);
    }
    if (bytes.empty()) return;
    word = 0;
    for (const char byte : bytes) word = word << 8U | static_cast<unsigned char>(byte);
    add(word);
}

void PlanKey::add(std::span<const quern_operand> operands) {
    add(operands.size());
    for (const auto& operand : operands) {
        const auto& view = operand.view;
        add(std::uint64_t{std::bit_cast<std::uint32_t>(view.dtype)} << 32U |
            static_cast<std::uint32_t>(view.accelerator << 16 | view.rank << 8 | operand.kind));
        for (std::int32_t axis = 0; axis < view.rank; ++axis) {
            add(view.shape[axis]);
            add(view.strides[axis]);
        }
        if (operand.kind <= QUERN_OPERAND_TENSOR) continue;
        add(std::string_view(operand.format));
        add(std::span(operand.parts, operand.part_count));
    }
}

PlanKey::PlanKey(std::string_view operation, std::string_view pin, const Attributes& attributes,
                 std::span<const quern_operand> inputs, std::span<const quern_operand> outputs) {
    add(operation);
    add(pin);
    add(inputs);
    add(outputs);
    for (const auto& attribute : attributes) {
        const auto raw = attribute.raw();
        add(attribute.name);
        add(raw.kind);
        add(raw.integer ^ std::bit_cast<std::uint64_t>(raw.real));
        add(std::string_view(static_cast<const char*>(raw.data),
                             raw.count * (raw.kind == QUERN_ATTRIBUTE_TEXT ? 1 : sizeof(Index))));
    }
}

std::shared_ptr<const Prepared> PlanCache::find(const PlanKey& key) {
    const std::lock_guard lock(mutex_);
    for (auto at = entries_.find(key.hash()); at != entries_.end() && at->first == key.hash(); ++at)
        if (std::ranges::equal(at->second.words, key.words())) return at->second.prepared;
    return nullptr;
}

void PlanCache::insert(const PlanKey& key, std::shared_ptr<const Prepared> prepared,
                       std::uint64_t epoch) {
    constexpr std::size_t capacity = 4096;
    // Destroying a plan calls its plugin, so that happens after the lock is let go.
    Entries dropped;
    const std::lock_guard lock(mutex_);
    if (epoch != epoch_) return;
    if (entries_.size() >= capacity) dropped.swap(entries_);
    entries_.emplace(key.hash(),
                     Entry{{key.words().begin(), key.words().end()}, std::move(prepared)});
}

void PlanCache::clear() {
    Entries dropped;
    const std::lock_guard lock(mutex_);
    dropped.swap(entries_);
    ++epoch_;
}

} // namespace quern::detail
