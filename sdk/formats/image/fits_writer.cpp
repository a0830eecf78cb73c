// Pages of one shape and type make the primary cube. From the first that differs on, each is an
// extension.
#include "checksum.hpp"
#include "extension.hpp"
#include "gzip.hpp"
#include "image/fits_unit.hpp"
#include "image/page_sink.hpp"

#include <zlib.h>

namespace quern::formats {
namespace {

/// FITS has unsigned bytes and signed words. The others are stored with an offset.
std::string fits_zero_of(DType dtype) {
    if (dtype == i8) return "-128";
    if (dtype == u8 || dtype.raw().code != QUERN_CODE_UINT) return {};
    return to_text(std::uint64_t{1} << (dtype.raw().bits - 1U));
}

/// One block, whatever the count.
std::string fits_image_header(const Shape& page, DType dtype, Index count, bool is_primary) {
    const Index channels = page.size() == 3 ? page[2] : 1;
    std::vector<Index> axes{page[1], page[0]};
    if (channels > 1) axes.push_back(channels);
    if (count > 1) axes.push_back(count);
    auto cards = is_primary ? fits_card("SIMPLE", "T") : fits_card("XTENSION", "'IMAGE   '");
    cards += fits_card("BITPIX", to_text((dtype.is_inexact() ? -1 : 1) * dtype.raw().bits));
    cards += fits_card("NAXIS", to_text(axes.size()));
    for (std::size_t i = 0; i < axes.size(); ++i)
        cards += fits_card(message("NAXIS{}", i + 1), to_text(axes[i]));
    cards +=
        is_primary ? fits_card("EXTEND", "T") : fits_card("PCOUNT", "0") + fits_card("GCOUNT", "1");
    if (const auto zero = fits_zero_of(dtype); !zero.empty())
        cards += fits_card("BSCALE", "1") + fits_card("BZERO", zero);
    if (channels > 1)
        cards += fits_card("CTYPE3", message("'{}'", fits_channel_types[channels - 2]));
    return fits_header(cards);
}

/// A file, gzipped or not, whose first block comes last.
class FitsStream {
public:
    FitsStream(OutputFile& file, bool is_gzipped) : file_(file), is_gzipped_(is_gzipped) {
        file_.write(start_with(std::string(fits_block, ' ')));
    }

    void write(std::string_view bytes) {
        size_ += bytes.size();
        if (!is_gzipped_) return file_.write(bytes);
        checksum_ = checksum_of(bytes, checksum_);
        file_.write(deflate_blocks(bytes, Matches::any));
    }

    void pad() {
        if (size_ % fits_block != 0) write(std::string(FitsUnit::padded(size_) - size_, '\0'));
    }

    void finish(const std::string& first_block) {
        pad();
        file_.overwrite(0, start_with(first_block));
        if (!is_gzipped_) return;
        const auto first = checksum_of({first_block.data(), fits_block});
        file_.write(deflate_end);
        file_.write(
            number_bytes(crc32_combine(first, checksum_, static_cast<z_off_t>(size_)), 4, false));
        file_.write(number_bytes(fits_block + size_, 4, false));
    }

private:
    /// gzip's header, and a block that is stored as it is, and so has a known size.
    std::string start_with(const std::string& block) const {
        if (!is_gzipped_) return block;
        return std::string("\x1F\x8B\x08\0\0\0\0\0\0\xFF\0", 11) +
               number_bytes(fits_block, 2, false) +
               number_bytes(~std::uint64_t{fits_block}, 2, false) + block;
    }

    OutputFile& file_;
    bool is_gzipped_;
    /// Of what follows the first block.
    std::uint64_t size_ = 0;
    std::uint32_t checksum_ = 0;
};

class FitsSink final : public PageSink {
public:
    explicit FitsSink(const ImageOutput& output)
        : control_(output.options.control),
          stream_(output.file, has_extension(output.path, ".gz")) {}

    void write(const Tensor& given) override {
        if (given.dtype().is_complex() || channels_of(given) > 4)
            throw ImageFault("a FITS image holds real numbers in up to 4 channels, but this is {} "
                             "in {}. Use .tif or .npy",
                             given.shape(), given.dtype());
        const auto dtype = given.dtype() == boolean ? u8
                           : given.dtype() == f16   ? f32
                                                    : given.dtype();
        if (cube_pages_ == 0) {
            cube_shape_ = given.shape();
            cube_type_ = dtype;
        }
        has_extensions_ |= given.shape() != cube_shape_ || dtype != cube_type_;
        if (has_extensions_) {
            stream_.pad();
            stream_.write(fits_image_header(given.shape(), dtype, 1, false));
        } else {
            ++cube_pages_;
        }
        write_planes(given.astype(dtype));
    }

    void finish() override {
        stream_.finish(fits_image_header(cube_shape_, cube_type_, cube_pages_, true));
    }

private:
    void write_planes(const Tensor& page) {
        const char* pixels = bytes_of(page).data();
        const auto size = static_cast<Index>(page.dtype().size());
        const auto channels = channels_of(page), plane = page.size() / channels;
        const bool has_offset = !fits_zero_of(page.dtype()).empty();
        constexpr Index block_items = 1 << 17;
        std::string block;
        for (Index c = 0; c < channels; ++c)
            for (Index done = 0; done < plane; done += block_items) {
                control_.report(static_cast<double>(c * plane + done) /
                                static_cast<double>(page.size()));
                const auto count = std::min(block_items, plane - done);
                block.resize(count * size);
                copy_items(pixels + (done * channels + c) * size, channels * size, block.data(),
                           size, count, size);
                if (has_offset) flip_fits_signs(block, size);
                swap_big_endian(block, size);
                stream_.write(block);
            }
    }

    const Control& control_;
    FitsStream stream_;
    Shape cube_shape_;
    DType cube_type_;
    Index cube_pages_ = 0;
    bool has_extensions_ = false;
};

} // namespace

std::unique_ptr<PageSink> create_fits(const ImageOutput& output) {
    return std::make_unique<FitsSink>(output);
}

} // namespace quern::formats
