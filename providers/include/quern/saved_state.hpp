// What a simulation needs to go on later. <quern/formats/checkpoint.hpp> keeps it in a file.
#pragma once

#include <quern/tensor.hpp>

#include <map>
#include <variant>

namespace quern {

struct SavedState {
    /// A tensor may be on any device.
    using Item = std::variant<Index, double, std::string, Tensor>;

    /// Whose it is, such as "nbody", and the version of that owner's items.
    std::string kind;
    Index version = 1;
    std::map<std::string, Item, std::less<>> items{};
    /// For messages: the file that it came from.
    std::string source = "the saved state";

    bool has(std::string_view name) const { return items.contains(name); }

    template <class T> const T& get(std::string_view name) const {
        const auto found = items.find(name);
        if (found == items.end()) throw InvalidArgument("{} has no '{}'", source, name);
        if (const auto* value = std::get_if<T>(&found->second)) return *value;
        throw InvalidArgument("in {}, '{}' is of the wrong kind", source, name);
    }

    const Tensor& tensor(std::string_view name, DType dtype, const Shape& shape) const {
        const auto& found = get<Tensor>(name);
        if (found.dtype() != dtype || found.shape() != shape)
            throw InvalidArgument("in {}, '{}' is {} of {}, but should be {} of {}", source, name,
                                  found.shape(), found.dtype(), shape, dtype);
        return found;
    }
};

} // namespace quern
