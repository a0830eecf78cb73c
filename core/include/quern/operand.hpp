#pragma once

#include <quern/dtype.hpp>
#include <quern/shape.hpp>

namespace quern {

enum class OperandKind : std::int32_t {
    absent = QUERN_OPERAND_ABSENT,
    tensor = QUERN_OPERAND_TENSOR,
    sparse = QUERN_OPERAND_SPARSE,
    list = QUERN_OPERAND_LIST,
};

/// An input or output as a provider sees it. Valid as long as its Request or Call.
class Operand {
public:
    explicit Operand(const quern_operand& raw) : raw_(&raw) {}

    OperandKind kind() const { return static_cast<OperandKind>(raw_->kind); }
    /// False for an optional input that was left out.
    bool is_present() const { return kind() != OperandKind::absent; }

    DType dtype() const { return DType(raw_->view.dtype); }
    std::size_t rank() const { return static_cast<std::size_t>(raw_->view.rank); }
    std::span<const Index> shape() const { return {raw_->view.shape, rank()}; }
    /// In elements; they may be zero or negative.
    std::span<const Index> strides() const { return {raw_->view.strides, rank()}; }
    Index extent(std::size_t axis) const { return raw_->view.shape[axis]; }
    Index stride(std::size_t axis) const { return raw_->view.strides[axis]; }
    Index size() const { return element_count(shape()); }
    bool is_row_major() const { return quern::is_row_major(shape(), strides()); }

    bool is_on_host() const { return raw_->view.accelerator == QUERN_ACCELERATOR_NONE; }
    /// The device's handle of the whole buffer, and where the first element lies in it.
    void* memory() const { return raw_->view.data; }
    std::size_t byte_offset() const { return raw_->view.byte_offset; }
    Index offset() const { return static_cast<Index>(byte_offset() / dtype().size()); }
    /// The first element, where handles are addresses: on the host and with CUDA.
    template <class T> T* data() const {
        return static_cast<T*>(static_cast<void*>(static_cast<char*>(memory()) + byte_offset()));
    }
    /// The element at a row-major position, on the host. Plain, and slow.
    template <class T> T& at(Index position) const {
        return data<T>()[offset_of(position, shape(), strides())];
    }

    /// A sparse matrix's format, such as "csr".
    std::string_view format() const { return raw_->format ? raw_->format : ""; }
    /// A sparse matrix's components, or a list's items.
    std::size_t part_count() const { return raw_->part_count; }
    Operand part(std::size_t index) const { return Operand(raw_->parts[index]); }

    const quern_operand& raw() const { return *raw_; }

private:
    const quern_operand* raw_;
};

} // namespace quern
