#include "models/network/direct_path.h"

#include <cmath>

#include "data/schema/block_reader.h"
#include "kernels/cholesky.h"
#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"
#include "kernels/principal_axes.h"
#include "models/network/ensemble.h"
#include "parallel/row_exchange.h"
#include "similarity/view_weights.h"
#include "training/network/stages.h"

namespace manywing {
namespace {

/// On the root, the same training rows whatever the ranks.
std::vector<OwnedInput> sample_views(const Context& context) {
  constexpr size_t kMostRows = 5000;
  constexpr size_t kFewestRows = 500;
  constexpr size_t kMostCells = 2'000'000;
  size_t columns = context.model.parameters.at(LayerId::blend(), Role::kWeight).rows();
  for (const SharedRows& view : context.data.training.views) columns += view->is_sparse() ? 0 : view->columns();
  const DrawnRows drawn = context.data.draw_training_rows(Key(0).with("direct path"),
                                                          std::clamp(kMostCells / columns, kFewestRows, kMostRows));
  std::vector<OwnedInput> views;
  for (const OwnedInput& own : pick_all(context.data.training.views, drawn.places))
    views.push_back(gather_input(own.window(), drawn.numbers, context.collective));
  return views;
}

/// The root fits the direct path to a sample, and every rank gets the result.
void fit_on_root(const Context& context, void (*fit)(std::span<const Input> views, TrainedModel& model)) {
  const std::vector<OwnedInput> views = sample_views(context);
  context.collective.on_root("fitting the direct path", [&] { fit(inputs_of(views), context.model); });
  for (auto& [path, parameter] : context.model.parameters) {
    if (path.starts_with("direct/")) context.collective.broadcast_values(parameter.flat());
  }
}

/// The learnt part and then each view's, as windows on one matrix.
struct Parts {
  Parts(std::span<const Input> views, const TrainedModel& model) {
    const Compute compute = model.compute(kEmbeddingBlock);
    DirectPath path(
        std::make_unique<Ensemble>(member_architectures(model.settings, model.parameters, compute), kEmbeddingBlock),
        model.settings, model.parameters, compute);
    all = Matrix(views.front().values.rows(), model.parameters.at(LayerId::blend(), Role::kWeight).rows());
    for (size_t first = 0; first < all.rows(); first += kEmbeddingBlock) {
      const size_t rows = std::min(kEmbeddingBlock, all.rows() - first);
      copy(path.parts_of(slice_all(views, first, rows)), all.window().slice_rows(first, rows));
    }
    learnt = all.window().slice_columns(0, model.dimensions());
    size_t first = learnt.columns;
    for (const ViewSettings& view : model.settings.views) {
      const size_t columns = model.parameters.at(LayerId::components(view.name), Role::kBias).columns();
      of_views.push_back(all.window().slice_columns(std::exchange(first, first + columns), columns));
    }
  }

