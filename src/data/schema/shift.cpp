#include "data/schema/shift.h"

#include <cmath>

#include "core/text.h"

namespace manywing {
namespace {

/// So many rows or values are a crowd, whose majority cannot be a chance outlier. Fewer must lie much further out.
constexpr size_t kCrowd = 10;

/// By how many widths of the usual range a crowd may leave it. Counts grow with the depth at which they are read.
double drift_of(const Encoding& view) { return view.ranges.saw_counts(view.columns) ? 30 : 2; }

std::string span_in_words(double low, double high) {
  constexpr int kMostDigits = 15;
  // Enough digits to tell the two ends apart.
  int digits = 4;
  const double magnitude = std::max(std::abs(low), std::abs(high));
  while (digits < kMostDigits && high > low && (high - low) * std::pow(10, digits - 2) < magnitude) ++digits;
  if (magnitude >= 1e4 && magnitude < 1e15) digits = std::max(digits, static_cast<int>(std::log10(magnitude)) + 1);
  return fmt::format("from {:.{}g} to {:.{}g}", low, digits, high, digits);
}

/// Judges the new values of one column of a table.
class ColumnJudge {
 public:
  ColumnJudge(const Encoding& view, size_t column)
      : ranges_(view.ranges),
        column_(column),
        offset_(view.offset(column)),
        lowest_(ranges_.lowest[column]),
        highest_(ranges_.highest[column]) {}

  bool can_judge() const { return ranges_.typical[column_] > 0 && highest_ > lowest_; }

  /// It uses up the values.
  bool is_shifted(std::vector<float>& known, double drift) const {
    if (are_mostly_outside(known, lowest_, highest_, Ranges::kLongReach)) return true;
    std::erase(known, 0.0F);  // Zeros are the same in all units.
    if (known.size() < kCrowd) return false;
    const double low = lowest_ <= 0 ? std::min(ranges_.usual_low[column_], 0.0F) : ranges_.usual_low[column_];
    const double high = highest_ >= 0 ? std::max(ranges_.usual_high[column_], 0.0F) : ranges_.usual_high[column_];
    return are_mostly_outside(known, low, high, drift) || have_shrunk(known);
  }

 private:
  /// Years and times move on by many widths of their range, but by a small share of their magnitude.
  bool are_mostly_outside(std::span<const float> values, double low, double high, double widths) const {
    const auto margin = [&](double end) { return std::max(widths * (high - low), std::abs(end + offset_) / 2); };
    const double lower = std::min(low - margin(low), lowest_);
    const double upper = std::max(high + margin(high), highest_);
    const auto is_outside = [&](float value) { return value < lower || value > upper; };
    return 2 * std::ranges::count_if(values, is_outside) > std::ssize(values);
  }

  /// A larger unit crowds the values around 0, which may well be within the range.
  bool have_shrunk(std::vector<float>& values) const {
    constexpr float kFactor = 30;
    if (offset_ != 0) return false;
    for (float& value : values) value = std::abs(value);
    if (quantile_of(values, 0.5) >= ranges_.small[column_]) return false;
    if (quantile_of(values, 0.9) * kFactor >= ranges_.typical[column_]) return false;
    // One small value in many rows is a single chance.
    return std::set(values.begin(), values.end()).size() >= kCrowd;
  }

  const Ranges& ranges_;
  size_t column_;
  double offset_;
  double lowest_;
  double highest_;
};

/// The lowest and the highest known value.
std::pair<float, float> ends_in(ConstWindow cells) {
  float low = std::nanf("");
  float high = low;
  for (size_t r = 0; r < cells.rows; ++r) {
    for (const float value : cells.row(r)) {
      low = std::fmin(low, value);
      high = std::fmax(high, value);
    }
  }
  return {low, high};
}

std::optional<Shift> find_shifted_column(const Encoding& view, const Rows& sample) {
  if (view.ranges.typical.empty()) return std::nullopt;
  Matrix cells(sample.rows(), sample.columns());
  sample.copy_to(cells.window());
  const double drift = drift_of(view);
  std::vector<size_t> shifted;
  std::vector<float> known;
  for (size_t c = 0; c < cells.columns(); ++c) {
    const ColumnJudge judge(view, c);
    if (!judge.can_judge()) continue;
    known.clear();
    for (size_t r = 0; r < cells.rows(); ++r) {
      if (!std::isnan(cells(r, c))) known.push_back(cells(r, c));
    }
    if (judge.is_shifted(known, drift)) shifted.push_back(c);
  }
  if (shifted.empty()) return std::nullopt;
  const size_t c = shifted.front();
  const double offset = view.offset(c);
  const auto [low, high] = ends_in(cells.window().slice_columns(c, 1));
  return Shift{fmt::format("The column {} of {} has values {}, but training saw values {}.{}", view.shown_column(c),
                           printable(view.key), span_in_words(low + offset, high + offset),
                           span_in_words(view.ranges.lowest[c] + offset, view.ranges.highest[c] + offset),
                           shifted.size() == 1 ? "" : fmt::format(" It is one of {} such columns.", shifted.size()))};
}

/// Judges whole rows, for a change of all columns at once: counts for their logarithms or shares, or another scale.
class RowJudge {
 public:
  explicit RowJudge(const Encoding& view)
      : ranges_(view.ranges),
        drift_(drift_of(view)),
        lowest_(std::ranges::min(ranges_.lowest)),
        highest_(std::ranges::max(ranges_.highest)) {}

