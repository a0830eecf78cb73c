#pragma once

#include <any>
#include <map>
#include <mutex>
#include <string>

namespace quern::portable {

/// Kernels that plans share, so that a new shape does not trace them again. Thread-safe.
class KernelShelf {
public:
    /// `key` tells apart all that `make` can return.
    template <class Make> auto get(const std::string& key, const Make& make) {
        const std::lock_guard lock(mutex_);
        auto& kept = kernels_[key];
        if (!kept.has_value()) kept = make();
        return std::any_cast<decltype(make())>(kept);
    }

private:
    std::mutex mutex_;
    std::map<std::string, std::any> kernels_;
};

} // namespace quern::portable
