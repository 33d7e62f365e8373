#pragma once

#include "trained/trained_model.h"

namespace manywing {

/// Tells of what makes a model's answers for these rows less sure: categories that training never saw, rows that lack
/// views, and, when measuring, rows that have the ids of training rows.
void warn_of_rows(const TrainedModel& model, const Selection& selection, Purpose purpose, const Warn& warn);

/// The rows of a split, after those warnings.
inline Selection select_and_warn(const TrainedModel& model, const Dataset& data, const std::string& split,
                                 Purpose purpose, const Warn& warn) {
  Selection selection = model.select(data, split, purpose);
  warn_of_rows(model, selection, purpose, warn);
  return selection;
}

}  // namespace manywing
