#pragma once

#include "data/batches/row_size.h"
#include "trained/trained_model.h"

#include <cmath>

namespace manywing {

/// Some memory that a run holds.
struct Need {
  enum class Cause {
    kProgram,
    kRows,
    kWholeArrays,
    kValidation,
    kProjection,
    kModel,
    kBatch,
    kTopics,
    kImputer,
    kEvaluation
  };
  enum class Holder { kEveryRank, kRoot, kTeam };

  Cause cause;
  double bytes;
  Holder holder = Holder::kEveryRank;
  /// If not, it is only reserved. That counts against a process's limits, but not against the host's memory.
  bool is_touched = true;
};

/// What is held at the same time.
using Moment = std::vector<Need>;

inline double floats(double count) { return sizeof(float) * count; }

/// What the needs of a run follow from. Its counts are real numbers, whose products cannot overflow.
struct Job {
  Job(const TrainedModel& trained, const TrainingSplits& partition, RowSizes row_sizes);

  const TrainedModel* model;
  RowSizes sizes;  ///< of all arrays, even those that share a view's rows
  std::map<std::string, ParameterShape> shapes;
  double file_rows;
  double training_rows;
  double validation_rows;
  double test_rows;
  double lanes;
  double ranks = 1;
  double team = 1;  ///< how many ranks share one copy of the weights
  double threads = 1;
  bool times_engines = false;
  double whole_arrays = 0;  ///< the bytes of those that cannot be read in blocks

  const Settings& settings() const { return model->settings; }
  double own_lanes() const { return std::ceil(lanes / ranks); }
  double own_rows() const { return own_lanes() * std::ceil(training_rows / lanes); }
  double dimensions() const { return static_cast<double>(model->dimensions()); }
  double parameters() const;
  /// Of all layers but the heads.
  double units() const;
  /// The most that a training row takes at any time, with the outputs of lower layers that a stage keeps for it.
  double row_bytes() const;
  /// Whether a rank's rows are more than `data.memory`.
  bool spills() const;
};

/// The most values that any stage keeps for each training row.
double kept_outputs(const TrainedModel& model);

std::vector<Moment> loading_needs(const Job& job);
std::vector<Moment> training_needs(const Job& job);
std::vector<Moment> evaluation_needs(const Job& job);
/// While it is fitted and scored.
std::vector<Moment> imputer_needs(const Job& job);
/// Its arrays, which the model holds from then on.
Need stored_imputer(const Job& job);

/// The transformed rows of all arrays, the lists of their numbers, and the transforms' statistics.
Moment loaded_rows(const Job& job);

/// What two parts of a run hold together. Needs of one kind are merged, so that a moment stays short.
Moment operator+(Moment some, const Moment& more);

}  // namespace manywing
