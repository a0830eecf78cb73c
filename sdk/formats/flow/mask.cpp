#include <quern/formats/geometry.hpp>
#include <quern/formats/image.hpp>
#include <quern/runtime.hpp>

#include <cmath>

namespace quern::formats {
namespace {

constexpr Index most_mask_pixels = Index{1} << 28;

/// White is the largest value of the file's type. But labels of 0 and 1, 12 bits kept in 16, and
/// floats from 0 to 255 are common too, so the brightest value is white where the type cannot be.
float white_of(DType dtype, float brightest) {
    const float nominal = dtype == u8 ? 255.F : dtype == u16 ? 65535.F : 1.F;
    return brightest > nominal || (brightest > 0 && brightest < nominal / 2) ? brightest : nominal;
}

} // namespace

lbm::Mask read_mask(const std::filesystem::path& path, bool is_inverted) {
    const auto image = read_image(path, {.device = Runtime::global().host()});
    const Index rows = image.shape()[0];
    const Index columns = image.shape()[1];
    const Index channels = image.shape().size() == 3 ? image.shape()[2] : 1;
    if (channels > 4 || image.dtype().is_complex() || rows * columns == 0)
        throw FileError("{}: a mask is a grey or colour picture, not {} of {}", path.string(),
                        image.shape(), image.dtype());
    if (rows * columns > most_mask_pixels)
        throw FileError("{}: a mask may have at most {} pixels, not {} x {}", path.string(),
                        most_mask_pixels, columns, rows);
    const auto samples = image.to_vector<float>();
    const bool has_alpha = channels % 2 == 0;
    std::vector<float> cover(static_cast<std::size_t>(rows * columns));
    float brightest = 0;
    float most_opaque = 0;
    for (Index k = 0; k < rows * columns; ++k) {
        const auto pixel = std::span(samples).subspan(k * channels, channels);
        for (const float sample : pixel)
            if (!std::isfinite(sample))
                throw FileError("{}: the pixel in row {}, column {} is {}", path.string(),
                                k / columns + 1, k % columns + 1, sample);
        // Luma, by ITU-R BT.601.
        cover[k] =
            channels < 3 ? pixel[0] : (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2]) / 1000;
        brightest = std::max(brightest, std::ranges::max(pixel));
        most_opaque = std::max(most_opaque, pixel.back());
    }
    const float white = white_of(image.dtype(), brightest);
    const float opaque = white_of(image.dtype(), most_opaque);
    for (Index k = 0; k < rows * columns; ++k) {
        const float light = std::clamp(cover[k] / white, 0.F, 1.F);
        const float alpha = has_alpha ? samples[(k + 1) * channels - 1] / opaque : 1;
        cover[k] = (is_inverted ? light : 1 - light) * std::max(alpha, 0.F);
    }
    if (std::ranges::max(cover) <= 0.5F)
        throw FileError("{}: nothing in it is inside, since no pixel is both {} and opaque. {}",
                        path.string(), is_inverted ? "light" : "dark",
                        is_inverted ? "Do not invert it if the body is dark"
                                    : "Invert it if the body is light");
    return {std::make_shared<const std::vector<float>>(std::move(cover)), columns, rows};
}

} // namespace quern::formats
