#include "advice/preparation.h"

#include <cmath>

#include "advice/samples.h"
#include "core/limits.h"
#include "kernels/principal_axes.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;

constexpr size_t kFewestColumns = 20;
constexpr size_t kMostComponents = 128;

/// Whether nearly all rows have the same total.
bool holds_shares(const Matrix& rows) {
  constexpr float kTolerance = 0.02F;
  std::vector<float> totals;
  for (size_t r = 0; r < rows.rows(); ++r) totals.push_back(sum(rows.row(r)));
  std::ranges::sort(totals);
  const size_t outliers = totals.size() / 20;
  return totals[outliers] > (1 - kTolerance) * totals[totals.size() - 1 - outliers];
}

/// Whether a third of the principal components hold nine tenths of the variance. If they do not, the weak ones are
/// mostly noise, which whitening would only swell.
bool is_redundant(Matrix rows) {
  constexpr double kShare = 0.9;
  // Few rows span few directions, whatever the columns are like.
  const PrincipalAxes leading(rows.window(), std::min({rows.columns() / 3 + 1, rows.rows() / 10, kMostComponents}));
  double variance = 0;
  for (size_t r = 0; r < rows.rows(); ++r) {
    subtract(rows.row(r), leading.mean.flat(), rows.row(r));
    variance += precise_dot(rows.row(r), rows.row(r)) / static_cast<double>(rows.rows());
  }
  return precise_dot(leading.deviations, leading.deviations) > kShare * variance;
}

/// Without labels to say which matter, it takes more rows to tell more components from noise.
size_t components(size_t columns, Learning learning, size_t rows) {
  const auto supported = std::clamp<size_t>(static_cast<size_t>(std::sqrt(rows) / 2), 32, kMostComponents);
  return std::min(
      {columns, learning == Learning::kFromLabels ? kMostComponents : supported, limits::kParameters / columns});
}

bool is_wide_and_sparse(const ArrayProfile& array) {
  return array.columns > kMostProfiledColumns && array.nonzero_share < 0.1;
}

bool has_long_tailed_counts(const ArrayProfile& array) {
  return array.is_whole && array.lowest >= 0 && array.skewed_share > 0.4;
}

Preparation column_by_column(const Part& view) {
  const ArrayProfile& array = view.array;
  if (view.type != "real") return {view.type};
  // Standardising would fill in the zeros.
  if (is_wide_and_sparse(array)) return {"real", {"unit"}, "It stays sparse."};
  if (array.skewed_share == 0) return {"real"};
  if (has_long_tailed_counts(array)) return {"real", {"log1p", "standardize"}, "The values have long tails."};
  return {"real", {"unskew", "standardize"}, "Some columns have long tails."};
}

/// Counts, tags, text and the like.
Preparation by_components(const Part& view, bool is_single_cell, size_t count) {
  const ArrayProfile& array = view.array;
  Words steps;
  if (array.kind != Kind::kBinary && (array.is_text || array.lowest >= 0)) steps.emplace_back("sqrt");
  // A rare word says much, but a rarely seen gene is mostly noise.
  if (!is_single_cell && (array.is_text || array.nonzero_share < 0.1)) steps.emplace_back("idf");
  steps.insert(steps.end(), {"unit", fmt::format("pca:{}", count), "unit"});
  return {"real", steps, "The main components, whatever a row's total."};
}

Preparation measurements(const Part& view, Matrix sample, size_t count) {
  constexpr size_t kFewestRows = 50;
  Preparation plain = column_by_column(view);
  if (sample.rows() < kFewestRows) return plain;
  const bool is_histogram = view.array.lowest >= 0 && holds_shares(sample);
  // Other values may be negative in later rows, which the root would refuse.
  const bool takes_root = is_histogram || (view.array.lowest >= 0 && view.array.is_whole);
  for (float& value : sample.flat()) value = takes_root ? std::sqrt(value) : value;
  if (!is_histogram) standardize(sample);
  if (!is_redundant(std::move(sample)))
    return is_histogram ? Preparation{"real", {"sqrt", "standardize"}, "Each row is a histogram."} : plain;
  Words steps = plain.transform.empty() ? Words{"standardize"} : plain.transform;
  if (takes_root) steps = is_histogram ? Words{"sqrt"} : Words{"sqrt", "standardize"};
  steps.push_back(fmt::format("whiten:{}", count));
  return {"real", steps, "The columns largely repeat each other."};
}

}  // namespace

Preparation prepare(const Part& view, Learning learning, const Dataset& data, const FileProfile& file) {
  const ArrayProfile& array = view.array;
  const size_t columns = array.kind == Kind::kFreeText ? kMostComponents : array.columns - view.excluded.size();
  if (learning == Learning::kAsInPaper || view.type == "categorical" || view.type == "ordinal")
    return column_by_column(view);
  const size_t count = components(columns, learning, training_rows(file));
  if (learning == Learning::kWithoutLabels && view.type == "real" && columns > 1 && columns < kFewestColumns &&
      has_long_tailed_counts(array))
    return {"real",
            {"log1p", fmt::format("whiten:{}", count)},
            "Counts with long tails, which tend to rise and fall together."};
  if (columns < kFewestColumns) return column_by_column(view);
  if (view.type == "real" && array.columns <= kMostProfiledColumns)
    return measurements(view, complete_rows(view, data, file), count);
  if (learning == Learning::kFromLabels) return column_by_column(view);
  return by_components(view, data.source().is_single_cell(), count);
}

}  // namespace manywing
