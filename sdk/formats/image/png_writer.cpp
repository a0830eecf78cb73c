// libpng packs on one thread. The format is simple enough to write here, from bands packed apart.
#include "checksum.hpp"
#include "gzip.hpp"
#include "image/fitting.hpp"

#include <zlib.h>

namespace quern::formats {
namespace {

std::string png_number(std::uint64_t number) { return number_bytes(number, 4, true); }

std::string png_chunk(std::string_view type, std::string_view data) {
    auto chunk = png_number(data.size()).append(type).append(data);
    return chunk += png_number(checksum_of(std::string_view(chunk).substr(4)));
}

void subtract_bytes(const char* __restrict row, const char* __restrict above,
                    char* __restrict target, std::size_t count) {
    // At -O2, GCC vectorises only a loop of known length.
    constexpr std::size_t lanes = 16;
    std::size_t at = 0;
    for (; at + lanes <= count; at += lanes)
        for (std::size_t i = 0; i < lanes; ++i)
            target[at + i] = static_cast<char>(row[at + i] - above[at + i]);
    for (; at < count; ++at) target[at] = static_cast<char>(row[at] - above[at]);
}

/// Each byte less the same byte of the pixel to its left: the filter Sub.
std::string filtered_rows(std::string_view rows, std::size_t row_size, std::size_t pixel,
                          std::size_t word) {
    std::string filtered(rows.size() + rows.size() / row_size, '\1');
    char* target = filtered.data() + 1;
    for (const char* row = rows.data(); row < rows.end(); row += row_size, target += row_size + 1) {
        std::memcpy(target, row, pixel);
        subtract_bytes(row + pixel, row, target + pixel, row_size - pixel);
        swap_big_endian({target, row_size}, word);
    }
    return filtered;
}

class PngSink final : public PageSink {
public:
    explicit PngSink(const ImageOutput& output) : output_(output) {}

    void write(const Tensor& given) override {
        const auto page = fitted(given, {"PNG"}, output_);
        const Index height = page.shape()[0], width = page.shape()[1];
        constexpr Index longest_side = 1 << 27;
        if (std::max(height, width) > longest_side)
            throw ImageFault("PNG is written up to {} pixels a side. Use .tif", longest_side);
        constexpr std::array<char, 4> color_types{0, 4, 2, 6};
        const std::string kind{static_cast<char>(8 * page.dtype().size()),
                               color_types[channels_of(page) - 1], 0, 0, 0};
        output_.file.write("\x89PNG\r\n\x1A\n");
        output_.file.write(png_chunk("IHDR", png_number(width) + png_number(height) + kind));
        write_pixels(page);
        output_.file.write(png_chunk("IEND", ""));
    }

private:
    void write_pixels(const Tensor& page) {
        const auto pixels = bytes_of(page);
        const auto word = page.dtype().size();
        const std::size_t row_size = pixels.size() / page.shape()[0];
        const auto band_rows = 1 + (1U << 19) / row_size;
        const auto count = divide_up(page.shape()[0], static_cast<Index>(band_rows));
        std::vector<std::pair<uLong, z_off_t>> sums(count);
        const auto encode = [&](Index band) {
            const auto rows =
                filtered_rows(pixels.substr(band * band_rows * row_size, band_rows * row_size),
                              row_size, channels_of(page) * word, word);
            sums[band] = {adler32_z(1, reinterpret_cast<const Bytef*>(rows.data()), rows.size()),
                          rows.size()};
            constexpr std::string_view zlib_header = "\x78\x01";
            return png_chunk("IDAT", std::string(band == 0 ? zlib_header : "") +
                                         deflate_blocks(rows, Matches::runs));
        };
        uLong sum = 1;
        in_bands(page, count, output_.options.control, encode, [&](Index band, std::string& chunk) {
            sum = adler32_combine(sum, sums[band].first, sums[band].second);
            output_.file.write(chunk);
        });
        output_.file.write(png_chunk("IDAT", std::string(deflate_end) + png_number(sum)));
    }

    ImageOutput output_;
};

} // namespace

std::unique_ptr<PageSink> create_png(const ImageOutput& output) {
    return std::make_unique<PngSink>(output);
}

} // namespace quern::formats
