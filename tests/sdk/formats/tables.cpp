#include "files.hpp"

#include <random>

using namespace quern;
using namespace quern::formats;
using namespace quern::testing;
using Catch::Contains;

namespace {

std::vector<double> all_numbers(const Table& table) {
    std::vector<double> numbers;
    for (std::size_t row = 0; row < table.rows(); ++row)
        for (std::size_t column = table.has_index() ? 1 : 0; column < table.columns(); ++column)
            numbers.push_back(table.number(row, column));
    return numbers;
}

std::string table_refusal(const std::string& text) {
    return refusal([&] { all_numbers(Table(text, "t.csv")); });
}

std::string utf16(std::string_view ascii, bool is_little_endian) {
    std::string wide;
    for (const char c : ascii)
        wide += is_little_endian ? std::string{c, '\0'} : std::string{'\0', c};
    return wide;
}

} // namespace

TEST_CASE("a table gives the same numbers however it was saved") {
    const std::string plain = "a,b,c\n1.5,-2,3\n4,5,0.25\n";
    for (const auto& text : std::vector<std::string>{
             plain,
             "\uFEFF" + plain,
             "\xFF\xFE" + utf16(plain, true),
             "\xFE\xFF" + utf16(plain, false),
             utf16(plain, true),
             "sep=,\r\n" + plain,
             "Run 5 of 10\n\n" + plain,
             "Exported:,2024,\n,,\n" + plain + ",,\n",
             "# one\n% two, \"three\n" + plain,
             "```csv\n" + plain + "```\n",
             "Group,Other group,\n" + plain,
             "a,b,c\r1.5,-2,3\r\n \r4,5,0.25",
             "a;b;c\n1,5;-2;3\n4;5;0,25\n",
             "a\tb\tc\n1,5\t\u22122\t3\n4\t5\t0,25\n",
             "a,b,c\n\"1,5\",-2,3\n4,5,\"0,25\"\n",
             "  a   b  c\n  1.5D0 -2\t3 # first\n  4   5  .25  \n",
             "a (km) b (km) c (s)\n1.5 -2 3\n4 5 0.25\n",
             "# a b c\n1.5 -2 3\n4 5 0.25\n",
             "# 1\n# 2\n# a, b, c\n# m m s\n# ---\n1.5 -2 3\n4 5 0.25\n",
             "\"A\", \"B\", \"C\",\n\"1.5\", \"-2\", \"3\",\n4, 5, 0.25\n",
             "a [km],b_km,c / s\n1.5,-2,3\n4,5,0.25\n",
             "a,b,c\n-,km,s\n1.5,-2,3\n# 7,8,9\n4,5,0.25\n",
             "#,a,b,c\n1,1.5,-2,3\n2,4,5,0.25\n",
             ",a,b,c\n0,1.5,-2,3\n1,4,5,0.25\n",
             "\"a\" \"b\" \"c\"\n\"1\" 1.5 -2 3\n\"2\" 4 5 0.25\n",
         }) {
        CAPTURE(text);
        const Table table(text, "t.csv");
        CHECK(all_numbers(table) == std::vector{1.5, -2.0, 3.0, 4.0, 5.0, 0.25});
        CHECK(table.find_column({"b"}) == table.columns() - 2);
    }
}

TEST_CASE("a table needs no header") {
    CHECK(all_numbers(Table("1,5\n2,5\n", "t")) == std::vector{1.0, 5.0, 2.0, 5.0});
    CHECK(all_numbers(Table("1,5;2,5\n", "t")) == std::vector{1.5, 2.5});
    CHECK(all_numbers(Table("7", "t")) == std::vector{7.0});
    CHECK(all_numbers(Table(",0,1\n0,7,8\n", "t")) == std::vector{7.0, 8.0});
    CHECK(Table("Sun 1 2\nMoon 3 4\n", "t").rows() == 2);
}

TEST_CASE("text in Windows-1252 becomes UTF-8") {
    CHECK(Table("name,x\nC\xE9r\xE8s \x80,1\n", "t").text(0, 0) == "Cérès €");
}

