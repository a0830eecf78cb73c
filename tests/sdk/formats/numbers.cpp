#include "files.hpp"

#include <bit>
#include <random>

using namespace quern;
using namespace quern::formats;
using Catch::Contains;

TEST_CASE("numbers are read as people and programs write them") {
    for (const char* text :
         {"-1500", " -1.5e3\t", "-1.5D+03", "\u22121500.", "\u00a0-15d2", "-.15E4"})
        CHECK(parse_real(text) == -1500);
    CHECK(parse_real("+2") == 2);
    CHECK(parse_real("1.5-300") == 1.5e-300);
    CHECK(parse_real("1,5E\u22123", DecimalMark::comma) == 1.5e-3);
    CHECK(parse_real("-Infinity") == -HUGE_VAL);
    CHECK(parse_integer("1e6") == 1'000'000);
    CHECK(parse_integer("9223372036854775807") == INT64_MAX);
    for (const char* text : {"1e-3-2e+2j", "(0.001-200j)", "0.001 - 200i"})
        CHECK(parse_complex(text) == std::complex(1e-3, -200.0));
    CHECK(parse_complex("-2e-1j") == std::complex(0.0, -0.2));
}

TEST_CASE("what is no number is refused, with the cause") {
    for (const char* text : {"", " ", "-", "+-1", "1e", "1.5kg", "0x10", "1-2", "1 000", "1,5", "j",
                             "1e999", "1e-999", "5%"})
        CHECK_FALSE(parse_complex(text));
    for (const char* text : {"1.5", "1.000", "1e30", "nan"}) CHECK_FALSE(parse_integer(text));
    CHECK_THAT(why_no_number("1,5"), Contains("decimal point"));
    CHECK_THAT(why_no_number("1,234.5"), Contains("thousands"));
    CHECK_THAT(why_no_number("1e999"), Contains("range"));
    CHECK_THAT(why_no_number("1.5", DecimalMark::comma), Contains("one decimal mark"));
}

TEST_CASE("every double reads back from its shortest text") {
    std::mt19937_64 engine(1);
    for (int i = 0; i < 20'000; ++i) {
        const auto value = std::bit_cast<double>(engine());
        if (!std::isnan(value) && parse_real(to_text(value)) != value) FAIL(to_text(value));
    }
    CHECK(parse_real("5e-324") == std::numeric_limits<double>::denorm_min());
}
