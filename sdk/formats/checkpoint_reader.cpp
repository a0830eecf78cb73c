#include "checkpoint_layout.hpp"
#include "input_file.hpp"
#include "text.hpp"

#include <quern/formats/checkpoint.hpp>
#include <quern/runtime.hpp>

namespace quern::formats {
namespace {

[[noreturn]] void refuse_damaged_checkpoint(const ByteSource& file, const std::string& what) {
    throw FileError("{} is damaged: {}. Resume from another copy, or start again", file.name(),
                    what);
}

template <class T> T stored_at(const ByteSource& file, std::uint64_t offset) {
    T value{};
    file.read(offset, reinterpret_cast<char*>(&value), sizeof value, {});
    return value;
}

checkpoint::Header checked_header(const ByteSource& file) {
    using namespace checkpoint;
    if (file.size() == 0) throw FileError("{} is empty, and so no checkpoint", file.name());
    const auto start = file.bytes(0, signature.size());
    if (!signature.starts_with(start)) {
        if (start.find("quern state") == std::string::npos)
            throw FileError("{} is no checkpoint of quern: it lacks the signature", file.name());
        refuse_damaged_checkpoint(file, "its signature has changed, as by a transfer as text");
    }
    if (file.size() < directory_offset)
        throw FileError("{} is cut short in its header", file.name());
    const auto header = stored_at<Header>(file, signature.size());
    if (header.version > version)
        throw FileError("{} is a checkpoint of version {}, but this quern reads up to version {}. "
                        "Use a later quern",
                        file.name(), header.version, version);
    if (header.version == 0 || header.checksum != header.expected_checksum())
        refuse_damaged_checkpoint(file, "its header does not match its checksum");
    if (file.size() < header.file_bytes)
        throw FileError("{} is cut short: it has {} of its {} bytes", file.name(), file.size(),
                        header.file_bytes);
    if (file.size() > header.file_bytes)
        refuse_damaged_checkpoint(
            file, message("it has {} bytes, but should have {}", file.size(), header.file_bytes));
    return header;
}

/// Bytes that are followed by their checksum.
struct Section {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;

    std::uint64_t end() const { return offset + bytes + checkpoint::checksum_bytes; }
    double share_before(const ByteSource& file) const {
        return static_cast<double>(offset) / static_cast<double>(file.size());
    }
    Control part_of(const Control& control, const ByteSource& file) const {
        return control.part(share_before(file), Section{end()}.share_before(file));
    }

    void verify(const ByteSource& file, const std::string& what, const Control& control) const {
        if (bytes > file.size() || end() > file.size())
            refuse_damaged_checkpoint(file, what + " goes past its end");
        if (checksum_of(file, offset, bytes, part_of(control, file)) !=
            stored_at<std::uint32_t>(file, offset + bytes))
            refuse_damaged_checkpoint(file, what + " does not match its checksum");
    }
};

struct StoredTensor {
    std::string name;
    DType dtype;
    Shape shape;
    Section section;
};

class DirectoryReader {
public:
    DirectoryReader(const ByteSource& file, const Section& section)
        : file_(file), bytes_(file.bytes(section.offset, section.bytes)), rest_(bytes_) {}

    template <class T> T number() {
        T value{};
        take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
        return value;
    }
    std::string text() { return std::string(take(number<std::uint64_t>())); }

    StoredTensor tensor(const std::string& name, std::uint64_t offset) {
        const auto type_name = text();
        const auto* dtype =
            std::ranges::find(all_dtypes, type_name, [](DType each) { return to_string(each); });
        const auto rank = number<std::uint64_t>();
        if (dtype == all_dtypes.end() || rank > QUERN_MAX_RANK) fail();
        Shape shape;
        // Strides multiply the extents even of an empty tensor.
        auto span = static_cast<double>(dtype->size());
        while (shape.size() < rank) {
            const auto extent = number<Index>();
            span *= static_cast<double>(std::max<Index>(extent, 1));
            if (extent < 0 || span > 0x1p62) fail();
            shape.push_back(extent);
        }
        return {name, *dtype, shape, {offset, element_count(shape) * dtype->size()}};
    }

