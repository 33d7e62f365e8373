#include "answers/search_sides.h"

#include <cmath>

#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

size_t task_of_classes(const Settings& settings) {
  return std::ranges::find(settings.tasks, TaskType::kMulticlass, &TaskSettings::type) - settings.tasks.begin();
}

}  // namespace

std::pair<Side, Side> sides_of_search(const TrainedModel& for_queries, const TrainedModel& for_gallery) {
  const Settings& settings = for_queries.settings;
  const auto is_shared = [&](const Encoding& one, const Encoding& other) {
    return !one.is_withheld && !other.is_withheld;
  };
  const bool share_none =
      std::ranges::equal(for_queries.schema.views, for_gallery.schema.views, std::not_fn(is_shared));
  if (share_none && settings.is_network() && task_of_classes(settings) < settings.tasks.size())
    return {Side::kQueries, Side::kGallery};
  return {Side::kAny, Side::kAny};
}

Matrix search_points(const TrainedModel& model, ConstWindow embedding, Side side) {
  if (side == Side::kAny) return Matrix(embedding);
  Predictor predictor(model, task_of_classes(model.settings), embedding.rows);
  const ConstWindow chances = predictor.predict(embedding).scores;
  Matrix points(chances.rows, chances.columns + 2);
  copy(chances, points.window());
  const size_t own = chances.columns + (side == Side::kQueries ? 0 : 1);
  for (size_t r = 0; r < points.rows(); ++r)
    points(r, own) = std::sqrt(std::max(0.0F, 1 - dot(chances.row(r), chances.row(r))));
  return points;
}

}  // namespace manywing
