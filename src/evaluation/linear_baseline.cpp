#include "evaluation/linear_baseline.h"

#include <cmath>

#include "data/schema/block_reader.h"
#include "evaluation/retrieval.h"
#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"

namespace manywing {
namespace {

/// The map under which the sample's balanced views have no correlations, and nearly a variance of 1.
LinearMap fit_whitening(std::span<const Input> sample) {
  constexpr float kRidge = 1e-3F;
  constexpr size_t kMostAxes = 512;
  BalancedViews views(sample);
  PrincipalAxes joined(views.join(sample).window(), kMostAxes);
  joined.whiten(kRidge);
  return {std::move(views), std::move(joined.axes)};
}

Matrix mapped(const LinearMap& map, std::span<const Input> rows) {
  return product(map.views.join(rows).window(), map.weight.window());
}

}  // namespace

BalancedViews::BalancedViews(std::span<const Input> sample) {
  constexpr size_t kMostAxes = 128;
  for (const Input& view : sample) {
    PrincipalAxes& own = views_.emplace_back(present_rows(view).window(), kMostAxes);
    scale(own.axes.flat(), static_cast<float>(1 / std::sqrt(precise_dot(own.deviations, own.deviations))));
    columns_ += own.axes.columns();
  }
}

BalancedViews::BalancedViews(Unpacker& unpacker) : views_(unpacker.take<size_t>()) {
  for (PrincipalAxes& view : views_) {
    view.mean = unpacker.take<Matrix>();
    view.axes = unpacker.take<Matrix>();
    columns_ += view.axes.columns();
  }
}

void BalancedViews::pack(Bytes& bytes) const {
  manywing::pack(bytes, views_.size());
  for (const PrincipalAxes& view : views_) {
    manywing::pack(bytes, view.mean);
    manywing::pack(bytes, view.axes);
  }
}

Matrix BalancedViews::join(std::span<const Input> views) const {
  Matrix joined(views.front().values.rows(), columns_);
  for (size_t v = 0, first = 0; v < views.size(); ++v) {
    copy(scores(v, views[v], columns_).window(), joined.window().slice_columns(first, columns_of(v)));
    first += columns_of(v);
  }
  return joined;
}

Matrix BalancedViews::scores(size_t view, const Input& rows, size_t most) const {
  Matrix result = views_[view].scores(rows.values, most);
  rows.clear_absent(result.window());
  return result;
}

Matrix LinearMap::apply(std::span<const Input> rows) const {
  return weight.columns() > 0 ? mapped(*this, rows) : Matrix(rows.front().values.rows(), 1);
}

LinearMap fit_pca(std::span<const Input> sample, size_t dimensions) {
  BalancedViews views(sample);
  PrincipalAxes joined(views.join(sample).window(), dimensions);
  return {std::move(views), std::move(joined.axes)};
}

std::pair<LinearMap, LinearMap> fit_cca(std::span<const Input> first, std::span<const Input> second,
                                        size_t dimensions) {
  LinearMap left = fit_whitening(first);
  LinearMap right = fit_whitening(second);
  Matrix cross = transposed_product(mapped(left, first).window(), mapped(right, second).window());
  scale(cross.flat(), 1 / static_cast<float>(std::max<size_t>(1, first.front().values.rows())));
  // With cross = U S V^T, the maps are U S = cross V, and V S.
  Eigensystem system = symmetric_eigensystem(transposed_product(cross.window(), cross.window()).window());
  const Window directions =
      system.vectors.window().slice_columns(0, std::min({dimensions, cross.rows(), cross.columns()}));
  left.weight = product(left.weight.window(), product(cross.window(), directions).window());
  std::vector<float> correlations;
  for (size_t k = 0; k < directions.columns; ++k) correlations.push_back(std::sqrt(std::max(0.0F, system.values[k])));
  scale_columns(directions, correlations);
  right.weight = product(right.weight.window(), directions);
  return {std::move(left), std::move(right)};
}

namespace {

std::vector<OwnedInput> read_views(const TrainedModel& model, const Split& split) {
  return read_fields(split, model.schema.unwhitened_views());
}

std::optional<LinearBaseline> fit_alone(const TrainedModel& for_queries, const TrainedModel* for_gallery,
                                        const Selection& selection) {
  constexpr size_t kSampleRows = 5000;
  constexpr size_t kMostColumns = 100'000;
  const auto is_too_wide = [](const Encoding& view) { return view.width() > kMostColumns; };
  if (std::ranges::any_of(for_queries.schema.unwhitened_views(), is_too_wide)) return std::nullopt;
  const Split all = selection.training.value_or(selection.rows);
  const Key key = Key(for_queries.settings.data.split_seed).with("linear baseline");
  const Split sample = all.select(draw_rows(key, all.rows(), kSampleRows));
  try {
    const std::vector<OwnedInput> own = read_views(for_queries, sample);
    const std::vector<OwnedInput> other =
        for_gallery == nullptr ? std::vector<OwnedInput>() : read_views(*for_gallery, sample);
    if (for_gallery == nullptr) {
      const LinearMap components = fit_pca(inputs_of(own), for_queries.dimensions());
      return LinearBaseline{components, components};
    }
    auto [first, second] = fit_cca(inputs_of(own), inputs_of(other), for_queries.dimensions());
    return LinearBaseline{std::move(first), std::move(second)};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<LinearBaseline> LinearBaseline::fit(const TrainedModel& for_queries, const TrainedModel* for_gallery,
                                                  const Selection& selection, const SharedWork& work) {
  const Bytes packed = work.collective().from_root("fitting the linear baseline", [&] {
    Bytes bytes;
    const std::optional<LinearBaseline> found = fit_alone(for_queries, for_gallery, selection);
    if (!found) return bytes;
    for (const LinearMap* map : {&found->queries, &found->gallery}) {
      map->views.pack(bytes);
      pack(bytes, map->weight);
    }
    return bytes;
  });
  if (packed.empty()) return std::nullopt;
  Unpacker unpacker(packed);
  const auto take_map = [&] { return LinearMap{BalancedViews(unpacker), unpacker.take<Matrix>()}; };
  return LinearBaseline{take_map(), take_map()};
}

std::optional<size_t> find_best_view(const BalancedViews& views, const TrainedModel& model, const Split& rows,
                                     const Rows& labels) {
  constexpr double kPairsOfAllViews = 8e6;
  std::vector<size_t> candidates;
  for (size_t v = 0; v < model.schema.views.size(); ++v) {
    if (views.columns_of(v) > 0) candidates.push_back(v);
  }
  if (candidates.size() < 2) return std::nullopt;
  const auto most_rows = static_cast<size_t>(std::sqrt(kPairsOfAllViews / static_cast<double>(candidates.size())));
  const Key key = Key(model.settings.data.split_seed).with("best view");
  const std::vector<std::uint32_t> sample = draw_labelled_rows(key, labels, most_rows);
  if (sample.empty()) return std::nullopt;
  RowStore own_labels(labels.columns(), labels.is_sparse());
  for (const std::uint32_t row : sample) own_labels.append(labels, row);

  const std::vector<OwnedInput> sampled = read_views(model, rows.select(sample));
  std::vector<double> merits;
  for (const size_t v : candidates) {
    Vectors vectors;
    vectors.append(views.scores(v, sampled[v].window(), model.dimensions()).window());
    const Collection own{vectors, own_labels.window()};
    merits.push_back(measure_retrieval(own, own, {}).mean.average_precision);
  }
  return candidates[std::ranges::max_element(merits) - merits.begin()];
}

Vectors mapped_vectors(const LinearMap& map, const TrainedModel& model, const Split& split, const SharedWork& work) {
  return vectors_of(
      model, split, model.schema.unwhitened_views(), work, "projecting the rows for a baseline",
      [&](size_t /*first*/, std::span<const Input> views, Vectors& own) { own.append(map.apply(views).window()); });
}

Vectors vectors_of_view(const BalancedViews& views, size_t view, const TrainedModel& model, const Split& split,
                        const SharedWork& work) {
  return vectors_of(model, split, {model.schema.unwhitened_views()[view]}, work, "projecting the rows for a baseline",
                    [&](size_t /*first*/, std::span<const Input> rows, Vectors& own) {
                      own.append(views.scores(view, rows.front(), model.dimensions()).window());
                    });
}

}  // namespace manywing