    [[noreturn]] void fail() const {
        refuse_damaged_checkpoint(file_, "its list of items makes no sense");
    }

private:
    std::string_view take(std::uint64_t count) {
        if (count > rest_.size()) fail();
        return std::exchange(rest_, rest_.substr(count)).substr(0, count);
    }

    const ByteSource& file_;
    std::string bytes_;
    std::string_view rest_;
};

Tensor loaded_tensor(const ByteSource& file, const StoredTensor& stored, const Device& wanted,
                     const Control& control) {
    const auto host = wanted.runtime().host();
    const auto& device = wanted.info().supports(stored.dtype) ? wanted : host;
    auto tensor = Tensor::empty(stored.shape, stored.dtype, device);
    const Index count = tensor.size();
    const auto width = static_cast<Index>(stored.dtype.size());
    const Index at_once = checkpoint::piece_bytes / width;
    for (Index first = 0; first < count; first += at_once) {
        control.report(static_cast<double>(first) / static_cast<double>(count));
        const Index length = std::min(at_once, count - first);
        const auto piece = Tensor::empty({length}, stored.dtype, host);
        const std::span bytes(static_cast<char*>(piece.writable_bytes()), length * width);
        file.read(stored.section.offset + first * width, bytes.data(), bytes.size(), {});
        // A bool of any other value is undefined behaviour in C++.
        if (stored.dtype == boolean)
            for (auto& byte : bytes) byte = byte == 0 ? 0 : 1;
        tensor.reshape({count}).slice(0, first, first + length).copy_from(piece);
    }
    return tensor;
}

StreamedTensor streamed_tensor(std::shared_ptr<const InputFile> file, const StoredTensor& stored,
                               const Device& device) {
    const auto source = [file = std::move(file), stored, device](Index first, Index last) {
        auto part = stored;
        part.shape[0] = first;
        part.section.offset += element_count(part.shape) * part.dtype.size();
        part.shape[0] = last - first;
        auto rows = loaded_tensor(*file, part, device, {});
        if (file->has_changed())
            throw FileError("{} has been changed since it was checked", file->name());
        return rows;
    };
    return {stored.dtype, stored.shape, source};
}

} // namespace

SavedState read_checkpoint(const std::filesystem::path& path, const ReadOptions& options) {
    using checkpoint::Kind;
    const auto held = std::make_shared<const InputFile>(path, options.control);
    const auto& file = *held;
    const auto checking = options.control.part(0, 0.5);
    Section last{checkpoint::directory_offset, checked_header(file).directory_bytes};
    last.verify(file, "its list of items", checking);

    DirectoryReader directory(file, last);
    SavedState state{directory.text(), directory.number<Index>(), {}, file.name()};
    std::vector<StoredTensor> tensors;
    for (auto left = directory.number<std::uint64_t>(); left > 0; --left) {
        const auto name = directory.text();
        switch (directory.number<Kind>()) {
        case Kind::integer: state.items[name] = directory.number<Index>(); break;
        case Kind::real: state.items[name] = directory.number<double>(); break;
        case Kind::text: state.items[name] = directory.text(); break;
        case Kind::tensor:
            last = tensors.emplace_back(directory.tensor(name, last.end())).section;
            last.verify(file, "the tensor " + excerpt(name), checking);
            break;
        case Kind::streamed_tensor: {
            const auto stored = directory.tensor(name, last.end());
            if (stored.shape.empty()) directory.fail();
            last = stored.section;
            last.verify(file, "the tensor " + excerpt(name), checking);
            state.items[name] = streamed_tensor(held, stored, options.device);
            break;
        }
        default: directory.fail();
        }
    }
    if (last.end() != file.size()) directory.fail();

    const auto loading = options.control.part(0.5, 1);
    for (const auto& stored : tensors)
        state.items[stored.name] =
            loaded_tensor(file, stored, options.device, stored.section.part_of(loading, file));
    return state;
}

} // namespace quern::formats