  bool is_unlike(const RowShape& row, bool is_in_crowd) const {
    if (2 * row.wild_cells > row.values) return true;
    const bool is_other_kind =
        ranges_.saw_whole_numbers() ? row.fraction > 0.5 : ranges_.saw_fractions() && row.fraction == 0;
    const double slack = is_in_crowd ? 1.6 : 4;
    if (is_other_kind && (leaves(row, row.peak, ranges_.peaks, slack) || leaves(row, row.total, ranges_.totals, slack)))
      return true;
    if (!is_in_crowd) return false;
    if (is_other_kind && has_other_contrast(row)) return true;
    const bool has_grown = row.peak > std::max({(1 + drift_) * ranges_.peaks[1], highest_, -lowest_});
    // Short texts and shallow cells have small counts.
    const bool has_shrunk = !ranges_.saw_whole_numbers() && !row.lacks_cells && 10 * row.peak < ranges_.peaks[0];
    const bool is_centred = lowest_ >= 0 && 4 * row.negative > row.total;
    return has_grown || has_shrunk || is_centred;
  }

  std::string training_in_words() const {
    return fmt::format("{} {}, and sums of magnitudes {}", ranges_.saw_whole_numbers() ? "whole numbers" : "values",
                       span_in_words(lowest_, highest_), span_in_words(ranges_.totals[0], ranges_.totals[1]));
  }

 private:
  /// Logarithms are flatter than their counts.
  bool has_other_contrast(const RowShape& row) const {
    constexpr float kSlack = 1.1F;
    if (!ranges_.saw_whole_numbers()) return row.contrast() > kSlack * ranges_.contrasts[1];
    return kSlack * row.contrast() < ranges_.contrasts[0] && !row.lacks_cells;
  }
  static bool leaves(const RowShape& row, double size, std::span<const float> usual, double slack) {
    return size > usual[1] * slack || (size * slack < usual[0] && !row.lacks_cells);
  }

  const Ranges& ranges_;
  double drift_;
  double lowest_;
  double highest_;
};

std::string rows_in_words(const Rows& sample, std::span<const size_t> rows) {
  Matrix cells(1, sample.columns());
  std::vector<float> ends;
  std::vector<float> totals;
  bool are_whole = true;
  for (const size_t r : rows) {
    sample.copy_row(r, cells.flat());
    const auto [low, high] = ends_in(cells.window());
    ends.insert(ends.end(), {low, high});
    float& total = totals.emplace_back();
    sample.for_each_nonzero(r, [&](size_t /*column*/, float value) {
      if (std::isnan(value)) return;
      total += std::abs(value);
      are_whole = are_whole && value == std::floor(value);
    });
  }
  return fmt::format("{} {}, and sums of magnitudes {}", are_whole ? "whole numbers" : "values",
                     span_in_words(std::ranges::min(ends), std::ranges::max(ends)),
                     span_in_words(std::ranges::min(totals), std::ranges::max(totals)));
}

std::optional<Shift> find_shifted_rows(const Encoding& view, const Rows& sample) {
  // Beside an offset, a value has no magnitude.
  if (view.ranges.peaks.empty() || !view.offsets.empty()) return std::nullopt;
  const WildCells wild(view, Ranges::kLongReach);
  const RowJudge judge(view);
  size_t judged = 0;
  std::vector<size_t> unlike_in_crowd;
  std::vector<size_t> unlike_alone;
  for (size_t r = 0; r < sample.rows(); ++r) {
    const RowShape row(sample, r, wild);
    if (!row.is_telling()) continue;
    ++judged;
    if (judge.is_unlike(row, true)) unlike_in_crowd.push_back(r);
    if (judge.is_unlike(row, false)) unlike_alone.push_back(r);
  }
  const bool has_crowd_moved = judged >= kCrowd && 2 * unlike_in_crowd.size() > judged;
  if (!has_crowd_moved && unlike_alone.empty()) return std::nullopt;
  const std::vector<size_t>& unlike = has_crowd_moved ? unlike_in_crowd : unlike_alone;
  return Shift{fmt::format("In {}, {} of the {} examined {} {}. Training saw {}.", printable(view.key), unlike.size(),
                           counted(sample.rows(), "row"), unlike.size() == 1 ? "has" : "have",
                           rows_in_words(sample, unlike), judge.training_in_words()),
               has_crowd_moved || 2 * unlike.size() > sample.rows()};
}

}  // namespace

std::optional<Shift> find_shift(const Encoding& view, const Rows& sample) {
  const std::optional<Shift> of_column = find_shifted_column(view, sample);
  return of_column ? of_column : find_shifted_rows(view, sample);
}

}  // namespace manywing
