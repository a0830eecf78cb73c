#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>

namespace quern::detail {

/// A list of plain values that takes no allocation up to a usual length. It is on every call's
/// path, where an element of Boost's small_vector costs some twenty instructions.
template <class T, std::size_t UsualLength> class ShortList {
public:
    ShortList() noexcept {} // NOLINT(modernize-use-equals-default): `{}` would zero the array
    ShortList(const ShortList&) = delete;
    ShortList& operator=(const ShortList&) = delete;
    ~ShortList() = default;

    /// Appends elements without a value, and returns the first.
    [[gnu::always_inline]] T* extend(std::size_t count) {
        if (size_ + count > capacity_) grow(size_ + count);
        size_ += count;
        return first_ + size_ - count;
    }

    std::size_t size() const { return size_; }
    T& operator[](std::size_t index) { return first_[index]; }
    std::span<const T> all() const { return {first_, size_}; }

private:
    [[gnu::cold, gnu::noinline]] void grow(std::size_t needed) {
        auto larger = std::make_unique<T[]>(2 * needed);
        std::ranges::copy(all(), larger.get());
        spilled_ = std::move(larger);
        first_ = spilled_.get();
        capacity_ = 2 * needed;
    }

    std::array<T, UsualLength> usual_;
    std::unique_ptr<T[]> spilled_;
    T* first_ = usual_.data();
    std::size_t size_ = 0;
    std::size_t capacity_ = UsualLength;
};

} // namespace quern::detail