TEST_CASE("a damaged row is refused with its line, and is neither skipped nor zero") {
    for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
             {"a,b\n1,2\n\n3,\n", "t.csv:4: column 'b': it is empty"},
             {"1,,3\n4,5,6\n", "t.csv:1: column 2: it is empty"},
             {"1\t\t3\n4\t\t6\n", "t.csv:1: column 2: it is empty"},
             {"1,2,\n4,5,6\n7,8,9\n", "t.csv:1: column 3: it is empty"},
             {"x\n1\n\"\"\n2\n", "t.csv:3: column 'x': it is empty"},
             {"x\nabout 1.5\n2\n3\n", "t.csv:2: column 'x': 'about 1.5'"},
             {"\uFF11\n2\n3\n", "t.csv:1: column 1"},
             {"n/a\n1\n2\n", "t.csv:1: column 1: 'n/a'"},
             {"oops,oops,3\n1,2,3\n4,5,6\n", "t.csv:1: column 1: 'oops'"},
             {"1,2\n#DIV/0!,2\n", "t.csv:2: column 1: '#DIV/0!'"},
             {"1 2 3\n4 5\n6 7 8\n", "t.csv:2: this row has 2"},
             {"2 3\n1 2 3\n4 5 6\n", "t.csv:1: this row has 2"},
             {"a,b\n1,2\n3,4\n5,6,7\n", "t.csv:4: this row has 3"},
             {"a,b\n1,2\n\"3,4\n5,6\n", "t.csv:3: a quotation mark"},
             {"a;b\n1,5;2\n3,5;4.5\n", "t.csv:3: column 'b': '4.5' has a point"},
             {"a,b\n\"1,234\",2\n", "thousands"},
             {"x\n1,5\n2,5\n", "t.csv:2: this may be one number"},
             {"n,x\na,1\nb,2\nTotal,3\n", "t.csv:4: the last row seems to hold totals"},
             {"a,b\n", "no rows of numbers"},
             {"", "is empty"},
             {"PK\3\4....", "zip archive"},
             {"%%MatrixMarket matrix array real general\n1 1\n1\n", "Matrix Market"},
         }) {
        CAPTURE(text);
        CHECK_THAT(table_refusal(text), Contains(expected));
    }
}

TEST_CASE("what was skipped is noted, and lines are counted through it") {
    std::string notes;
    const Table table("Title\nname,x\n\"two\nlines\",1\n\nb,2\n", "t", {},
                      [&](const std::string& note) { notes += note + '\n'; });
    CHECK(table.line(1) == 6);
    CHECK_THAT(notes, Contains("t:1: skipped 1 line") && Contains("t:5: skipped empty rows"));
}

TEST_CASE("a column's exact name beats its first word, and two that fit are refused") {
    CHECK(Table("x_error,X\n1,2\n", "t").find_column({"x"}) == 1U);
    CHECK_THAT(refusal([] { Table("x (km),x (au)\n1,2\n", "t").find_column({"x"}); }),
               Contains("Rename one"));
}

TEST_CASE("any text comes back from a written table, and none is a formula there") {
    const TemporaryFolder folder;
    std::mt19937 engine(2);
    std::vector<std::string> names{"=cmd|' /C calc'!A0", "'=1", "-1", "# x", "#N/A", "", "é"};
    const std::string_view alphabet = "ab1 ,;\t\"'\n\r=+-@#%/|.";
    while (names.size() < 300) {
        auto& name = names.emplace_back();
        for (auto left = engine() % 6; left > 0; --left)
            name += alphabet[engine() % alphabet.size()];
    }
    for (const char* file : {"t.csv", "t.tsv", "t.txt"}) {
        TableWriter writer(folder / file);
        for (const auto& name : names) {
            writer.text(name);
            writer.number(-0.1F);
            writer.number(1e300);
            writer.end_row();
        }
        writer.commit();
        const auto table = read_table(folder / file);
        REQUIRE(table.rows() == names.size());
        for (std::size_t row = 0; row < names.size(); ++row)
            REQUIRE(table.text(row, 0) == names[row]);
    }
    CHECK_THAT(content_of(folder / "t.csv"),
               Catch::StartsWith("\"'=cmd|' /C calc'!A0\",-0.1,1e+300\n''=1,-0.1,1e+300\n-1,"));
}

TEST_CASE("random text is read or refused, and nothing else") {
    std::mt19937 engine(3);
    const std::string_view alphabet = "0011a,,;\t \"\n\n\r#.-e(\xE9";
    int accepted = 0;
    for (int trial = 0; trial < 20'000; ++trial) {
        std::string text;
        for (auto left = engine() % 24; left > 0; --left)
            text += alphabet[engine() % alphabet.size()];
        accepted += refusal([&] { all_numbers(Table(text, "t", {}, [](auto&) {})); }) == "accepted";
    }
    CHECK(accepted > 100);
}

TEST_CASE("reading a table can be stopped") {
    const std::stop_source source;
    source.request_stop();
    CHECK_THROWS_AS(Table("1,2\n", "t", {source.get_token()}), Cancelled);
}
