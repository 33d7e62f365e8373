// Whether the first row of a text table names its columns.
#include <cmath>
#include <map>
#include <set>

#include "core/cells.h"
#include "core/text.h"
#include "tables/dialect.h"
#include "tables/survey.h"

namespace manywing {
namespace {

std::optional<double> number_in(const std::string& cell) {
  const auto value = parse_number(cell);
  return value ? value : parse_number(cell, ',');
}

bool is_fraction(const std::string& cell) { return std::fmod(number_in(cell).value_or(0), 1) != 0; }

bool is_word(const std::string& cell) {
  const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0 || letter >= 0x80; };
  return std::ranges::any_of(cell, is_letter) && !looks_numeric(cell) && !is_missing_number(cell);
}

/// What a text looks like at a glance.
struct Look {
  Look(const std::string& cell, size_t occurrences)
      : is_empty(cell.empty()),
        has_letter(is_word(cell)),
        has_digit(cell.find_first_of("0123456789") != std::string::npos),
        has_blank(cell.find(' ') != std::string::npos),
        has_capital(!cell.empty() && std::isupper(static_cast<unsigned char>(cell[0])) != 0),
        is_single(occurrences == 1) {}
  bool operator==(const Look&) const = default;

  bool is_empty, has_letter, has_digit, has_blank, has_capital, is_single;
};

/// How the cells of the first row stand to their columns.
class Evidence {
 public:
  explicit Evidence(std::span<const Words> rows) : first_(rows[0]), below_(rows.subspan(1)) {
    for (size_t c = 0; c < first_.size(); ++c) {
      size_t cells = 0;
      size_t worded = 0;
      for (const Words& row : below_) {
        cells += is_missing_number(row[c]) ? 0 : 1;
        worded += is_word(row[c]) ? 1 : 0;
      }
      if (is_word(first_[c]) && cells > 0 && 2 * worded < cells && !recurs(c)) {
        ++words;
      } else if (looks_numeric(first_[c]) && 2 * worded <= cells) {
        add_number(c);
      } else if (!is_missing_number(first_[c]) || c == 0) {
        add_text(c);
      } else {
        has_missing = true;
      }
    }
  }

  size_t words = 0;  ///< above columns that have none, such as numbers and dates
  size_t numbers = 0;
  size_t odd_numbers = 0;  ///< that are unlike all in their columns
  size_t texts = 0;
  size_t odd_texts = 0;
  bool has_missing = false;
  bool has_recurring_text = false;
  bool has_possible_name = false;  ///< a text that is not numbered as those below it are
  bool has_usual_name = false;

 private:
  /// With fewer, any cell could be unlike the others.
  static constexpr size_t kFewestRows = 5;

  bool recurs(size_t c) const {
    return std::ranges::any_of(below_, [&](const Words& row) { return row[c] == first_[c]; });
  }

  void add_number(size_t c) {
    ++numbers;
    std::vector<double> values;
    size_t fractions = 0;
    for (const Words& row : below_) {
      if (const auto value = number_in(row[c])) values.push_back(*value);
      fractions += is_fraction(row[c]) ? 1 : 0;
    }
    if (values.size() < kFewestRows) return;
    const auto [lowest, highest] = std::ranges::minmax(values);
    const double own = number_in(first_[c]).value_or(lowest);
    const bool is_far = own > highest + (highest - lowest) || own < lowest - (highest - lowest);
    const bool is_bare = first_[c].find_first_of(".,") == std::string::npos;
    odd_numbers += is_far || (is_bare && 4 * fractions > 3 * values.size()) ? 1 : 0;
  }

  void add_text(size_t c) {
    const std::string& own = first_[c];
    std::map<std::string_view, size_t> counts{{own, 1}};
    for (const Words& row : below_) ++counts[row[c]];
    ++texts;
    if (counts[own] > 1) {
      (own.empty() ? has_missing : has_recurring_text) = true;
      return;
    }
    const Look look(own, 1);
    const auto alike =
        std::ranges::count_if(below_, [&](const Words& row) { return Look(row[c], counts[row[c]]) == look; });
    odd_texts += below_.size() >= kFewestRows && 100 * alike <= std::ssize(below_) ? 1 : 0;
    has_possible_name = has_possible_name || !look.has_digit || (alike == 0 && !below_.empty());
    has_usual_name = has_usual_name || is_id_name(own) || (is_label_name(own) && own.size() > 1);
  }

