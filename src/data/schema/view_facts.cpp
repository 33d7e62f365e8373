#include "data/schema/view_facts.h"

#include <cmath>

#include "core/column_sums.h"
#include "core/random.h"
#include "data/schema/field_reader.h"
#include "kernels/cpu/vectors.h"
#include "kernels/principal_axes.h"

namespace manywing {
namespace {

bool has_long_tail(const ColumnSums& column) {
  constexpr double kOfAnExponential = 2;
  return !column.is_flag() && std::abs(column.skewness()) > kOfAnExponential;
}

bool have_one_scale(std::span<const ColumnSums> columns) {
  std::vector<float> widths;
  for (const ColumnSums& column : columns)
    widths.push_back(column.count() > 0 ? column.highest() - column.lowest() : 0);
  std::ranges::sort(widths);
  return widths.back() <= 4 * widths[widths.size() / 4];
}

bool have_one_total(const Matrix& rows) {
  constexpr float kTolerance = 0.02F;
  std::vector<float> totals;
  for (size_t r = 0; r < rows.rows(); ++r) totals.push_back(sum(rows.row(r)));
  std::ranges::sort(totals);
  const size_t outliers = totals.size() / 20;
  return totals[outliers] > (1 - kTolerance) * totals[totals.size() - 1 - outliers];
}

void even_out_columns(Matrix& rows) {
  Matrix columns = transposed(rows.window());
  const Matrix mean = mean_of(rows.window());
  for (size_t c = 0; c < columns.rows(); ++c) {
    affine(columns.row(c), 1, -mean(0, c), columns.row(c));
    normalize(columns.row(c));
  }
  rows = transposed(columns.window());
}

/// Whether a third of the principal components hold nine tenths of the variance. If they do not, the weak ones are
/// mostly noise, which whitening would only swell.
bool have_few_directions(Matrix rows) {
  constexpr double kShare = 0.9;
  // Few rows span few directions, whatever the columns are like.
  const size_t count = std::min({rows.columns() / 3 + 1, rows.rows() / 10, ViewFacts::kMostComponents});
  const PrincipalAxes leading(rows.window(), count);
  double variance = 0;
  for (size_t r = 0; r < rows.rows(); ++r) {
    subtract(rows.row(r), leading.mean.flat(), rows.row(r));
    variance += precise_dot(rows.row(r), rows.row(r)) / static_cast<double>(rows.rows());
  }
  return precise_dot(leading.deviations, leading.deviations) > kShare * variance;
}

/// Returns whether this value has made them the most that are counted.
bool note_level(std::vector<float>& levels, float value) {
  if (levels.size() == ViewFacts::kMostLevels || std::isnan(value)) return false;
  const auto place = std::ranges::lower_bound(levels, value);
  if (place == levels.end() || *place != value) levels.insert(place, value);
  return levels.size() == ViewFacts::kMostLevels;
}

class ViewMeter {
 public:
  ViewMeter(const Encoding& encoding, size_t rows, bool examines_columns, bool counts_levels)
      : facts_{.columns = encoding.read_width(),
               .is_one_column = encoding.columns == 1 || encoding.is_coded_text(),
               .holds_text = encoding.most_words > 0,
               .is_whole = true},
        category_columns_(encoding.classes.size()),
        sums_(examines_columns ? facts_.columns : 0),
        levels_(counts_levels && facts_.columns <= ViewFacts::kMostWithLevels ? facts_.columns : 0, {0.0F}),
        dense_row_(examines_columns && facts_.columns <= ViewFacts::kMostExamined ? facts_.columns : 0),
        sample_(0, dense_row_.size()) {
    constexpr size_t kSampleRows = 2000;
    if (dense_row_.size() >= ViewFacts::kFewestForComponents) sampled_ = draw_rows(Key(0), rows, kSampleRows);
  }

  bool is_signed() const { return facts_.is_signed; }
  void add_signs(const Rows& rows) {
    for (size_t r = 0; r < rows.rows() && !facts_.is_signed; ++r) {
      int negatives = 0;
      for (const float value : rows.values(r)) negatives |= static_cast<int>(value < 0);
      facts_.is_signed = negatives != 0;
    }
  }

