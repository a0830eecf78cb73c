#include "checkpoint_layout.hpp"

#include <quern/formats/checkpoint.hpp>
#include <quern/formats/output_file.hpp>
#include <quern/runtime.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace quern::formats {
namespace {

Index stored_bytes(const Tensor& tensor) {
    return tensor.size() * static_cast<Index>(tensor.dtype().size());
}

class DirectoryWriter {
public:
    void add(Index value) { bytes_ += bytes_of(value); }
    void add(double value) { bytes_ += bytes_of(value); }
    void add(const std::string& text) {
        add(static_cast<Index>(text.size()));
        bytes_ += text;
    }
    void add(const Tensor& tensor) {
        add(to_string(tensor.dtype()));
        add(static_cast<Index>(tensor.rank()));
        for (const auto extent : tensor.shape()) add(extent);
    }

    const std::string& bytes() const { return bytes_; }

private:
    std::string bytes_;
};

/// Gives the elements to `take` in row-major order, as stretches of host memory.
void for_each_piece(const Tensor& tensor, const std::function<void(std::string_view)>& take) {
    const Index bytes = stored_bytes(tensor);
    if (bytes == 0) return;
    if (bytes <= checkpoint::piece_bytes) {
        const auto piece = tensor.to_device(tensor.device().runtime().host()).contiguous();
        return take({static_cast<const char*>(piece.bytes()), static_cast<std::size_t>(bytes)});
    }
    const Index rows = tensor.shape()[0];
    if (rows == 1) return for_each_piece(tensor[0], take);
    const Index at_once = std::max<Index>(checkpoint::piece_bytes / (bytes / rows), 1);
    for (Index row = 0; row < rows; row += at_once)
        for_each_piece(tensor.slice(0, row, std::min(row + at_once, rows)), take);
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
    std::vector<const Tensor*> tensors;
    std::uint64_t tensor_bytes = 0;
    for (const auto& [name, item] : state.items) {
        if (const auto* tensor = std::get_if<Tensor>(&item)) {
            if (!tensor->is_defined())
                throw InvalidArgument("cannot write {}: the tensor '{}' is not defined", path,
                                      name);
            tensors.push_back(tensor);
            tensor_bytes += stored_bytes(*tensor) + checksum_bytes;
        }
        directory.add(name);
        directory.add(static_cast<Index>(item.index()));
        std::visit([&](const auto& value) { directory.add(value); }, item);
    }
    Header header{version, 0, directory.bytes().size(),
                  directory_offset + directory.bytes().size() + checksum_bytes + tensor_bytes};
    header.checksum = header.expected_checksum();

    OutputFile file(path);
    file.write(signature);
    file.write(bytes_of(header));
    file.write(directory.bytes());
    file.write(bytes_of(checksum_of(directory.bytes())));
    double done = 0;
    for (const auto* tensor : tensors) {
        std::uint32_t sum = 0;
        for_each_piece(*tensor, [&](std::string_view piece) {
            control.report(done / static_cast<double>(tensor_bytes));
            sum = checksum_of(piece, sum);
            file.write(piece);
            done += static_cast<double>(piece.size());
        });
        file.write(bytes_of(sum));
    }
    file.commit();
    sync_folder_of(path);
}

} // namespace quern::formats
