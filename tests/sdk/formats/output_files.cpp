#include "files.hpp"

using namespace quern::formats;
using namespace quern::testing;
using Catch::Contains;
namespace fs = std::filesystem;

namespace {

std::ptrdiff_t entries_in(const TemporaryFolder& folder) {
    return std::distance(fs::directory_iterator(folder.path()), {});
}

void replace_content(const fs::path& path, std::string_view content) {
    OutputFile file(path);
    file.write(content);
    file.commit();
}

} // namespace

TEST_CASE("an output that is not committed leaves the earlier file, and nothing else") {
    const TemporaryFolder folder;
    const auto path = folder.write("a", "earlier");
    {
        OutputFile file(path);
        file.write(std::string(1U << 20, 'x'));
    }
    require_writable(folder / "b");
    CHECK(content_of(path) == "earlier");
    CHECK(entries_in(folder) == 1);
}

TEST_CASE("an output follows links and keeps permissions") {
    const TemporaryFolder folder;
    const auto path = folder.write("a", "earlier");
    const auto secret = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(path, secret);
    fs::create_symlink("a", folder / "link");
    fs::create_symlink("new", folder / "dangling");
    replace_content(folder / "link", "later");
    replace_content(folder / "dangling", "first");
    CHECK(fs::is_symlink(folder / "link"));
    CHECK(content_of(path) == "later");
    CHECK(fs::status(path).permissions() == secret);
    CHECK(content_of(folder / "new") == "first");
}

TEST_CASE("an output that runs out of room is an error, and the earlier file stays whole") {
    const TemporaryFolder folder;
    const auto path = folder.write("a", "earlier");
    const auto message =
        refusal_beyond(1000, [&] { replace_content(path, std::string(2000, 'x')); });
    CHECK_THAT(message, Contains("cannot write"));
    CHECK(content_of(path) == "earlier");
    CHECK(entries_in(folder) == 1);
}

TEST_CASE("a place that cannot take an output is named beforehand") {
    const TemporaryFolder folder;
    fs::create_symlink("loop", folder / "loop");
    CHECK_THAT(refusal([&] { require_writable(folder / "no/a.csv"); }), Contains("no folder"));
    CHECK_THAT(refusal([&] { require_writable(folder.path()); }), Contains("directory"));
    CHECK_THAT(refusal([&] { require_writable(folder / "loop"); }), Contains("symbolic links"));
}
