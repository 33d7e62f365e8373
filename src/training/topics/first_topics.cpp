#include "training/topics/first_topics.h"

#include "kernels/cpu/vectors.h"
#include "parallel/row_exchange.h"
#include "similarity/kmeans.h"

namespace manywing {
namespace {

Matrix centres_of(ConstWindow points, size_t count, Key key) {
  const Groups groups = k_means(points, std::min(count, points.rows), key);
  Matrix sums(count, points.columns);
  for (size_t r = 0; r < points.rows; ++r) add_scaled(points.row(r), 1, sums.row(groups[r]));
  Matrix centres(0, points.columns);
  for (size_t k = 0; k < count; ++k) {
    const auto size = std::ranges::count(groups, k);
    if (size == 0) continue;
    scale(sums.row(k), 1 / static_cast<float>(size));
    centres.append_row(sums.row(k));
  }
  return centres;
}

}  // namespace

FirstTopics::FirstTopics(const Context& context, std::span<const ViewMoments> moments)
    : settings_(&context.settings()), moments_(moments) {
  for (const ViewMoments& view : moments) columns_ += std::min(view.mean.size(), kMostColumns);
  const Stream& stream = context.data.stream;
  const Key key = Key(settings_->seed).with("first topics");
  const double chance = kSampleRows / static_cast<double>(stream.assignment().training_rows());
  Matrix points(0, columns_);
  std::vector<std::uint32_t> numbers;
  context.collective.together("drawing rows to cluster", [&] {
    context.data.for_each_block([&](std::span<const Input> views, std::span<const std::uint32_t> rows) {
      for (size_t r = 0; r < rows.size(); ++r) {
        if (key.uniform(rows[r], 0) >= chance) continue;
        points.append_row(point_of(views, r));
        numbers.push_back(rows[r]);
      }
    });
  });
  const RowStore sample = gather_rows(points.window(), numbers, context.collective);
  centres_ = context.collective.from_root("clustering the rows", [&] {
    return centres_of(sample.window().dense(), context.model.dimensions(), key.with(0));
  });
}

std::vector<float> FirstTopics::point_of(std::span<const Input> views, size_t r) const {
  std::vector<float> point(columns_);
  std::span<float> rest = point;
  for (size_t v = 0; v < views.size(); ++v) {
    const auto& [mean, deviation, groups] = moments_[v];
    const std::span own = rest.first(std::min(mean.size(), kMostColumns));
    rest = rest.subspan(own.size());
    if (!views[v].has(r)) continue;
    const auto add = [&](size_t column, double value) {
      const bool is_negated = column >= own.size() && mix(column) % 2 == 1;
      own[column % own.size()] += static_cast<float>(is_negated ? -value : value);
    };
    if (settings_->views[v].type != ViewType::kReal) {
      views[v].values.for_each_nonzero(r, [&](size_t word, float count) { add(word, std::sqrt(count)); });
      normalize(own);
      continue;
    }
    std::vector<float> cells(mean.size());
    views[v].copy_cells(r, cells);
    for (size_t c = 0; c < cells.size(); ++c) {
      if (deviation[c] > 0 && !std::isnan(cells[c])) add(c, (cells[c] - mean[c]) / deviation[c]);
    }
    scale(own, 1 / std::sqrt(static_cast<float>(cells.size())));
  }
  return point;
}

size_t FirstTopics::topic_of(std::span<const Input> views, size_t r) const {
  const std::vector<float> point = point_of(views, r);
  std::vector<float> offset(columns_);
  std::vector<float> nearness;
  for (size_t k = 0; k < centres_.rows(); ++k) nearness.push_back(-subtract(point, centres_.row(k), offset));
  return index_of_largest(nearness);
}

}  // namespace manywing
