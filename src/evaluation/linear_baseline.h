#pragma once

#include "answers/passes.h"
#include "core/bytes.h"
#include "kernels/principal_axes.h"

namespace manywing {

// What a few lines of linear algebra make of the same views, without labels. Each is fitted to a sample of rows.

/// Views side by side, each centred and with a total variance of 1. A wide one keeps only its leading components, and
/// an absent one is taken as its mean.
class BalancedViews {
 public:
  explicit BalancedViews(std::span<const Input> sample);
  /// From what `pack` wrote.
  explicit BalancedViews(Unpacker& unpacker);
  void pack(Bytes& bytes) const;
  Matrix join(std::span<const Input> views) const;
  /// The columns that one view has among those, but no more than `most`.
  Matrix scores(size_t view, const Input& rows, size_t most) const;
  size_t columns_of(size_t view) const { return views_[view].axes.columns(); }

 private:
  std::vector<PrincipalAxes> views_;
  size_t columns_ = 0;
};

/// A linear function of the balanced views.
struct LinearMap {
  BalancedViews views;
  Matrix weight;

  /// It has at least one column.
  Matrix apply(std::span<const Input> rows) const;
};

/// The leading principal components of the balanced views.
LinearMap fit_pca(std::span<const Input> sample, size_t dimensions);

/// Canonical correlation analysis between two sets of views of the same rows, with a little ridge. Each direction is
/// weighted by its correlation.
std::pair<LinearMap, LinearMap> fit_cca(std::span<const Input> first, std::span<const Input> second, size_t dimensions);

/// PCA of a model's unwhitened views, with as many dimensions as the model has. Where the queries and the gallery have
/// different views, CCA between those.
struct LinearBaseline {
  /// Learns from some of the selection's training rows, or else of its own. Nothing if a view is too wide for that, or
  /// those rows do not suit the model. The root learns, and every rank gets the result.
  static std::optional<LinearBaseline> fit(const TrainedModel& for_queries, const TrainedModel* for_gallery,
                                           const Selection& selection, const SharedWork& work);

  LinearMap queries;
  LinearMap gallery;
};

/// The view whose components search best among a sample of the labelled rows, unless fewer than two have any.
std::optional<size_t> find_best_view(const BalancedViews& views, const TrainedModel& model, const Split& rows,
                                     const Rows& labels);

Vectors mapped_vectors(const LinearMap& map, const TrainedModel& model, const Split& split, const SharedWork& work);
/// The leading principal components of one view.
Vectors vectors_of_view(const BalancedViews& views, size_t view, const TrainedModel& model, const Split& split,
                        const SharedWork& work);

}  // namespace manywing
