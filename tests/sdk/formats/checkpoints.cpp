#include "files.hpp"
#include "support/lazy_gpu.hpp"

#include <quern/formats/checkpoint.hpp>

#include <numeric>

using namespace quern;
using namespace quern::formats;
using namespace quern::testing;
using Catch::Contains;

namespace {

SavedState small_state(const Device& host) {
    return {"test",
            7,
            {{"count", Index{-3}},
             {"name", std::string("a\0b", 3)},
             {"values", Tensor::from<float>({1, 2, 3, 4, 5, 6}, {2, 3}, host)}}};
}

Tensor counting_tensor(const Shape& shape, const Device& device) {
    std::vector<std::int32_t> values(element_count(shape));
    std::iota(values.begin(), values.end(), 0);
    return Tensor::from(values, shape, device);
}

} // namespace

TEST_CASE("a checkpoint keeps every bit of every kind of item") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    auto state = small_state(host);
    const std::uint64_t odd_nan = 0xFFF4000000000123;
    state.items["nan"] = std::bit_cast<double>(odd_nan);
    state.items["zero"] = -0.0;
    state.items["none"] = Tensor::empty({0, 3}, f64, host);
    for (const auto dtype : all_dtypes) state.items[to_string(dtype)] = ones({}, dtype, host);
    write_checkpoint(folder / "c", state);

    const auto read = read_checkpoint(folder / "c", {host});
    CHECK((read.kind == "test" && read.version == 7 && read.source == folder / "c"));
    CHECK(read.items.size() == state.items.size());
    CHECK(read.get<Index>("count") == -3);
    CHECK(read.get<std::string>("name") == std::string("a\0b", 3));
    CHECK(std::bit_cast<std::uint64_t>(read.get<double>("nan")) == odd_nan);
    CHECK(std::signbit(read.get<double>("zero")));
    CHECK(read.tensor("values", f32, {2, 3}).to_vector<int>() == std::vector{1, 2, 3, 4, 5, 6});
    CHECK(read.tensor("none", f64, {0, 3}).size() == 0);
    for (const auto dtype : all_dtypes)
        CHECK(read.tensor(to_string(dtype), dtype, {}).item<int>() == 1);
}

TEST_CASE("a checkpoint of version 1 has the documented bytes") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    // Made by Python's struct and zlib from docs/checkpoints.md.
    constexpr std::string_view digits =
        "89717565726e2073746174650d0a1a0a0100000016c6c5695e00000000000000920000000000000001000000"
        "000000006b010000000000000002000000000000000100000000000000740100000000000000000000000000"
        "e03f010000000000000078030000000000000003000000000000006931360100000000000000020000000000"
        "0000f6a8cbeb0100feffc79bc53e";
    std::string bytes;
    for (std::size_t i = 0; i < digits.size(); i += 2)
        bytes += static_cast<char>(std::stoi(std::string(digits.substr(i, 2)), nullptr, 16));
    const auto state = read_checkpoint(folder.write("old", bytes), {host});
    CHECK(state.get<double>("t") == 0.5);
    CHECK(state.tensor("x", i16, {2}).to_vector<int>() == std::vector{1, -2});
    write_checkpoint(folder / "new", state);
    CHECK(content_of(folder / "new") == bytes);
}

TEST_CASE("large tensors go through a checkpoint in any layout, from and to any device") {
    const TemporaryFolder folder;
    const auto add_gpu = [](Plugin& plugin) { plugin.add<LazyGpu>(LazyGpuSetup{}); };
    const Runtime runtime({.use_default_paths = false, .embedded = {{"lazy", add_gpu}}});
    const auto device = runtime.device(GENERATE("cpu", "lazy"));
    const auto wide = counting_tensor({2, 1'100'000}, device);
    const SavedState state{
        "test",
        1,
        {{"wide", wide}, {"turned", wide.T()}, {"short", ones({3}, i16, runtime.host())}}};
    write_checkpoint(folder / "c", state);
    const auto read = read_checkpoint(folder / "c", {device});
    for (const auto* name : {"wide", "turned"}) {
        CHECK(read.get<Tensor>(name).device() == device);
        CHECK(
            (read.get<Tensor>(name).to_vector<int>() == state.get<Tensor>(name).to_vector<int>()));
    }
    CHECK(read.get<Tensor>("short").device().is_host());
}

