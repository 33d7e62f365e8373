#include "tables/records.h"

#include "core/names.h"
#include "storage/files.h"
#include "support/helpers.h"

namespace manywing {
namespace {

using Records = std::vector<Words>;

Records records_in(std::string_view text, char delimiter = ',') {
  const TemporaryFolder folder;
  replace_file(folder / "table", text);
  RecordReader reader({folder / "table"}, delimiter);
  Records records;
  while (reader.next()) records.emplace_back(reader.cells().begin(), reader.cells().end());
  return records;
}

TEST(Records, QuotesHoldSeparatorsQuotesAndLineEnds) {
  EXPECT_EQ(records_in("\"a,b\",\"say \"\"hi\"\"\",c\n"), (Records{{"a,b", "say \"hi\"", "c"}}));
  EXPECT_EQ(records_in("1,\"two\r\n\r\nlines\",3\r\n4\r\n"), (Records{{"1", "two\n\nlines", "3"}, {"4"}}));
  EXPECT_EQ(records_in(" \" a \" , ,\"\",b,,\n"), (Records{{"a", "", "", "b", "", ""}}));
  EXPECT_EQ(records_in("\"a\"\t\t\"b\"\n", '\t'), (Records{{"a", "", "b"}}));
  EXPECT_EQ(records_in("\"a b\"   \"\" c\n", kBlanks), (Records{{"a b", "", "c"}}));
}

TEST(Records, AStrayQuoteIsALetter) {
  EXPECT_EQ(records_in("5\" disk,\"the \"best\" one\",x\n"), (Records{{"5\" disk", "the \"best\" one", "x"}}));
}

TEST(Records, AQuoteThatIsNeverClosedIsRefusedWithItsLine) {
  EXPECT_THAT([] { records_in("a\n\"b,c\nd\n"); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("opens in line 2")));
}

}  // namespace
}  // namespace manywing
