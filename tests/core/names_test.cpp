#include "core/names.h"

#include "core/text.h"
#include "support/helpers.h"

namespace manywing {
namespace {

using Places = std::vector<size_t>;

TEST(MatchColumns, TakesTwinsInTheirOrderOnlyIfNoColumnHasMoved) {
  const ColumnMatch in_order = match_columns({"a", "b", "a"}, {"id", "a", "B", "a"});
  EXPECT_EQ(in_order.places, (Places{1, 2, 3}));
  EXPECT_EQ(in_order.doubtful, Words());
  EXPECT_EQ(match_columns({"a", "b", "a"}, {"b", "a", "a"}).doubtful, Words{"a"});
  EXPECT_EQ(match_columns({"a", "b", "a"}, {"a", "b"}).doubtful, Words{"a"});
  EXPECT_EQ(match_columns({"a", "b"}, {"a", "b", "a"}).doubtful, Words{"a"});
}

TEST(MatchColumns, NumbersTwinsAsAnnDataDoes) {
  EXPECT_EQ(match_columns({"G-2", "G-1", "G"}, {"G", "G", "G-1"}).places, (Places{1, 2, 0}));
}

TEST(MatchColumns, TrustsAnIdOverASymbolButNotARowNumber) {
  const Words ids{"ENSG00000000001", "ENSG00000000002"};
  EXPECT_EQ(match_columns(ids, ids, {"A", "B"}, {"B", "A"}).places, (Places{0, 1}));
  EXPECT_EQ(match_columns({"A", "B"}, {"B", "A"}, {"0", "1"}, {"0", "1"}).places, (Places{1, 0}));
  EXPECT_EQ(match_columns({"A", "B"}, {"B", "A"}, {"", "none"}, {"", "n/a"}).places, (Places{1, 0}));
}

TEST(CsvCell, EscapesOnlyWhatASpreadsheetWouldRun) {
  for (const std::string text : {"+", "-", "=", "+/-", "-ve", "@u1", "@a-b", "-1.5e-3", "+1", "-inf", "'", "'+", "a=b"})
    EXPECT_EQ(csv_cell(text), text);
  for (const std::string text : {"=1", "=x", "\t=1", "-2+3", "+A1", "@SUM(A1)", "+cmd|x!A0", "'=1"})
    EXPECT_EQ(csv_cell(text), "\"'" + text + '"');
}

TEST(CsvCell, IsUndoneExactlyForEveryShortText) {
  const std::string letters = "'=+@ 1A(";
  Words texts{""};
  for (size_t i = 0; texts[i].size() < 5; ++i) {
    for (const char letter : letters) texts.push_back(texts[i] + letter);
  }
  for (const std::string& text : texts) {
    const std::string cell = csv_cell(text);
    const std::string unquoted = cell.starts_with('"') ? cell.substr(1, cell.size() - 2) : cell;
    ASSERT_EQ(without_formula_escape(unquoted), text);
  }
}

}  // namespace
}  // namespace manywing
