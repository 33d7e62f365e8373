#pragma once

#include "trained/trained_model.h"

namespace manywing {

enum class OnShift { kRefuse, kWarn };

/// Refuses rows that are grossly unlike the training rows, unless the model allows that. Tells of what makes its
/// answers less sure: wild cells, categories that training never saw, rows that lack views, and, when measuring, rows
/// that have the ids of training rows.
void check_rows(const TrainedModel& model, const Selection& selection, Purpose purpose, const Warn& warn,
                OnShift on_shift = OnShift::kRefuse);

/// The rows of a split, after those checks.
inline Selection select_and_warn(const TrainedModel& model, const Dataset& data, const std::string& split,
                                 Purpose purpose, const Warn& warn) {
  Selection selection = model.select(data, split, purpose);
  check_rows(model, selection, purpose, warn);
  return selection;
}

}  // namespace manywing