  Matrix all;
  Window learnt;
  std::vector<Window> of_views;
};

/// Makes the layer take off the `mean`, and then multiply by `axes`. Its further units stay at 0.
void set_projection(const LayerId& layer, const Matrix& mean, const Matrix& axes, Parameters& parameters) {
  const Window weight = parameters.at(layer, Role::kWeight).values();
  fill(weight, 0);
  copy(axes.window(), weight);
  affine(product(mean.window(), weight).flat(), -1, 0, parameters.at(layer, Role::kBias).flat());
}

/// The network gains from whitening, but by itself it often harms a search. This map takes half of it back.
Matrix half_way_back(const Transform& whitening, size_t columns) {
  constexpr float kNegligible = 1e-6F;
  const ConstWindow weight = whitening.statistics.at("weight").window();
  auto [squares, axes] = symmetric_eigensystem(transposed_product(weight, weight).window());
  const float largest = squares.front();
  for (float& square : squares) square = square > kNegligible * largest ? std::pow(square / largest, -0.25F) : 0;
  scale_columns(axes.window(), squares);
  Matrix map(columns, axes.columns());
  copy(axes.window(), map.window());
  return map;
}

void fit_components(const Input& view, const Encoding& encoding, const LayerId& layer, Parameters& parameters) {
  const RowStore rows = present_rows(view);
  const size_t count = parameters.at(layer, Role::kBias).columns();
  const bool is_whitened = !encoding.transforms.empty() && encoding.transforms.back().type->projection == &kWhitening;
  const Matrix map = is_whitened ? half_way_back(encoding.transforms.back(), rows.columns()) : Matrix();
  PrincipalAxes found(is_whitened ? product(rows.window(), map.window()).window() : rows.window(), count);
  scale(found.axes.flat(), static_cast<float>(1 / std::sqrt(precise_dot(found.deviations, found.deviations))));
  set_projection(layer, mean_of(rows.window()), is_whitened ? product(map.window(), found.axes.window()) : found.axes,
                 parameters);
}

void fit_view_weights(std::span<const Input> views, TrainedModel& model) {
  constexpr size_t kMostRows = 1000;
  constexpr size_t kFewestColumns = 4;
  const std::vector<std::uint32_t> drawn = draw_rows(Key(0).with("weights"), views.front().values.rows(), kMostRows);
  // In a random order, since a sorted file would make equals alike.
  const Permutation order(Key(0).with("order"), drawn.size());
  const Parts parts(views, model);
  std::vector<OwnedInput> picked;
  std::vector<ViewSample> samples;
  for (size_t v = 0; v < views.size(); ++v) {
    OwnedInput& own = picked.emplace_back(OwnedInput{RowStore(parts.of_views[v].columns, false), {}});
    for (size_t i = 0; i < drawn.size(); ++i) own.append({parts.of_views[v], views[v].present}, drawn[order(i)]);
  }
  for (size_t v = 0; v < views.size(); ++v) {
    const Encoding& view = model.schema.views[v];
    samples.push_back(
        {picked[v].window(), view.columns < kFewestColumns || view.text.kind == TextCoding::Kind::kDates});
  }
  const std::vector<float> measured = weigh_views(samples);
  for (size_t v = 0; v < views.size(); ++v) {
    const ViewSettings& view = model.settings.views[v];
    model.parameters.at(LayerId::components(view.name), Role::kViewWeight).flat().front() =
        view.weight > 0 ? static_cast<float>(view.weight) : measured[v];
  }
}

void fit_start(std::span<const Input> views, TrainedModel& model) {
  for (size_t v = 0; v < views.size(); ++v)
    fit_components(views[v], model.schema.views[v], LayerId::components(model.settings.views[v].name),
                   model.parameters);
  fit_view_weights(views, model);
  const Window blend = model.parameters.at(LayerId::blend(), Role::kWeight).values();
  for (size_t d = 0; d < blend.columns; ++d) blend(d, d) = 1;
}

void fit_stand_ins(std::span<const Input> views, TrainedModel& model) {
  constexpr float kRidge = 0.01F;
  const Parts parts(views, model);
  for (size_t v = 0; v < views.size(); ++v) {
    Matrix learnt(present_rows({parts.learnt, views[v].present}).window().dense());
    const Matrix mean = mean_of(learnt.window());
    for (size_t r = 0; r < learnt.rows(); ++r) subtract(learnt.row(r), mean.flat(), learnt.row(r));
    const RowStore own = present_rows({parts.of_views[v], views[v].present});
    const LayerId layer = LayerId::stand_in(model.settings.views[v].name);
    set_projection(layer, mean, least_squares(learnt.window(), own.window().dense(), kRidge), model.parameters);
    add_scaled(mean_of(own.window()).flat(), 1, model.parameters.at(layer, Role::kBias).flat());
  }
}

/// The leading principal components of all parts, each of which counts by its share.
void fit_blend(std::span<const Input> views, TrainedModel& model) {
  Parts parts(views, model);
  const Matrix mean = mean_of(parts.all.window());
  const double direct = model.settings.joint.direct;
  const Figures weights = model.view_weights();
  double total = 0;
  for (const auto& [view, weight] : weights) total += weight;
  std::vector<float> factors(parts.learnt.columns, static_cast<float>(std::sqrt(1 - direct)));
  for (size_t v = 0; v < views.size(); ++v)
    factors.insert(factors.end(), parts.of_views[v].columns,
                   static_cast<float>(std::sqrt(direct * weights[v].second / total)));
  scale_columns(parts.all.window(), factors);
  Matrix axes = PrincipalAxes(parts.all.window(), model.dimensions()).axes;
  for (size_t r = 0; r < axes.rows(); ++r) scale(axes.row(r), factors[r]);
  set_projection(LayerId::blend(), mean, axes, model.parameters);
}

}  // namespace

void start_direct_path(const Context& context) {
  if (!context.settings().has_direct_path() || context.model.view_weights().front().second > 0) return;
  fit_on_root(context, fit_start);
}

void finish_direct_path(const Context& context) {
  if (!context.settings().has_direct_path()) return;
  fit_on_root(context, [](std::span<const Input> views, TrainedModel& model) {
    fit_stand_ins(views, model);
    fit_blend(views, model);
  });
}

}  // namespace manywing
