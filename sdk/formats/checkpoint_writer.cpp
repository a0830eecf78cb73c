#include "checkpoint_layout.hpp"

#include <quern/formats/checkpoint.hpp>
#include <quern/formats/output_file.hpp>
#include <quern/runtime.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace quern::formats {
namespace {

Index stored_bytes(DType dtype, const Shape& shape) {
    return element_count(shape) * static_cast<Index>(dtype.size());
}

class DirectoryWriter {
public:
    void add(Index value) { bytes_ += bytes_of(value); }
    void add(double value) { bytes_ += bytes_of(value); }
    void add(const std::string& text) {
        add(static_cast<Index>(text.size()));
        bytes_ += text;
    }
    void add(const Tensor& tensor) { add_form(tensor.dtype(), tensor.shape()); }
    void add(const StreamedTensor& tensor) { add_form(tensor.dtype, tensor.shape); }

    const std::string& bytes() const { return bytes_; }
    /// Of the tensors and their checksums.
    std::uint64_t tensor_bytes() const { return tensor_bytes_; }

private:
    void add_form(DType dtype, const Shape& shape) {
        add(to_string(dtype));
        add(static_cast<Index>(shape.size()));
        for (const auto extent : shape) add(extent);
        tensor_bytes_ += stored_bytes(dtype, shape) + checkpoint::checksum_bytes;
    }

    std::uint64_t tensor_bytes_ = 0;
    std::string bytes_;
};

using PieceTaker = std::function<void(std::string_view)>;
void for_each_piece(const Tensor& tensor, const PieceTaker& take);

void for_each_piece(const StreamedTensor& tensor, const PieceTaker& take) {
    const Index bytes = stored_bytes(tensor.dtype, tensor.shape);
    if (bytes == 0) return;
    const Index rows = tensor.shape[0];
    const Index at_once = std::max<Index>(checkpoint::piece_bytes / (bytes / rows), 1);
    for (Index row = 0; row < rows; row += at_once)
        for_each_piece(tensor.rows(row, std::min(row + at_once, rows)), take);
}

/// Gives the elements to `take` in row-major order, as stretches of host memory.
void for_each_piece(const Tensor& tensor, const PieceTaker& take) {
    const Index bytes = stored_bytes(tensor.dtype(), tensor.shape());
    if (bytes == 0) return;
    if (bytes <= checkpoint::piece_bytes) {
        const auto piece = tensor.to_device(tensor.device().runtime().host()).contiguous();
        return take({static_cast<const char*>(piece.bytes()), static_cast<std::size_t>(bytes)});
    }
    if (tensor.shape()[0] == 1) return for_each_piece(tensor[0], take);
    const auto rows = [&](Index first, Index last) { return tensor.slice(0, first, last); };
    for_each_piece(StreamedTensor{tensor.dtype(), tensor.shape(), rows}, take);
}

bool is_undefined(const SavedState::Item& item) {
    if (const auto* tensor = std::get_if<Tensor>(&item)) return !tensor->is_defined();
    const auto* streamed = std::get_if<StreamedTensor>(&item);
    return streamed != nullptr && (!streamed->source || streamed->shape.empty());
}

/// So that the new name outlasts a power cut. If this fails, the earlier file does.
void sync_folder_of(const std::filesystem::path& path) {
    std::error_code ignored;
    const auto folder = std::filesystem::canonical(path, ignored).parent_path();
    const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    ::fsync(descriptor);
    ::close(descriptor);
}

} // namespace

void write_checkpoint(const std::filesystem::path& path, const SavedState& state,
                      const Control& control) {
    using namespace checkpoint;
    DirectoryWriter directory;
    directory.add(state.kind);
    directory.add(state.version);
    directory.add(static_cast<Index>(state.items.size()));
    auto needed_version = first_version;
    for (const auto& [name, item] : state.items) {
        if (is_undefined(item))
            throw InvalidArgument("cannot write {}: the tensor '{}' is not defined", path, name);
        if (std::holds_alternative<StreamedTensor>(item)) needed_version = version;
        directory.add(name);
        directory.add(static_cast<Index>(item.index()));
        std::visit([&](const auto& value) { directory.add(value); }, item);
    }
    const auto tensor_bytes = directory.tensor_bytes();
    Header header{needed_version, 0, directory.bytes().size(),
                  directory_offset + directory.bytes().size() + checksum_bytes + tensor_bytes};
    header.checksum = header.expected_checksum();

    OutputFile file(path);
    file.write(signature);
    file.write(bytes_of(header));
    file.write(directory.bytes());
    file.write(bytes_of(checksum_of(directory.bytes())));
    double done = 0;
    const auto write_elements = [&](const auto& tensor) {
        std::uint32_t sum = 0;
        for_each_piece(tensor, [&](std::string_view piece) {
            control.report(done / static_cast<double>(tensor_bytes));
            sum = checksum_of(piece, sum);
            file.write(piece);
            done += static_cast<double>(piece.size());
        });
        file.write(bytes_of(sum));
    };
    for (const auto& [name, item] : state.items) {
        if (const auto* tensor = std::get_if<Tensor>(&item)) write_elements(*tensor);
        if (const auto* tensor = std::get_if<StreamedTensor>(&item)) write_elements(*tensor);
    }
    file.commit();
    sync_folder_of(path);
}

} // namespace quern::formats
