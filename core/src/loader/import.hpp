// A plugin's C tables as the C++ interfaces again. Each function checks the table that it is given.
#pragma once

#include <quern/abi.h>
#include <quern/plugin.hpp>

namespace quern::detail {

std::shared_ptr<Backend> import_backend(const quern_backend* table, Host host);
std::shared_ptr<AlgorithmProvider> import_provider(const quern_provider* table);
std::unique_ptr<Plan> import_plan(const quern_plan* table);
Operation import_operation(const quern_operation* table);

inline std::vector<DType> import_dtypes(const quern_dtype* dtypes, std::size_t count) {
    return bridge::collect(dtypes, count, [](quern_dtype dtype) { return DType(dtype); });
}

/// Stands behind a sink. What goes wrong with an item is kept, and thrown when they are taken.
template <class T> class Gatherer {
public:
    template <class Make> static void add(void* self, const Make& make) noexcept {
        auto& gatherer = *static_cast<Gatherer*>(self);
        bridge::guarded(gatherer.fault_.sink(), [&] { gatherer.items_.push_back(make()); });
    }
    std::vector<T> take() {
        if (!fault_.str().empty()) throw InternalError(fault_.str());
        return std::move(items_);
    }

private:
    std::vector<T> items_;
    bridge::Text fault_;
};

} // namespace quern::detail