  const Words& first_;
  std::span<const Words> below_;
};

std::vector<double> numbers_in(const Words& row) {
  std::vector<double> values;
  for (const std::string& cell : row) {
    if (const auto value = number_in(cell)) values.push_back(*value);
  }
  return values;
}

/// As years or wavelengths do.
bool rises_in_steps(const Words& row) {
  const std::vector<double> values = numbers_in(row);
  for (size_t i = 1; i < values.size(); ++i) {
    if (values[i] <= values[i - 1] || values[i] - values[i - 1] != values[1] - values[0]) return false;
  }
  return values.size() >= 3 && std::ranges::none_of(row, is_fraction);
}

/// Whether the rows are like a first row that counts: whole numbers, and few or in the same range.
bool could_count_by_chance(std::span<const Words> rows) {
  double highest = 0;
  for (const Words& row : rows.subspan(1)) {
    if (std::ranges::any_of(row, is_fraction)) return false;
    for (const double value : numbers_in(row)) highest = std::max(highest, value);
  }
  const auto width = static_cast<double>(rows[0].size());
  return (width < 8 && highest >= 2) || std::abs(highest - width) <= 1;
}

/// Whether it names a known column by a word, or all of an array's by numbers.
bool has_known_names(const Words& row, const std::vector<ArrayForm>& known) {
  std::set<std::string> cells;
  for (const std::string& cell : row) cells.insert(folded(cell));
  const auto is_there = [&](const std::string& heading) { return cells.contains(folded(heading)); };
  const auto is_word_there = [&](const std::string& heading) { return is_there(heading) && is_word(heading); };
  return std::ranges::any_of(known, [&](const ArrayForm& form) {
    return std::ranges::any_of(form.headings, is_word_there) ||
           (form.headings.size() > 1 && std::ranges::all_of(form.headings, is_there));
  });
}

}  // namespace

bool counts_columns(const Words& row) {
  const std::vector<double> values = numbers_in(row);
  // pandas leaves the corner above its index empty.
  if (row.size() > 1 && row[0].empty() && row[1] == "0" && values.size() + 1 == row.size() && values.size() < 3)
    return values.size() == 1 || values[1] == 1;
  size_t steps = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool follows = i > 0 && values[i] == values[i - 1] + 1;
    if (!follows && values[i] != 0 && !(i == 0 && values[i] == 1)) return false;
    steps += follows ? 1 : 0;
  }
  return steps >= 2 && 3 * steps >= 2 * values.size() - 1;
}

FirstRow judge_first_row(std::span<const Words> rows, const std::vector<ArrayForm>& known) {
  const Words& first = rows[0];
  const Evidence seen(rows);
  if (has_known_names(first, known) || seen.has_usual_name || is_id_name(first[0])) return FirstRow::kHeader;
  if (counts_columns(first) && !seen.has_recurring_text) {
    const bool is_sure = seen.words + seen.odd_texts > 0 || first[0].empty() || !could_count_by_chance(rows);
    return is_sure ? FirstRow::kHeader : FirstRow::kUnclear;
  }
  // One word among ordinary numbers may as well be a fault in the data.
  if (seen.words > 0) return seen.words > seen.numbers - seen.odd_numbers ? FirstRow::kHeader : FirstRow::kUnclear;

  const std::vector<double> numbers = numbers_in(first);
  const bool repeats_number = std::set(numbers.begin(), numbers.end()).size() < numbers.size();
  if (seen.has_recurring_text || repeats_number || (seen.has_missing && !numbers.empty())) return FirstRow::kData;
  const bool is_odd = 2 * (seen.odd_texts + seen.odd_numbers) >= seen.texts + seen.numbers;
  const auto others = rows.subspan(1);
  const bool has_steps = !others.empty() && rises_in_steps(first) && std::ranges::none_of(others, rises_in_steps);
  if (is_odd && (seen.odd_texts > 0 || (has_steps && seen.has_possible_name))) return FirstRow::kHeader;

  const auto has_fraction = [](const Words& row) { return std::ranges::any_of(row, is_fraction); };
  const bool may_be_names = seen.has_possible_name && !has_fraction(first) && (!others.empty() || numbers.empty());
  const bool is_short_count = first == Words{"0", "1"} && !others.empty() && std::ranges::all_of(others, has_fraction);
  const bool stands_out = 2 * seen.odd_numbers > seen.numbers;
  return has_steps || may_be_names || is_short_count || stands_out ? FirstRow::kUnclear : FirstRow::kData;
}

}  // namespace manywing
