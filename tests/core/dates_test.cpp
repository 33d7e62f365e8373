#include "core/dates.h"

#include <gmock/gmock.h>

#include "core/unicode.h"
#include "data/sources/array_source.h"
#include "manywing/errors.h"

namespace manywing {
namespace {

std::string first_date_of(const Words& cells, DateOrder usual = DateOrder::kUnknown) {
  const auto array = text_array("dates", cells, 1);
  const double days = DateColumn(*array, usual, "views.dates").read(0, cells.size()).front();
  return std::isnan(days) ? "missing" : date_text(days, true);
}

TEST(Dates, CountDaysFrom1970) {
  EXPECT_EQ(parse_date("2000-03-01 06:00")->in(DateOrder::kDayFirst), 951'890'400 / 86'400.0);
  EXPECT_EQ(first_date_of({"1969-12-31 23:59:59"}), "1969-12-31T23:59:59");
}

TEST(Dates, HaveManySpellingsOfOneMoment) {
  for (const char* cell :
       {"2024-03-15T22:05:00", "2024-03-15 22:05", "2024-03-15T22:05:00.123456Z", "2024-03-16T03:35:00+05:30",
        "2024-03-15 17:05:00 -0500", "2024-03-15 23:05:00+01", "20240315T220500Z", "15.3.2024, 22:05",
        "3/15/24 10:05 PM", "15/Mar/2024:22:05:00 +0000", "Friday, March 15th, 2024 at 10:05 p.m.",
        "Fri Mar 15 15:05:00 PDT 2024", "15-MAR-24 10:05pm", "2024 Mar 15 23:05 GMT+0100"})
    EXPECT_EQ(first_date_of({cell}), "2024-03-15T22:05:00") << cell;
  EXPECT_EQ(first_date_of({"1 Sept 69 12 AM"}), "1969-09-01T00:00:00");
  EXPECT_EQ(first_date_of({"1 Sep 68 12:30 PM"}), "2068-09-01T12:30:00");
  EXPECT_EQ(first_date_of({"2024-03"}), "2024-03-01T00:00:00");
}

TEST(Dates, AreNotFoundInOtherText) {
  for (const char* cell :
       {"", "2024", "10:30", "May", "March 15", "2023-02-29", "2024-13-01", "1.2.3", "1/2-2024", "12.2024",
        "2024-03-15 25:00", "2024-03-15 13:00 PM", "2024-03-15 soon", "555-123-4567", "1-2-3-2024"})
    EXPECT_FALSE(parse_date(cell)) << cell;
  for (const char* cell : {"", "NA", "NaT", "null", "-", "?", "0000-00-00"})
    EXPECT_EQ(first_date_of({cell}), "missing");
}

TEST(Dates, TakeTheirOrderFromTheirColumn) {
  EXPECT_EQ(first_date_of({"01/02/21", "25/02/21"}), "2021-02-01T00:00:00");
  EXPECT_EQ(first_date_of({"01/02/21", "02/25/21"}, DateOrder::kDayFirst), "2021-01-02T00:00:00");
  EXPECT_EQ(first_date_of({"01/02/21", "99/02/21"}), "2001-02-21T00:00:00");
  EXPECT_EQ(first_date_of({"01.02.2021"}), "2021-02-01T00:00:00");
  EXPECT_EQ(first_date_of({"01/01/2021"}), "2021-01-01T00:00:00");
  EXPECT_THROW(first_date_of({"01/02/2021"}), InputError);
  const Words short_year_first{"23-02-01", "23-11-28", "24-01-15"};
  EXPECT_THROW(first_date_of(short_year_first), InputError);
  EXPECT_EQ(first_date_of(short_year_first, DateOrder::kYearFirst), "2023-02-01T00:00:00");
}

TEST(WordsOfText, FollowUnicode) {
  EXPECT_THAT(words_in("STRASSE, Straße—ﬁn ΟΔΟΣ हिन्दी a\u00adb c\u200bd👍\ufe0f2"),
              testing::ElementsAre("strasse", "strasse", "fin", "οδοσ", "हिन्दी", "ab", "c", "d", "👍", "2"));
  EXPECT_THAT(words_in("K\xf6ln ist"), testing::ElementsAre("k\xf6ln", "ist"));
}

}  // namespace
}  // namespace manywing
