#pragma once

#include <quern/gpu_backend.hpp>
#include <quern/operation.hpp>

namespace quern {

/// What a plugin brings to the runtime that starts it.
struct Plugin {
    Host host;
    std::vector<std::shared_ptr<Backend>> backends;
    std::vector<std::shared_ptr<AlgorithmProvider>> providers;
    std::vector<Operation> operations;

    /// Adds a provider, or a back end with its providers. A back end's constructor gets the host
    /// first.
    template <class T, class... Arguments> void add(Arguments&&... arguments) {
        if constexpr (std::is_base_of_v<Backend, T>) {
            backends.push_back(std::make_shared<T>(host, std::forward<Arguments>(arguments)...));
            for (auto& own : backends.back()->algorithm_providers()) providers.push_back(own);
        } else {
            providers.push_back(std::make_shared<T>(std::forward<Arguments>(arguments)...));
        }
    }
    void add(Operation operation) { operations.push_back(std::move(operation)); }
};

} // namespace quern
