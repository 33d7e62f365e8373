#pragma once

#include "answers/clusters.h"
#include "explanation/outputs.h"

namespace manywing {

struct ExplainRequest {
  std::string by;    ///< "class" or "cluster". Without it, a task is explained as a whole, and other models by cluster
  std::string task;  ///< needed only if the model has several
  std::string output;  ///< a class, a label or a column, in place of each row's own
  ClusterRequest clusters;
};

/// What `request` asks of these rows. Every rank gets the same.
Outputs outputs_for(const TrainedModel& model, const Split& rows, const ExplainRequest& request);

/// Refuses too few rows to take a mean of.
void require_reference(const Split& reference);

/// How much each view and each column moves the outputs of some rows.
struct Importances {
  /// Shares of the squared attributions, which is the scale of a permutation importance by squared error.
  std::vector<float> of_views;
  std::vector<float> of_columns;

  /// These are empty unless the outputs are groups. A row for each group has the means over its rows.
  std::vector<float> group_sizes;
  Matrix attributions;
  Matrix differences;

  /// The places of up to `most` values above 0, the largest first. With 0, of all values.
  static std::vector<size_t> ranked(std::span<const float> values, size_t most);
};

/// The ranks of `work` share the rows, and all get the result.
Importances measure_importances(const Attributor& attributor, const Split& rows, Outputs& outputs, bool for_each_group,
                                const SharedWork& work = {});

/// [rows x columns]. It fills in the `outputs`.
Matrix attributions_of(const Attributor& attributor, const Split& rows, Outputs& outputs);

/// For each pair of a row of `first` and the same row of `second`: each view's share of their cosine, then that of the
/// reference, and last the cosine.
Matrix shares_of_cosines(const TrainedModel& model, const Attributor& attributor, const Split& first,
                         const Split& second);

}  // namespace manywing