  /// The rows of the file from `first` on, but for the rising `test_rows`.
  void add(const Input& block, size_t first, std::span<const std::uint32_t> test_rows) {
    std::vector<std::uint32_t> counted;
    for (std::uint32_t r = 0; r < block.values.rows(); ++r) {
      if (std::ranges::binary_search(test_rows, first + r)) continue;
      facts_.lacks_rows = facts_.lacks_rows || !block.has(r);
      if (!block.has(r)) continue;
      add_row(block.values, r, first + r);
      counted.push_back(r);
    }
    sums_.add(block.values, counted);
  }

  ViewFacts finish() {
    constexpr size_t kFewestRows = 50;
    const auto share = [](auto part, size_t all) {
      return static_cast<double>(part) / static_cast<double>(std::max<size_t>(1, all));
    };
    facts_.nonzero_share = share(nonzeros_, known_);
    const std::vector<ColumnSums> columns = sums_.columns();
    for (const std::vector<float>& values : levels_) facts_.levels.push_back(values.size());
    facts_.has_like_columns = are_alike(columns);
    if (!dense_row_.empty()) facts_.skewed_share = share(std::ranges::count_if(columns, has_long_tail), columns.size());
    if (!dense_row_.empty()) facts_.has_one_scale = have_one_scale(columns);
    if (sample_.rows() < kFewestRows || facts_.holds_weights()) return facts_;
    facts_.is_histogram = !facts_.is_signed && have_one_total(sample_);
    for (float& value : sample_.flat()) value = facts_.takes_root() ? std::sqrt(value) : value;
    if (!facts_.is_histogram) even_out_columns(sample_);
    facts_.is_redundant = have_few_directions(std::move(sample_));
    return facts_;
  }

 private:
  void add_row(const Rows& rows, size_t r, size_t file_row) {
    const CellCounts cells(rows.values(r));
    nonzeros_ += cells.nonzeros;
    facts_.is_whole = facts_.is_whole && !cells.has_fractions;
    known_ += facts_.columns - cells.missing;
    facts_.lacks_cells = facts_.lacks_cells || cells.missing > 0 || cells.nonzeros < category_columns_;
    // Once a column has its most levels, none of its values matters.
    if (open_levels_ > 0) {
      rows.for_each_nonzero(
          r, [&](size_t column, float value) { open_levels_ -= note_level(levels_[column], value) ? 1 : 0; });
    }
    if (cells.missing > 0 || !std::ranges::binary_search(sampled_, file_row)) return;
    rows.copy_row(r, dense_row_);
    sample_.append_row(dense_row_);
  }

  ViewFacts facts_;
  size_t category_columns_;  ///< each gives a row one 1, unless it is missing
  size_t known_ = 0;
  size_t nonzeros_ = 0;
  ArraySums sums_;
  std::vector<std::vector<float>> levels_;  ///< of each column, rising. 0 is always among them
  size_t open_levels_ = levels_.size();
  std::vector<float> dense_row_;        ///< empty unless the columns are examined
  std::vector<std::uint32_t> sampled_;  ///< rising
  Matrix sample_;                       ///< those of these rows that lack nothing
};

/// The values as they are, with any that the view's own transform might mend.
Encoding plain_encoding(const Split& split, const std::string& key, ViewSettings view) {
  view.transform.clear();
  view.missing = Missing::kIgnore;
  const bool has_own_form = view.domain() == Domain::kCategories || view.domain() == Domain::kBounds;
  Encoding encoding = plan_encoding(key, view, name_of(view.type), has_own_form ? view.domain() : Domain::kReal);
  plan_text_coding(view, encoding);
  survey(encoding, {split});
  return encoding;
}

}  // namespace

ViewFacts measure_view(const Split& split, const std::string& key, const ViewSettings& view,
                       std::span<const std::uint32_t> test_rows, std::span<const Split> others) {
  const Encoding encoding = plain_encoding(split, key, view);
  const FieldReader reader(split, encoding);
  const bool needs_transform = view.type == ViewType::kReal && view.transform.empty();
  ViewMeter meter(encoding, split.file_rows(), needs_transform, view.type == ViewType::kReal);
  reader.read_all(split.whole(), [&](const Stretch& own, const Input& block) {
    meter.add_signs(block.values);
    meter.add(block, own.rows.first, test_rows);
  });
  for (const Split& other : others) {
    if (!needs_transform || !other.has(view.array) || meter.is_signed()) continue;
    FieldReader(other, encoding).read_all(other.whole(), [&](const Stretch& /*own*/, const Input& block) {
      meter.add_signs(block.values);
    });
  }
  return meter.finish();
}

}  // namespace manywing
