#include "tables/survey.h"

#include <cmath>
#include <map>
#include <regex>
#include <unordered_map>

#include "core/cells.h"
#include "core/dates.h"
#include "core/limits.h"
#include "core/text.h"
#include "tables/arrangement.h"

namespace manywing {
namespace {

/// Not ">50K", nor "x>=3", nor markup.
bool looks_like_ranking(std::string_view cell) {
  const auto has = [&](const char* mark) { return cell.find(mark) != std::string_view::npos; };
  return has(">") && !has("<") && !has(">=") && !cell.starts_with('>') && !cell.ends_with('>');
}

/// Such as EU, NA and AS.
bool is_two_capitals(std::string_view cell) {
  return cell.size() == 2 && std::ranges::all_of(cell, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
}

bool is_float(double value) { return std::abs(value) < 1e38 && static_cast<float>(value) == value; }

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// Once a column has shown many numbers and nothing else, it is one of numbers, and a word in it is refused when it is
/// read. Most of its cells can then be passed over at a glance.
enum class Openness : std::uint8_t { kAll, kWholeNumbers, kDigits, kNone };

bool changes_nothing(std::string_view cell, Openness openness) {
  const auto is_digit = [](char letter, char least) { return letter >= least && letter <= '9'; };
  switch (openness) {
    case Openness::kWholeNumbers:
      return (cell.size() == 1 && is_digit(cell[0], '0')) ||
             (cell.size() == 2 && is_digit(cell[0], '1') && is_digit(cell[1], '0'));
    case Openness::kDigits: {
      // float32 keeps six digits, and seven up to 7.999999.
      const size_t sign = static_cast<size_t>(cell.starts_with('-'));
      const size_t length = cell.size() - sign;
      return length <= 7 || (length == 8 && cell[sign] < '8' && cell[sign + 1] < '0');
    }
    default:
      return openness == Openness::kNone;
  }
}

class ColumnSurvey {
 public:
  /// A column that `may_end_as_text` needs the length of every cell.
  ColumnSurvey(char mark, bool counts_repeats, bool may_end_as_text, const ReadOptions& options)
      : mark_(mark), counts_repeats_(counts_repeats), may_settle_(!may_end_as_text), options_(&options) {}

  void add(std::string_view cell) {
    longest_ = std::max(longest_, cell.size());
    bytes_ += cell.size();
    if (counts_repeats_) hashes_.push_back(TextHash()(cell));
    const auto number = parse_plain_number(cell, mark_);
    if (!number) return add_other(cell);
    // Such digits lie further apart than the numbers of float32.
    add_number(number->value, number->digits < 1 << 23);
    if (has_fractions_) return;
    const bool has_leading_zero = cell[0] == '0' && cell.size() > 1 && !number->has_mark;
    has_codes_ = has_codes_ || has_leading_zero;
    add_spelling(cell, number->value, !number->has_mark && !has_leading_zero);
  }

  /// What a further cell could still change.
  Openness openness() {
    constexpr size_t kEnoughNumbers = 200;
    is_settled_ = is_settled_ || (numbers_ >= kEnoughNumbers && words_ == 0 && may_settle_);
    if (!is_settled_) return Openness::kAll;
    if (has_fractions_) return fits_float_ ? Openness::kDigits : Openness::kNone;
    return is_plain_ ? Openness::kWholeNumbers : Openness::kAll;
  }

  void add_number(double value, bool surely_fits_float) {
    if (std::isnan(value)) {
      ++missing_;
      return;
    }
    ++numbers_;
    if (std::abs(value) >= 0x1p53) {
      is_whole_ = false;
    } else if (static_cast<double>(static_cast<std::int64_t>(value)) != value) {
      is_whole_ = false;
      has_fractions_ = true;
    }
    fits_byte_ = fits_byte_ && value >= 0 && value <= 255;
    fits_float_ = fits_float_ && (surely_fits_float || float_keeps_digits(value));
  }

  void describe(Column& column, size_t cells) {
    column.longest = std::max<size_t>(longest_, numbers_ > 0 ? 2 : 0);  // With those that were passed over.
    column.bytes = bytes_;
    column.is_whole = is_whole_;
    column.has_fractions = has_fractions_;
    column.is_plain = is_whole_ && is_plain_ && missing_ + words_ == 0;
    column.has_missing = missing_ > 0;
    column.size = is_whole_ && fits_byte_ && missing_ == 0 ? Column::Size::kByte
                  : fits_float_                            ? Column::Size::kFloat
                                                           : Column::Size::kDouble;
    std::ranges::sort(hashes_);
    column.never_repeats = counts_repeats_ && std::ranges::adjacent_find(hashes_) == hashes_.end();
    if (!column.has_fixed_kind) column.kind = kind();
    column.is_empty = (column.keeps_marks ? bytes_ == 0 : true) && missing_ == cells;
    column.has_words_among_numbers = column.kind == Column::Kind::kNumber && words_ > 0;
    if (column.kind != Column::Kind::kNumber) return describe_texts(column);
    if (!is_whole_ || is_plain_ || spellings_.size() > std::min(kMostSpellings, numbers_ / 2 + kFewCategories)) return;
    for (const auto& [value, spelling] : spellings_) column.spellings.push_back(spelling);
  }

 private:
  static constexpr size_t kMostSpellings = 100;
  static constexpr size_t kFewCategories = 20;
  static constexpr size_t kMostTexts = 10'000;

  void add_spelling(std::string_view cell, double value, bool is_plain) {
    is_plain_ = is_plain_ && is_plain;
    // A lookup for every cell of a column of plain counts would be slow, and their spellings are of no use.
    constexpr size_t kFirstCells = 100;
    if ((!is_plain_ || numbers_ < kFirstCells) && spellings_.size() <= kMostSpellings)
      spellings_.try_emplace(value, cell);
  }

  void add_other(std::string_view cell) {
    if (const auto found = texts_.size() < kMostTexts ? texts_.find(cell) : texts_.end(); found != texts_.end()) {
      ++found->second;
      ++words_;
    } else if (is_missing_number(cell)) {
      ++missing_;
    } else if (const auto value = parse_number(cell, mark_)) {
      // Written with so many digits, it may be a float32 that was saved as a double.
      add_number(*value, is_float(*value));
      has_codes_ = has_codes_ || (cell[0] == '0' && cell.find_first_not_of("0123456789") == std::string_view::npos);
      if (is_whole_) add_spelling(cell, *value, false);
    } else {
      ++words_;
      if (texts_.size() < kMostTexts) texts_.emplace(cell, 1);
    }
    // Folding makes some letters longer.
    if (!options_->letter_case.empty()) longest_ = std::max(longest_, folded(cell).size());
  }

  /// Of the words, judged by those that are kept.
  double share_of_words(bool (*test)(std::string_view)) const {
    double passing = 0;
    double all = 0;
    for (const auto& [text, count] : texts_) {
      all += static_cast<double>(count);
      passing += test(text) ? static_cast<double>(count) : 0;
    }
    return all == 0 ? 0 : passing / all;
  }

  /// Whether a label comes at two places, which tells rankings from categories such as "BMI>30" and "BMI>25".
  bool orders_vary() const {
    std::map<std::string, size_t> places;
    for (const auto& [text, count] : texts_) {
      const Words labels = split_at(text, '>');
      for (size_t place = 0; place < labels.size(); ++place) {
        if (places.try_emplace(std::string(trimmed(labels[place])), place).first->second != place) return true;
      }
    }
    return texts_.size() == words_;
  }

  Column::Kind kind() const {
    if (has_codes_ && !has_fractions_) return Column::Kind::kText;
    const auto words = static_cast<double>(words_);
    if (is_settled_) return Column::Kind::kNumber;
    const double numbers = static_cast<double>(numbers_) + words * share_of_words(looks_numeric);
    if (2 * numbers >= static_cast<double>(numbers_) + words) return Column::Kind::kNumber;
    // However many cells have them, one or two words among many different numbers are marks.
    const bool has_many_numbers = has_fractions_ ? numbers_ > kFewCategories / 2 : spellings_.size() > kFewCategories;
    if (has_many_numbers && texts_.size() <= 2) return Column::Kind::kNumber;
    return share_of_words(looks_like_ranking) > 0.5 && orders_vary() ? Column::Kind::kRanking : Column::Kind::kText;
  }

  void describe_texts(Column& column) const {
    const auto is_sentence = [](std::string_view text) { return std::ranges::count(text, ' ') >= 2; };
    column.has_sentences = share_of_words(is_sentence) > 0.5;
    if (numbers_ == 0 && share_of_words(is_two_capitals) == 1) column.kept_marks.emplace_back("NA");
    const auto is_date = [](std::string_view text) {
      return !parse_date(text).value_or(WrittenDate{.is_terse = true}).is_terse;
    };
    column.has_dates = column.never_repeats && share_of_words(is_date) > 0.5;
    // Only categories must be spelled alike.
    if (column.has_sentences || 2 * texts_.size() > words_ + kFewCategories) return;
    std::map<std::string, std::string_view> by_folded;
    for (const auto& [text, count] : texts_) {
      const auto [other, is_new] = by_folded.try_emplace(folded(text), text);
      if (is_new) continue;
      if (composed(other->second) == composed(text)) {
        column.needs_composing = true;
      } else if (texts_.size() < kMostTexts) {
        column.case_clash = {std::string(other->second), text};
      }
    }
  }

  char mark_;
  bool counts_repeats_;
  bool may_settle_;
  bool is_settled_ = false;
  bool is_whole_ = true;
  bool has_fractions_ = false;
  bool is_plain_ = true;
  bool fits_byte_ = true;
  bool fits_float_ = true;
  bool has_codes_ = false;  ///< such as 007
  size_t numbers_ = 0;
  size_t missing_ = 0;
  size_t words_ = 0;
  size_t longest_ = 0;
  size_t bytes_ = 0;
  const ReadOptions* options_;
  std::vector<size_t> hashes_;
  std::map<double, std::string> spellings_;
  std::unordered_map<std::string, size_t, TextHash, std::equal_to<>> texts_;  ///< the first different words, counted
};

class TableSurvey final : public CellSink {
 public:
  TableSurvey(Table& table, const ReadOptions& options) : table_(&table), openness_(table.columns.size()) {
    for (size_t c = table.width - table.columns.size(); c < table.width; ++c) {
      const Column& column = table.column(c);
      const bool is_text = column.has_fixed_kind ? column.kind != Column::Kind::kNumber : options.is_for_model;
      columns_.emplace_back(table.decimal_mark, may_be_ids(table, c), is_text || may_be_ids(table, c), options);
    }
  }

  void put_text(size_t column, std::string_view text) override { add(table_->description_of(column), text); }
  void put_number(size_t column, double value) override {
    columns_[table_->description_of(column)].add_number(value, is_float(value));
  }
  void end_row() override { ++rows_; }
  void put_row(RowCells cells) override {
    for (size_t c = 0; c < cells.size(); ++c) add(c, cells[c]);
    end_row();
  }

  void finish() {
    if (rows_ == 0) refuse("{} has no rows.", table_->where());
    table_->rows = rows_;
    const size_t sharing_first = table_->width - columns_.size() + 1;
    for (size_t i = 0; i < columns_.size(); ++i)
      columns_[i].describe(table_->columns[i], i == 0 ? sharing_first * rows_ : rows_);
  }

 private:
  void add(size_t c, std::string_view cell) {
    if (!changes_nothing(cell, openness_[c])) look_at(c, cell);
  }
  [[gnu::noinline]] void look_at(size_t c, std::string_view cell) {
    columns_[c].add(cell);
    openness_[c] = columns_[c].openness();
  }

  Table* table_;
  std::vector<Openness> openness_;
  std::vector<ColumnSurvey> columns_;
  size_t rows_ = 0;
};

}  // namespace

void survey_table(Table& table, const ReadOptions& options) {
  TableSurvey survey(table, options);
  table.read(survey);
  survey.finish();
}

Column survey_cells(const Words& cells, Column::Kind kind) {
  const ReadOptions options;
  ColumnSurvey survey('.', true, true, options);
  for (const std::string& cell : cells) survey.add(cell);
  Column column;
  column.kind = kind;
  column.has_fixed_kind = true;
  survey.describe(column, cells.size());
  return column;
}

bool looks_numeric(std::string_view cell) {
  constexpr size_t kLongest = 40;
  if (parse_number(cell) || parse_number(cell, ',')) return true;
  const size_t digit = cell.find_first_of("0123456789");
  if (cell.size() > kLongest || digit == std::string_view::npos || (cell[0] >= 'A' && cell[0] <= 'z')) return false;
  // Signs, currencies and brackets around digits that may be grouped in threes, also by the blanks that do not break.
  static const std::regex form(
      fmt::format(R"(([-+(]|{0}|{1}|{2})*(\d{{1,3}}(,\d\d)*(([.,']|{1}|{3})\d{{3}})+|\d+)([.,]\d+)?([-%)]|{0}|{1})*)",
                  "\\$|\u20AC|\u00A3|\u00A5", " |\u00A0|\u202F", "\u2212", "\u2019"));
  return std::regex_match(cell.begin(), cell.end(), form);
}

std::vector<std::pair<std::string, int>> parse_ranking(std::string_view cell) {
  std::vector<std::pair<std::string, int>> places;
  int place = 0;
  for (const std::string& tied : split_at(cell, '>')) {
    ++place;
    for (const std::string& label : split_at(tied, '=')) {
      const std::string name(trimmed(label));
      if (name.empty() || std::ranges::count(places, name, &std::pair<std::string, int>::first) > 0) {
        refuse(
            "{} is not a ranking such as a>b=c: a label is empty or comes twice. Give --text COLUMN if it is plain "
            "text.",
            shown(cell));
      }
      places.emplace_back(name, place);
      if (places.size() > limits::kRankedItems) refuse("a ranking has at most {} labels.", limits::kRankedItems);
    }
  }
  return places;
}

}  // namespace manywing
