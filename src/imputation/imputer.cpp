#include "imputation/imputer.h"

#include <numeric>

#include "core/limits.h"
#include "imputation/cells.h"
#include "imputation/committee.h"

namespace manywing {
namespace {

/// With none withheld.
std::vector<Encoding> all_plain_views(const Schema& schema) {
  std::vector<Encoding> views = plain_views(schema);
  for (Encoding& view : views) view.is_withheld = false;
  return views;
}

Split training_rows_in_file(const Settings& settings, const Schema& schema) {
  if (const std::optional<Split> rows = own_training_rows(settings, schema)) return *rows;
  refuse("The model has no imputer, and {}. Train with the setting impute.rows = {}, and it gets one.",
         settings.data.file.empty() ? "no training file to fit one on"
                                    : settings.data.file + " is not there as it was, to fit one on",
         ImputeSettings::kUsualRows);
}

}  // namespace

std::vector<size_t> coordinates_of(std::span<const Encoding> views) {
  constexpr size_t kCoordinates = 256;
  constexpr size_t kMostComponents = 100;
  std::vector<size_t> order(views.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t v) { return views[v].width(); });
  std::vector<size_t> counts(views.size());
  size_t left = std::max(kCoordinates, views.size());
  size_t waiting = views.size();
  for (const size_t v : order) {
    const size_t share = left / waiting--;
    counts[v] = views[v].width() <= share ? views[v].width() : std::min(share, kMostComponents);
    left -= counts[v];
  }
  return counts;
}

void require_imputable(const Schema& schema) {
  for (const Encoding& view : schema.views) {
    if (view.read_width() <= limits::kImputedColumns) continue;
    refuse("{} has {} columns, and the limit of an imputer is {}. Train without that view, or with impute.rows = 0.",
           view.key, view.read_width(), limits::kImputedColumns);
  }
}

Split imputer_sample(const Split& training, size_t most, size_t seed) {
  return training.select(draw_rows(Key(seed).with("imputer's rows"), training.rows(), most));
}

Arrays fit_imputer(std::span<const Encoding> views, std::span<const Input> rows, size_t seed) {
  Arrays arrays;
  const std::vector<size_t> counts = coordinates_of(views);
  for (size_t v = 0; v < views.size(); ++v) ViewSpace::fit(views[v], rows[v], counts[v], arrays);
  const Matrix points = points_of(Imputer(views, arrays), views, rows);
  arrays.merge(fit_committee(points.window(), Key(seed).with("imputer")));
  return arrays;
}

Arrays fit_imputer(const Settings& settings, const Schema& schema, const Split& training) {
  const std::vector<Encoding> views = all_plain_views(schema);
  const std::vector<OwnedInput> rows =
      read_fields(imputer_sample(training, settings.impute.rows, settings.seed), views);
  return fit_imputer(views, inputs_of(rows), settings.seed);
}

Arrays fit_imputer_afterwards(Settings settings, const Schema& schema) {
  require_imputable(schema);
  const Split training = training_rows_in_file(settings, schema);
  double row_bytes = 0;
  for (const Encoding& view : all_plain_views(schema)) row_bytes += FieldReader(training, view).bytes_per_row();
  if (settings.impute.rows == 0) settings.impute.rows = ImputeSettings::rows_for(row_bytes);
  return fit_imputer(settings, schema, training);
}

Imputer::Imputer(std::span<const Encoding> views, const Arrays& arrays) : arrays_(&arrays) {
  for (const Encoding& view : views)
    starts_.push_back(starts_.back() + spaces_.emplace_back(view, arrays).coordinates());
}

Matrix Imputer::points_of(std::span<const Matrix> cells) const {
  Matrix points(cells.front().rows(), coordinates());
  for (size_t v = 0; v < spaces_.size(); ++v)
    spaces_[v].find_coordinates(cells[v], points.window().slice_columns(starts_[v], spaces_[v].coordinates()));
  return points;
}

std::vector<Matrix> Imputer::filled(std::span<const Matrix> cells) const {
  Matrix points = points_of(cells);
  complete_points(*arrays_, points.window());
  std::vector<Matrix> views;
  for (size_t v = 0; v < spaces_.size(); ++v)
    views.push_back(spaces_[v].filled(cells[v], points.window().slice_columns(starts_[v], spaces_[v].coordinates())));
  return views;
}

Matrix points_of(const Imputer& imputer, std::span<const Encoding> views, std::span<const Input> rows) {
  const size_t count = rows.front().values.rows();
  const size_t block = cell_block_rows(views);
  Matrix points(0, imputer.coordinates());
  points.reserve_rows(count);
  for (size_t first = 0; first < count; first += block)
    points.append_rows(
        imputer.points_of(cells_of(views, slice_all(rows, first, std::min(block, count - first)))).window());
  return points;
}

bool is_imputer(const Arrays& arrays, const Schema& schema) {
  const std::vector<Encoding> views = plain_views(schema);
  const std::vector<size_t> counts = coordinates_of(views);
  for (size_t v = 0; v < views.size(); ++v) {
    if (!ViewSpace::is_fitted(views[v], counts[v], arrays)) return false;
  }
  return is_committee(arrays, std::accumulate(counts.begin(), counts.end(), size_t{0}));
}

}  // namespace manywing
