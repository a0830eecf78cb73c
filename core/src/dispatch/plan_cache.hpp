#pragma once

#include "dispatch/short_list.hpp"
#include "system/process_life.hpp"

#include <quern/attribute.hpp>

#include <memory>
#include <unordered_map>

namespace quern::detail {

struct Prepared;

/// All that a plan depends on, as words. It is built for every call, so it takes no allocation.
class PlanKey {
public:
    PlanKey(std::string_view operation, std::string_view pin, const Attributes& attributes,
            std::span<const quern_operand> inputs, std::span<const quern_operand> outputs);

    std::uint64_t hash() const { return hash_; }
    std::span<const std::uint64_t> words() const { return words_.all().first(size_); }

private:
    ShortList<std::uint64_t, 512> words_;
    std::size_t size_;
    std::uint64_t hash_;
};

/// One device's plans. When it is full it starts afresh.
class PlanCache {
public:
    std::shared_ptr<const Prepared> find(const PlanKey& key);
    /// Changes with each `clear`. A plan that was begun before one is not inserted after it.
    std::uint64_t epoch() const { return epoch_; }
    void insert(const PlanKey& key, std::shared_ptr<const Prepared> prepared, std::uint64_t epoch);
    void clear();

private:
    struct Entry {
        std::vector<std::uint64_t> words;
        std::shared_ptr<const Prepared> prepared;
    };
    using Entries = std::unordered_multimap<std::uint64_t, Entry>;

    DataMutex mutex_;
    Entries entries_;
    std::atomic<std::uint64_t> epoch_{0};
};

} // namespace quern::detail
