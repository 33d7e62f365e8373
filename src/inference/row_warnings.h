#pragma once

#include "inference/trained_model.h"

namespace manywing {

/// Tells of what makes a model's answers for these rows less sure: categories that training never saw, rows that lack
/// views, and, when measuring, rows that have the ids of training rows.
void warn_of_rows(const TrainedModel& model, const Selection& selection, Purpose purpose, const Warn& warn);

}  // namespace manywing
