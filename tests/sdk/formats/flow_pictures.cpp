#include "colour_maps.hpp"
#include "files.hpp"
#include "lbm/pictures.hpp"

using namespace quern;
using namespace quern::command;
using lbm::Field;

namespace {

double difference(const Colour& a, const Colour& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

/// A PNG file read back, with the first area of cells that it has.
class Decoded {
public:
    template <class Draw> explicit Decoded(const Draw& draw, Index border = 1) {
        const testing::TemporaryFolder folder;
        draw(folder / "picture.png");
        const auto image = formats::read_image(folder / "picture.png", {testing::bare_host()});
        columns_ = image.shape()[1];
        pixels_ = image.to_vector<std::uint8_t>();
        // Below the heading, the border's top is the first long line.
        const Index x = 310;
        top = 70;
        while (reach(x, top, 1, 0) < 100) ++top;
        height = reach(x, top, 0, 1) - 2 * border;
        top += border;
        left = x + 1 - reach(x, top + 9, -1, 0);
        width = reach(left, top + 9, 1, 0) - 2 * border;
        left += border;
    }

    Colour pixel(Index x, Index y) const {
        const auto* bytes = &pixels_.at(3 * (y * columns_ + x));
        return {double(bytes[0]), double(bytes[1]), double(bytes[2])};
    }
    /// By shares of the area, from its lower left corner.
    Colour at(double across, double upwards) const {
        return pixel(left + Index(across * double(width)),
                     top + Index((1 - upwards) * double(height)));
    }
    /// How near the area around a place comes to a colour.
    double nearest(double across, double upwards, const Colour& colour, double reach) const {
        double least = 1000;
        for (int i = -20; i <= 20; ++i)
            for (int j = -20; j <= 20; ++j)
                least = std::min(
                    least,
                    difference(at(across + i * reach / 20, upwards + j * reach / 20), colour));
        return least;
    }

    Index left = 0;
    Index top = 0;
    Index width = 0;
    Index height = 0;

private:
    /// How many pixels in a line are not white.
    Index reach(Index x, Index y, Index across, Index down) const {
        Index count = 0;
        while (pixel(x + count * across, y + count * down) != Colour{255, 255, 255}) ++count;
        return count;
    }

    Index columns_ = 0;
    std::vector<std::uint8_t> pixels_;
};

/// Two metres long.
lbm::Flow pictured_flow(const lbm::Cell& cells) {
    lbm::Flow flow;
    flow.name = "Flügel 翼 \xff\xc3\n" + std::string(200, 'W');
    flow.domain = {cells[2] == 1 ? 2U : 3U, cells, 2 / static_cast<double>(cells[0])};
    flow.fluid.viscosity = 0.1;
    flow.reference = {.speed = 1, .length = 1};
    return flow;
}

Decoded field_picture(const lbm::Flow& flow, Field field, const formats::FlowSlice& slice = {}) {
    return Decoded([&](const auto& path) {
        draw_field(path, lbm::Simulation(flow, {testing::bare_host()}), field, slice);
    });
}

/// CIE's L*.
double lightness(const Colour& colour) {
    const auto linear = [&](std::size_t i) {
        const double value = colour[i] / 255;
        return value < 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    const double y = 0.2126 * linear(0) + 0.7152 * linear(1) + 0.0722 * linear(2);
    return y < 0.008856 ? 903.3 * y : 116 * std::cbrt(y) - 16;
}

} // namespace

TEST_CASE("the colour maps change evenly in lightness") {
    for (int i = 0; i <= 20; ++i) {
        const double share = i / 20.0;
        CHECK(lightness(magnitude_colour(share)) == Approx(96 * share).margin(5));
        CHECK(lightness(signed_colour(share)) ==
              Approx(97 - 136 * std::abs(share - 0.5)).margin(1));
    }
}

TEST_CASE("a picture of the speed has y upwards, and a body that is round on coarse cells") {
    auto flow = pictured_flow({24, 12, 1});
    flow.start.velocity = [](const lbm::Vector& at) { return lbm::Vector{at[1], 0, 0}; };
    flow.bodies = {{.form = lbm::Cylinder{0.5}, .position = {0.52, 0.61, 0}}};
    const auto picture = field_picture(flow, Field::velocity);
    CHECK(picture.width == 2 * picture.height);
    for (const double y : {0.1, 0.5, 0.9})
        CHECK(picture.nearest(0.8, y, magnitude_colour(y), 0.004) < 3);
    for (double angle = 0; angle < 6.28; angle += 0.1) {
        const auto is_grey = [&](double radius) {
            return picture.at(0.26 + radius * std::cos(angle) / 2,
                              0.61 + radius * std::sin(angle)) == Colour{158, 158, 158};
        };
        CHECK((is_grey(0.24) && !is_grey(0.26)));
    }
}

TEST_CASE("pressure is white at 0, and a singular cell does not set its scale") {
    auto flow = pictured_flow({16, 16, 1});
    flow.start.pressure = [](const lbm::Vector& at) {
        return at[0] < 0.125 && at[1] < 0.125 ? 5 : 0.1 * (at[0] - 0.5);
    };
    const auto picture = field_picture(flow, Field::pressure);
    CHECK(difference(picture.at(0.25, 0.7), signed_colour(0.5)) < 3);
    CHECK(picture.at(0.05, 0.7)[2] > picture.at(0.05, 0.7)[0] + 20);
    CHECK(lightness(picture.at(0.97, 0.7)) < 55);
    CHECK(picture.at(0.01, 0.01) == signed_colour(1));
}

TEST_CASE("a slice lies where it is asked for, and shows the vorticity about its normal") {
    auto flow = pictured_flow({12, 8, 6});
    for (const std::size_t side : {2, 3, 4, 5}) flow.sides.at(side).kind = lbm::Side::Kind::slip;
    // The vorticity is (0, y - 2/3, 1/2 - z).
    flow.start.velocity = [](const lbm::Vector& at) {
        return lbm::Vector{(at[1] - 2.0 / 3) * (at[2] - 0.5), 0, 0};
    };
    const auto redness = [&](const formats::FlowSlice& slice) {
        const auto colour = field_picture(flow, Field::vorticity, slice).at(0.5, 0.5);
        return colour[0] - colour[2];
    };
    CHECK(redness({2, 0.25}) > 50);
    CHECK(redness({2, 0.75}) < -50);
    CHECK(redness({1, 1.1}) > 50);
    CHECK_THROWS_WITH(redness({2, 1.5}), Catch::Contains("misses the domain"));
}

TEST_CASE("a long channel at rest still makes a picture of a useful size") {
    const auto picture = field_picture(pictured_flow({3000, 4, 1}), Field::velocity);
    CHECK((picture.width > 1000 && picture.width < 1600 && picture.height > 100));
    CHECK(picture.at(0.5, 0.5) == magnitude_colour(0));
}

TEST_CASE("the picture of the cells cuts through the body, and rings its flaws") {
    auto flow = pictured_flow(GENERATE(lbm::Cell{400, 200, 1}, lbm::Cell{200, 100, 60}));
    const double z = flow.domain.dimensions == 2 ? 0 : 0.1;
    flow.bodies = {{.form = lbm::Box{{0.4, 0.2, 0.1}}, .position = {0.5, 0.75, z}}};
    const lbm::Voxels voxels(flow.domain, flow.bodies);
    const std::vector<lbm::BodyReport> reports{
        {.flaws = {{lbm::Flaw::Kind::hole, {1.5, 0.25, z}, 0.01}}, .holes = 1}};
    const Decoded picture([&](const auto& path) { draw_voxels(path, flow, voxels, reports); }, 6);
    CHECK(picture.at(0.25, 0.75) == Colour{128, 128, 128});
    CHECK(picture.at(0.25, 0.25) == Colour{222, 236, 248});
    CHECK(picture.nearest(0.75, 0.25, {220, 20, 40}, 0.03) < 10);
    CHECK(picture.nearest(0.75, 0.75, {220, 20, 40}, 0.03) > 100);
}
