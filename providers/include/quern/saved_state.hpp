// What a simulation needs to go on later. <quern/formats/checkpoint.hpp> keeps it in a file.
#pragma once

#include <quern/tensor.hpp>

#include <functional>
#include <map>
#include <variant>

namespace quern {

/// A tensor too large to hold twice, which gives any run of its first axis on demand. It is asked
/// for a few MiB at a time, but never less than a row, so give it a shape with short rows.
struct StreamedTensor {
    DType dtype;
    Shape shape;
    /// Gives the rows from `first` up to `last`, on any device and in any layout.
    std::function<Tensor(Index first, Index last)> source;

    Tensor rows(Index first, Index last) const {
        if (shape.empty() || first < 0 || last < first || last > shape[0])
            throw InvalidArgument("a tensor of {} has no rows {} to {}", shape, first, last);
        auto expected = shape;
        expected[0] = last - first;
        auto given = source(first, last);
        if (given.dtype() != dtype || given.shape() != expected)
            throw InvalidArgument("rows {} to {} of a streamed tensor are {} of {}, not {} of {}",
                                  first, last, given.shape(), given.dtype(), expected, dtype);
        return given;
    }
};

struct SavedState {
    /// A tensor may be on any device.
    using Item = std::variant<Index, double, std::string, Tensor, StreamedTensor>;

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
        require_form(name, found.dtype(), found.shape(), dtype, shape);
        return found;
    }

    const StreamedTensor& streamed(std::string_view name, DType dtype, const Shape& shape) const {
        const auto& found = get<StreamedTensor>(name);
        require_form(name, found.dtype, found.shape, dtype, shape);
        return found;
    }

private:
    void require_form(std::string_view name, DType found_dtype, const Shape& found_shape,
                      DType dtype, const Shape& shape) const {
        if (found_dtype != dtype || found_shape != shape)
            throw InvalidArgument("in {}, '{}' is {} of {}, but should be {} of {}", source, name,
                                  found_shape, found_dtype, shape, dtype);
    }
};

} // namespace quern
