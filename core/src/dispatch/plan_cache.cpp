#include "dispatch/plan_cache.hpp"

#include <bit>
#include <cstring>

namespace quern::detail {

namespace {

/// Writes words into room that is known to suffice, and hashes them. It is passed by value, so that
/// it stays in registers.
struct KeyWriter {
    std::uint64_t* next;
    std::uint64_t hash = 0;

    void put(std::uint64_t word) {
        *next++ = word;
        hash = hash * 0x9e3779b97f4a7c15U + word;
    }

    [[gnu::always_inline]] void put(std::string_view bytes) {
        const auto size = bytes.size();
        put(size);
        std::uint64_t word = 0;
        if (size >= sizeof word) {
            for (std::size_t at = 0; at + sizeof word < size; at += sizeof word) {
                std::memcpy(&word, &bytes[at], sizeof word);
                put(word);
            }
            std::memcpy(&word, &bytes[size - sizeof word], sizeof word);
            put(word);
        } else if (size > 0) {
            for (const char byte : bytes) word = word << 8U | static_cast<unsigned char>(byte);
            put(word);
        }
    }

    [[gnu::always_inline]] void put(std::span<const quern_operand> operands) {
        put(operands.size());
        for (const auto& operand : operands) {
            if (operand.kind == QUERN_OPERAND_ABSENT) {
                put(0);
                continue;
            }
            const auto& view = operand.view;
            put(std::uint64_t{std::bit_cast<std::uint32_t>(view.dtype)} << 32U |
                static_cast<std::uint32_t>((view.accelerator << 8 | view.rank) * 4 + operand.kind));
            const Index* const shape = view.shape;
            const Index* const strides = view.strides;
            for (Index axis = 0; axis < view.rank; ++axis) {
                put(shape[axis]);
                put(strides[axis]);
            }
            if (operand.kind > QUERN_OPERAND_TENSOR) *this = with_parts(*this, operand);
        }
    }

    [[gnu::noinline]] static KeyWriter with_parts(KeyWriter writer, const quern_operand& operand) {
        writer.put(operand.format);
        writer.put(std::span(operand.parts, operand.part_count));
        return writer;
    }
};

std::size_t room_for(std::string_view bytes) { return 2 + bytes.size() / 8; }

std::size_t room_for_parts(const quern_operand& operand);

inline std::size_t room_for(std::span<const quern_operand> operands) {
    auto room = 1 + operands.size() * (1 + 2 * QUERN_MAX_RANK);
    for (const auto& operand : operands)
        if (operand.kind > QUERN_OPERAND_TENSOR) room += room_for_parts(operand);
    return room;
}

[[gnu::noinline]] std::size_t room_for_parts(const quern_operand& operand) {
    return room_for(operand.format) + room_for(std::span(operand.parts, operand.part_count));
}

std::string_view bytes_of(const quern_attribute& raw) {
    return {static_cast<const char*>(raw.data),
            raw.count * (raw.kind == QUERN_ATTRIBUTE_TEXT ? 1 : sizeof(Index))};
}

} // namespace

PlanKey::PlanKey(std::string_view operation, std::string_view pin, const Attributes& attributes,
                 std::span<const quern_operand> inputs, std::span<const quern_operand> outputs) {
    auto room = room_for(operation) + room_for(pin) + room_for(inputs) + room_for(outputs);
    for (const auto& attribute : attributes)
        room += room_for(attribute.name) + 2 + room_for(bytes_of(attribute.raw()));
    auto* const first = words_.extend(room);
    KeyWriter writer{first};
    writer.put(operation);
    writer.put(pin);
    writer.put(inputs);
    writer.put(outputs);
    for (const auto& attribute : attributes) {
        const auto raw = attribute.raw();
        writer.put(attribute.name);
        writer.put(raw.kind);
        // The bits that tell doubles apart are the high ones, which a product never carries down.
        writer.put(raw.integer ^ std::rotl(std::bit_cast<std::uint64_t>(raw.real), 32));
        writer.put(bytes_of(raw));
    }
    size_ = static_cast<std::size_t>(writer.next - first);
    hash_ = writer.hash;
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
