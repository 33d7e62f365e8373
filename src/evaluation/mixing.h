#pragma once

#include "answers/passes.h"

namespace manywing {

/// The share of a row's 30 nearest rows of its own class that come from other batches, over that share by chance.
struct Mixing {
  size_t rows;             ///< whose class has more than 30 others, and more than one batch
  bool is_within_classes;  ///< If not, all rows count as one class.
  double of_model;
  double of_views;  ///< with their batches' effects
};

/// Of a sample of the rows, on the root. Nothing without `data.batch_key`, or if no row can be measured.
std::optional<Mixing> measure_mixing(const TrainedModel& model, const Split& rows, const SharedWork& work);

}  // namespace manywing
