#include "imputation/view_space.h"

#include <cmath>

#include "imputation/cells.h"
#include "imputation/gaussian.h"
#include "kernels/cholesky.h"
#include "kernels/cpu/vectors.h"
#include "kernels/principal_axes.h"
#include "kernels/products.h"

namespace manywing {
namespace {

/// The arrays of "views.bow" are in "views/bow/".
std::string path_of(const Encoding& view, const std::string& array) {
  return "views/" + view.key.substr(view.key.find('.') + 1) + "/" + array;
}

/// NaN stays NaN.
float log_of_count(float count) { return count <= 0 ? 0 : std::log1p(count); }

/// Of one column's known values.
struct Summary {
  double count = 0;
  double mean = 0;
  double squares = 0;
  float lowest = kUnknown;
  float highest = kUnknown;

  void add(float value) {
    if (std::isnan(value)) return;
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
    lowest = std::fmin(lowest, value);
    highest = std::fmax(highest, value);
  }
  float deviation() const {
    const auto result = static_cast<float>(std::sqrt(squares / count));
    return std::isnormal(result) ? result : 1;
  }
};

std::vector<Summary> summaries_of(const Encoding& view, const Input& rows, bool of_logs) {
  std::vector<Summary> summaries(view.width());
  for_each_cell_block(view, rows, [&](const Matrix& cells) {
    for (size_t r = 0; r < cells.rows(); ++r) {
      for (size_t c = 0; c < cells.columns(); ++c) summaries[c].add(of_logs ? log_of_count(cells(r, c)) : cells(r, c));
    }
  });
  return summaries;
}

/// Whether most columns that vary reach much further above their mean than below it.
bool have_long_tails(std::span<const Summary> columns) {
  const auto varies = [](const Summary& column) { return column.highest > column.lowest; };
  const auto leans = [](const Summary& column) {
    return column.highest - column.mean > 3 * (column.mean - column.lowest);
  };
  return 2 * std::ranges::count_if(columns, leans) > std::ranges::count_if(columns, varies);
}

/// If not, the other views know more of the row's components than its own few cells.
bool is_mostly_known(std::span<const float> cells) {
  constexpr long kLeastShare = 4;
  return kLeastShare * std::ranges::count_if(cells, [](float cell) { return !std::isnan(cell); }) >= std::ssize(cells);
}

double total_variance(const Rows& rows, const Matrix& mean) {
  double squares = 0;
  for (size_t r = 0; r < rows.rows(); ++r) squares += precise_dot(rows.values(r), rows.values(r));
  return squares / static_cast<double>(std::max<size_t>(1, rows.rows())) - precise_dot(mean.flat(), mean.flat());
}

/// A^T A over the rows of the axes A that are not `missing`.
Matrix overlap_of_known(ConstWindow axes, std::span<const std::uint32_t> missing) {
  const Matrix lost = rows_at(axes, missing);
  Matrix overlap(axes.columns, axes.columns);
  Multiplier(Engine::kTiles).sum_outer_products(lost.window(), lost.window(), overlap.window());
  scale(overlap.flat(), -1);
  for (size_t k = 0; k < axes.columns; ++k) overlap(k, k) += 1;
  return overlap;
}

}  // namespace

void ViewSpace::fit(const Encoding& view, const Input& rows, size_t coordinates, Arrays& arrays) {
  const size_t width = view.width();
  const bool is_wide = coordinates < width;
  // Standardising would make much of the rare ones among such columns. They share the largest deviation.
  const bool has_one_scale =
      view.domain == Domain::kBinary || view.domain == Domain::kCategories || (is_wide && rows.values.is_sparse());
  constexpr float kDeviationOfCoin = 0.5F;
  const auto add = [&](const char* name) -> Matrix& { return arrays[path_of(view, name)] = Matrix(1, width); };
  const auto add_moments = [&](std::span<const Summary> columns, Matrix& mean, Matrix& scale) {
    float largest = kDeviationOfCoin;
    for (const Summary& column : columns)
      largest = std::max(largest, column.highest > column.lowest ? column.deviation() : 0);
    for (size_t c = 0; c < width; ++c) {
      mean(0, c) = static_cast<float>(columns[c].mean);
      scale(0, c) = has_one_scale ? largest : columns[c].deviation();
    }
  };
  const std::vector<Summary> summaries = summaries_of(view, rows, false);
  add_moments(summaries, add("mean"), add("scale"));
  std::ranges::transform(summaries, add("lowest").flat().begin(), &Summary::lowest);
  std::ranges::transform(summaries, add("highest").flat().begin(), &Summary::highest);
  if (view.ranges.are_counts && have_long_tails(summaries))
    add_moments(summaries_of(view, rows, true), add("log_mean"), add("log_scale"));
  if (!is_wide) return;
  constexpr int kRoundsWithGaps = 4;
  const bool has_gaps =
      std::ranges::any_of(summaries, [&](const Summary& one) { return one.count != summaries[0].count; });
  for (int round = 0; round < (has_gaps ? kRoundsWithGaps : 1); ++round) fit_axes(view, rows, coordinates, arrays);
}

/// From the rows as the earlier axes fill them in, or else as the means do.
void ViewSpace::fit_axes(const Encoding& view, const Input& rows, size_t count, Arrays& arrays) {
  const size_t width = view.width();
  const ViewSpace earlier(view, arrays);
  RowStore sample(width, rows.values.is_sparse());
  for_each_cell_block(view, rows, [&](const Matrix& cells) {
    Matrix values = earlier.standardized(cells);
    earlier.fill_along_axes(values, Matrix(cells.rows(), width));
    for (size_t r = 0; r < cells.rows(); ++r) {
      if (is_blank(cells.row(r))) continue;
      // Uncentred again, the zeros of sparse rows are zeros.
      for (size_t c = 0; c < width && sample.is_sparse(); ++c)
        values(r, c) = cells(r, c) == 0 ? 0 : values(r, c) + earlier.centre_[c] / earlier.unit_[c];
      sample.append(values.window(), r);
    }
  });
  const PrincipalAxes found(sample.window(), count);

  constexpr double kLeastNoise = 0.02;
  constexpr double kNothing = 1e-12;
  const double total = std::max(total_variance(sample.window(), found.mean), kNothing);
  const double explained = std::max(precise_dot(found.deviations, found.deviations), kNothing);
  const double noise = std::max((total - explained) / static_cast<double>(width - count),
                                kLeastNoise * total / static_cast<double>(width));
  Matrix axes(width, count);
  copy(found.axes.window(), axes.window());
  Matrix damping(1, count);
  for (size_t k = 0; k < found.deviations.size(); ++k)
    damping(0, k) = static_cast<float>(noise / std::pow(found.deviations[k], 2));
  arrays[path_of(view, "axes")] = std::move(axes);
  arrays[path_of(view, "damping")] = std::move(damping);
  Matrix& spread = arrays[path_of(view, "spread")] = Matrix(1, 1);
  spread(0, 0) = static_cast<float>(std::sqrt(explained / static_cast<double>(count)));
}

bool ViewSpace::is_fitted(const Encoding& view, size_t coordinates, const Arrays& arrays) {
  const auto has = [&](const char* name, size_t rows, size_t columns) {
    return has_shape(arrays, path_of(view, name), rows, columns);
  };
  const size_t width = view.width();
  if (!has("mean", 1, width) || !has("scale", 1, width) || !has("lowest", 1, width) || !has("highest", 1, width))
    return false;
  if (arrays.contains(path_of(view, "log_mean")) && !(has("log_mean", 1, width) && has("log_scale", 1, width)))
    return false;
  if (coordinates == width) return !arrays.contains(path_of(view, "axes"));
  return has("axes", width, coordinates) && has("damping", 1, coordinates) && has("spread", 1, 1);
}

ViewSpace::ViewSpace(const Encoding& view, const Arrays& arrays)
    : mean_(arrays.at(path_of(view, "mean")).flat()),
      scale_(arrays.at(path_of(view, "scale")).flat()),
      takes_logs_(arrays.contains(path_of(view, "log_mean"))),
      centre_(takes_logs_ ? arrays.at(path_of(view, "log_mean")).flat() : mean_),
      unit_(takes_logs_ ? arrays.at(path_of(view, "log_scale")).flat() : scale_),
      lowest_(arrays.at(path_of(view, "lowest")).flat()),
      highest_(arrays.at(path_of(view, "highest")).flat()) {
  if (!arrays.contains(path_of(view, "axes"))) return;
  axes_ = arrays.at(path_of(view, "axes")).window();
  damping_ = arrays.at(path_of(view, "damping")).flat();
  spread_ = arrays.at(path_of(view, "spread"))(0, 0);
}

Matrix ViewSpace::standardized(const Matrix& cells) const {
  constexpr float kFar = 100;
  Matrix values(cells.rows(), cells.columns());
  for (size_t r = 0; r < cells.rows(); ++r) {
    for (size_t c = 0; c < cells.columns(); ++c) {
      const float cell = takes_logs_ ? log_of_count(cells(r, c)) : cells(r, c);
      // A column that never varied in training says nothing.
      const float value = highest_[c] > lowest_[c] ? (cell - centre_[c]) / unit_[c] : 0;
      values(r, c) = std::clamp(value, -kFar, kFar);
    }
  }
  return values;
}

void ViewSpace::fill_along_axes(Matrix& values, const Matrix& guesses) const {
  const Multiplier multiplier(Engine::kTiles);
  const std::vector<GapPattern> patterns = patterns_of(values.window());
  Matrix surprises(values.rows(), values.columns());
  std::ranges::transform(values.flat(), guesses.flat(), surprises.flat().begin(),
                         [](float value, float guess) { return std::isnan(value) ? 0 : value - guess; });
  Matrix along_axes(values.rows(), axes_.columns);
  if (is_wide()) multiplier.multiply(surprises.window(), axes_, along_axes.window());
  for (const auto& [missing, rows] : patterns) {
    if (missing.empty() || !is_wide()) continue;
    Matrix system = overlap_of_known(axes_, missing);
    for (size_t k = 0; k < axes_.columns; ++k) system(k, k) = std::max(system(k, k), 0.0F) + damping_[k];
    const Cholesky factor(system.window());
    for (const std::uint32_t r : rows) {
      std::vector<double> components(along_axes.row(r).begin(), along_axes.row(r).end());
      factor.solve(components);
      std::ranges::copy(components, along_axes.row(r).begin());
    }
  }
  for (const auto& [missing, rows] : patterns) {
    for (const std::uint32_t r : rows) {
      for (const std::uint32_t c : missing)
        values(r, c) = guesses(r, c) + (is_wide() ? dot(axes_.row(c), along_axes.row(r)) : 0);
    }
  }
}

void ViewSpace::find_coordinates(const Matrix& cells, Window coordinates) const {
  Matrix values = standardized(cells);
  if (!is_wide()) return copy(values.window(), coordinates);
  fill_along_axes(values, Matrix(cells.rows(), cells.columns()));
  Multiplier(Engine::kTiles).multiply(values.window(), axes_, coordinates);
  for (size_t r = 0; r < cells.rows(); ++r)
    scale(coordinates.row(r), is_mostly_known(cells.row(r)) ? 1 / spread_ : kUnknown);
}

Matrix ViewSpace::filled(const Matrix& cells, ConstWindow coordinates) const {
  Matrix values = is_wide() ? standardized(cells) : Matrix(coordinates);
  if (is_wide()) {
    Matrix guesses(cells.rows(), cells.columns());
    Multiplier(Engine::kTiles).multiply_transposed(coordinates, axes_, guesses.window());
    for (size_t r = 0; r < cells.rows(); ++r) scale(guesses.row(r), is_mostly_known(cells.row(r)) ? 0 : spread_);
    fill_along_axes(values, guesses);
  }
  Matrix result = cells;
  for (size_t r = 0; r < cells.rows(); ++r) {
    for (size_t c = 0; c < cells.columns(); ++c) {
      if (!std::isnan(cells(r, c)) || std::isnan(lowest_[c])) continue;
      const float value = centre_[c] + unit_[c] * values(r, c);
      result(r, c) = std::clamp(takes_logs_ ? std::expm1(value) : value, lowest_[c], highest_[c]);
    }
  }
  return result;
}

}  // namespace manywing