TEST_CASE("a streamed tensor is written and read a few MiB at a time") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    const Shape shape{1100, 2, 1000};
    const auto whole = counting_tensor(shape, host);
    Index most_rows = 0;
    const auto source = [&](Index first, Index last) {
        most_rows = std::max(most_rows, last - first);
        return whole.slice(0, first, last);
    };
    auto state = small_state(host);
    state.items["large"] = StreamedTensor{i32, shape, source};
    write_checkpoint(folder / "c", state);
    CHECK(most_rows * 8000 <= 4 << 20);

    const auto read = read_checkpoint(folder / "c", {host});
    const auto& large = read.streamed("large", i32, shape);
    CHECK(read.tensor("values", f32, {2, 3}).to_vector<int>() == std::vector{1, 2, 3, 4, 5, 6});
    CHECK_THROWS_AS(large.rows(1099, 1101), InvalidArgument);
    CHECK_THROWS_AS(read.streamed("large", f32, shape), InvalidArgument);

    SECTION("also once a later checkpoint has the file's name") {
        const auto earlier = content_of(folder / "c");
        write_checkpoint(folder / "c", small_state(host));
        CHECK((large.rows(7, 1100).to_vector<int>() == source(7, 1100).to_vector<int>()));
        write_checkpoint(folder / "c", read);
        CHECK((content_of(folder / "c") == earlier));
    }
    SECTION("but not from a file that is changed in place") {
        const auto written = std::filesystem::last_write_time(folder / "c");
        std::filesystem::last_write_time(folder / "c", written + std::chrono::seconds(1));
        CHECK_THAT(refusal([&] { large.rows(0, 1); }), Contains("has been changed"));
    }
    SECTION("and damage to it is found before any row is given") {
        auto bytes = content_of(folder / "c");
        bytes[bytes.size() / 2] ^= 1;
        CHECK_THAT(refusal([&] { read_checkpoint(folder.write("bad", bytes), {host}); }),
                   Contains("the tensor 'large'"));
    }
}

TEST_CASE("a checkpoint that is cut anywhere, or has any byte changed, is refused") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    write_checkpoint(folder / "c", small_state(host));
    const auto whole = content_of(folder / "c");
    const auto verdict = [&](const std::string& bytes) {
        return refusal([&] { read_checkpoint(folder.write("bad", bytes), {host}); });
    };
    for (std::size_t i = 0; i < whole.size(); ++i) {
        CAPTURE(i);
        CHECK_THAT(verdict(whole.substr(0, i)), Contains(i == 0 ? "is empty" : "is cut short"));
        auto changed = whole;
        changed[i] ^= 0x40;
        CHECK_THAT(verdict(changed), Contains("is damaged") || Contains("is no checkpoint") ||
                                         Contains("Use a later quern"));
    }
    CHECK_THAT(verdict(whole + '\n'), Contains("is damaged"));
    CHECK_THAT(verdict("mass,x,y,z,vx,vy,vz\n"), Contains("is no checkpoint"));
    CHECK_THAT(verdict(std::string(whole).replace(16, 1, "\3")), Contains("of version 3"));
    CHECK_THAT(verdict(std::string(whole).replace(whole.size() - 5, 1, "x")),
               Contains("the tensor 'values'"));
}

TEST_CASE("a checkpoint outlives a later one that fails") {
    const TemporaryFolder folder;
    const auto host = bare_host();
    auto state = small_state(host);
    write_checkpoint(folder / "c", state);
    const auto earlier = content_of(folder / "c");
    state.items["large"] = zeros({100'000}, f64, host);
    CHECK_THAT(refusal_beyond(1000, [&] { write_checkpoint(folder / "c", state); }),
               Contains("cannot write"));
    std::stop_source source;
    source.request_stop();
    CHECK_THROWS_AS(write_checkpoint(folder / "c", state, {source.get_token()}), Cancelled);
    CHECK(content_of(folder / "c") == earlier);
}
