#include "importers/dialect.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "core/text.h"
#include "importers/cells.h"

namespace manywing {
namespace {

using Kind = Table::Kind;

/// Also numbers that we refuse, such as "1,234.5" or "12%": taken for categories, they would be misread in silence.
bool looks_numeric(const std::string& cell) {
  if (parse_number(cell) || parse_number(cell, true)) return !is_missing(cell);
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto belongs = [&](char letter) {
    return is_digit(letter) || std::string_view(".,'%$() ").find(letter) != std::string_view::npos ||
           (letter & 0x80) != 0;
  };
  const size_t start = cell.starts_with('-') ? 1 : 0;
  const auto letters = std::ranges::count_if(cell, [](char letter) { return (letter & 0xc0) == 0xc0; });
  return letters <= 2 && std::ranges::any_of(cell, is_digit) &&
         std::all_of(cell.begin() + static_cast<long>(start), cell.end(), belongs);
}

/// Not ">50K", nor "x>=3", nor markup.
bool looks_like_ranking(const std::string& cell) {
  const auto has = [&](const char* mark) { return cell.find(mark) != std::string::npos; };
  return has(">") && !has("<") && !has(">=") && !cell.starts_with('>') && !cell.ends_with('>');
}

bool is_usual_name(const std::string& cell) { return is_id_name(cell) || is_label_name(cell); }

class Detector {
 public:
  Detector(const std::string& path, const ReadOptions& options) : path_(path), options_(options) {
    dialect_.delimiter =
        options.delimiter.empty() ? choose_delimiter(path, options.wanted) : given_delimiter(options.delimiter);
    rows_ = read_sample(path, dialect_.delimiter, 50'000);
    if (rows_.empty()) refuse("{} has no rows.", path);
    // The last columns may be missing in most rows.
    const Records padded = read_sample(path, dialect_.delimiter, 200, true);
    const size_t written = usual_width(padded);
    width_ = usual_width(rows_);
    for (const Record& row : rows_) width_ = row.size() <= written ? std::max(width_, row.size()) : width_;
    for (const Record& row : padded) written_.push_back(row.size());
  }

  Dialect run() {
    find_kinds(rows_.size() > 1 ? 1 : 0);
    skip_titles();
    if (comment_.size() == width_ && options_.header != "no" && !has_words(rows_[0]) && has_words(comment_)) {
      dialect_.header = comment_;  // As NumPy's savetxt writes it.
    } else if (options_.header.empty() ? has_header() : options_.header == "yes") {
      take_header();
    }
    if (rows_.empty()) refuse("{} has a header but no rows.", path_);
    find_kinds(0);
    dialect_.has_decimal_comma = options_.decimal.empty() ? has_decimal_comma() : options_.decimal == ",";
    dialect_.sample = std::move(rows_);
    return std::move(dialect_);
  }

 private:
  void find_kinds(size_t first_row) {
    dialect_.kinds.clear();
    for (size_t c = 0; c < width_; ++c) {
      size_t cells = 0;
      size_t numbers = 0;
      size_t rankings = 0;
      for (const Record& row : std::span(rows_).subspan(first_row)) {
        if (c >= row.size() || is_missing(row[c]) || 2 * row.size() < width_) continue;
        ++cells;
        numbers += looks_numeric(row[c]) ? 1 : 0;
        rankings += looks_like_ranking(row[c]) ? 1 : 0;
      }
      dialect_.kinds.push_back(2 * rankings > cells   ? Kind::kRanking
                               : 2 * numbers >= cells ? Kind::kNumber
                                                      : Kind::kText);
    }
  }

  /// Whether it has words where the rows have numbers or rankings.
  bool has_words(const Record& row) const {
    for (size_t c = 0; c < std::min(row.size(), width_); ++c) {
      if (is_missing(row[c])) continue;
      if (dialect_.kinds[c] == Kind::kNumber && !looks_numeric(row[c])) return true;
      if (dialect_.kinds[c] == Kind::kRanking && row[c].find('>') == std::string::npos) return true;
    }
    return false;
  }

  void drop_first_row() {
    rows_.erase(rows_.begin());
    ++dialect_.records_above;
  }

  void skip_titles() {
    while (rows_.size() > 1) {
      const Record& row = rows_[0];
      if (row.size() == width_ && !row[0].starts_with('#') && has_known_headings(row)) return;
      const bool is_short =
          row.size() < width_ && !looks_numeric(row[0]) && (row.size() == 1 || row.size() + 1 < width_);
      const bool is_above_header = has_words(row) && has_words(rows_[1]) && row.size() < std::max<size_t>(2, width_);
      const bool is_comment = row[0].starts_with('#') &&
                              (row[0].starts_with("# ") || row.size() != width_ || dialect_.delimiter == kBlanks);
      // A row of data can be short too, if its last values are missing.
      const bool is_like_the_rest =
          !has_words(rows_[1]) && std::ranges::count(rows_, row[0], [](const Record& other) { return other[0]; }) > 1;
      if (!is_comment && is_like_the_rest) return;
      if (!is_comment && !is_above_header && !(is_short && (has_words(row) || has_words(rows_[1]) || row.size() == 1)))
        return;
      if (!is_comment && !is_above_header && width_ == 2 && dialect_.delimiter == ',' && options_.delimiter.empty()) {
        refuse(
            "{} could be two columns under the title {}, or one column with decimal commas. Give --delimiter comma, or "
            "--delimiter semicolon.",
            path_, shown(row[0]));
      }
      comment_ = is_comment ? row : Record();
      if (is_comment) comment_[0] = trimmed(std::string_view(row[0]).substr(1));
      if (is_comment && comment_[0].empty()) comment_.erase(comment_.begin());
      if (!is_comment)
        options_.note(fmt::format("{}: passing over the line that starts with {}", path_, shown(row[0])));
      drop_first_row();
    }
  }

  /// Whether the first row's numbers are 0, 1, 2..., perhaps starting again, or 1, 2, 3...
  bool first_row_counts() const {
    double last = -1;
    size_t numbers = 0;
    size_t steps = 0;
    for (const std::string& cell : rows_[0]) {
      if (!looks_numeric(cell)) continue;
      const double value = parse_number(cell).value_or(-1);
      const bool follows = numbers > 0 && value == last + 1;
      if (!follows && value != 0 && !(numbers == 0 && value == 1)) return false;
      steps += follows ? 1 : 0;
      last = value;
      ++numbers;
    }
    // pandas leaves the corner above its index empty.
    if (rows_[0][0].empty() && rows_[0].size() > 1 && rows_[0][1] == "0") return true;
    return steps >= 2 && 3 * steps >= 2 * numbers - 1;
  }

  /// Whether other rows are like a first row that counts: whole numbers, and few or in the same range.
  bool could_be_data() const {
    double highest = 0;
    for (const Record& row : std::span(rows_).subspan(1)) {
      for (const std::string& cell : row) {
        const double value = parse_number(cell).value_or(parse_number(cell, true).value_or(0));
        if (value != std::floor(value)) return false;
        highest = std::max(highest, value);
      }
    }
    return (width_ < 8 && highest >= 2) || std::abs(highest - static_cast<double>(width_)) <= 1;
  }

  /// Whether a row's numbers are whole and rise in equal steps, as years or wavelengths do.
  static bool is_progression(const Record& row, size_t fewest) {
    std::vector<double> values;
    for (const std::string& cell : row) {
      if (const auto value = parse_number(cell)) values.push_back(*value);
    }
    for (size_t i = 1; i < values.size(); ++i) {
      if (values[i] != std::floor(values[i]) || values[i] <= values[i - 1] ||
          values[i] - values[i - 1] != values[1] - values[0])
        return false;
    }
    return values.size() >= fewest;
  }

  [[noreturn]] void refuse_first_row() const {
    refuse("{}: the first row, {}, could be data or a header. Give --header yes or --header no.", path_,
           shown(join(rows_[0], " ")));
  }

  /// Whether it names a column that a model wants: by a word, or all of them by numbers.
  bool has_known_headings(const Record& row) const {
    return std::ranges::any_of(options_.wanted, [&](const ArrayForm& form) {
      if (!form.has_telling_headings()) return false;
      const auto lacking = match_columns(form.headings, row).lacking;
      const auto words = [](const Record& names) { return std::ranges::count_if(names, std::not_fn(looks_numeric)); };
      return words(lacking) < words(form.headings) || (lacking.empty() && form.headings.size() > 2);
    });
  }

  /// As pandas writes a frame of texts: an empty corner above its index, and names that no row repeats.
  bool heads_indexed_texts() const {
    const Record& first = rows_[0];
    if (!first[0].empty() || dialect_.kinds[0] != Kind::kNumber || std::ranges::any_of(first, looks_numeric))
      return false;
    const auto lies_under_it = [&](const Record& row) {
      for (size_t c = 0; c < std::min(row.size(), first.size()); ++c) {
        if (row[c] == first[c]) return false;
      }
      return true;
    };
    return std::ranges::all_of(std::span(rows_).subspan(1), lies_under_it);
  }

  bool has_header() {
    const Record& first = rows_[0];
    const auto others = std::span(rows_).subspan(1);
    if (has_known_headings(first) || heads_indexed_texts()) return true;
    const auto is_fraction = [](const std::string& cell) {
      const double value = parse_number(cell).value_or(0);
      return std::isfinite(value) && value != std::floor(value);
    };
    // One odd cell among measurements is a fault in the data, and is refused as that.
    const auto fractions = std::ranges::count_if(first, is_fraction);
    const bool is_measured = fractions > 0 && 2 * fractions >= std::ranges::count(dialect_.kinds, Kind::kNumber);
    if (has_words(first)) return !is_measured || is_usual_name(first[0]);
    if (first_row_counts()) {
      if (!first[0].empty() && could_be_data()) refuse_first_row();
      return true;
    }
    const bool is_short_count = first == Record{"0", "1"} && std::ranges::all_of(others, [&](const Record& row) {
                                  return std::ranges::any_of(row, is_fraction);
                                });
    const bool stands_out = is_progression(first, 3) &&
                            std::ranges::none_of(others, [](const Record& row) { return is_progression(row, 3); });
    if (!others.empty() && (is_short_count || stands_out)) refuse_first_row();
    return std::ranges::count(dialect_.kinds, Kind::kText) == std::ssize(dialect_.kinds) && texts_have_header();
  }

  /// Among nothing but text, names are what does not come again.
  bool texts_have_header() const {
    const Record& first = rows_[0];
    std::set<std::string> distinct;
    for (const Record& row : std::span(rows_).subspan(1)) {
      for (size_t c = 0; c < std::min(row.size(), first.size()); ++c) {
        if (row[c] == first[c]) return false;
      }
      distinct.insert(row.back());
    }
    if (std::ranges::any_of(first, is_usual_name) || 10 * distinct.size() <= rows_.size()) return true;
    if (first[0].find_first_of("0123456789") != std::string::npos) return false;  // Such as img1.jpg.
    refuse_first_row();
  }

  void take_header() {
    dialect_.header_counts = first_row_counts();
    dialect_.header = rows_[0];
    // R leaves out the name of its column of row names.
    if (dialect_.records_above < written_.size() && written_[dialect_.records_above] + 1 == width_)
      dialect_.header.insert(dialect_.header.begin(), "");
    width_ = std::max(width_, dialect_.header.size());
    dialect_.header.resize(width_);
    drop_first_row();
  }

  bool has_decimal_comma() const {
    size_t commas = 0;
    size_t points = 0;
    std::string doubtful;  // A number whose mark could divide thousands, while no other's is surely decimal.
    bool is_sure = false;
    for (const Record& row : rows_) {
      for (size_t c = 0; c < std::min(row.size(), width_); ++c) {
        const size_t mark = row[c].find_first_of(".,");
        if (dialect_.kinds[c] != Kind::kNumber || mark == std::string::npos) continue;
        ++(row[c][mark] == ',' ? commas : points);
        const size_t sign = row[c].starts_with('-') ? 1 : 0;
        is_sure = is_sure || row[c].size() != mark + 4 || mark == sign || mark > sign + 3 || row[c][sign] == '0';
        doubtful = row[c];
      }
    }
    const bool comma = commas > points;
    if (!is_sure && !doubtful.empty() && comma != (dialect_.delimiter == ';')) {
      refuse(
          "{}: the mark in {} could be decimal, or divide thousands. If it is decimal, give --decimal '{}'; if not, "
          "remove it.",
          path_, shown(doubtful), comma ? ',' : '.');
    }
    return comma;
  }

  const std::string& path_;
  const ReadOptions& options_;
  Dialect dialect_;
  Records rows_;
  size_t width_ = 0;
  std::vector<size_t> written_;  ///< cells of the first records, with the empty ones at their end
  Record comment_;               ///< the last one above the rows
};

}  // namespace

Dialect detect_dialect(const std::string& path, const ReadOptions& options) { return Detector(path, options).run(); }

}  // namespace manywing
