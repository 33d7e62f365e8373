#pragma once

#include "inference/trained_model.h"

namespace manywing {

/// Gives the views and tasks of `model` that `source` also has, by name, the columns, classes and transform statistics
/// that `source` learned. A view must agree in type and transform; a task that does not, or whose columns or classes
/// differ, starts afresh.
void inherit_encodings(const TrainedModel& source, TrainedModel& model);

/// Makes each layer of `source` that stands on the same layers in `model` one of its starting values, and lists it in
/// `model.inherited`.
void inherit_parameters(const TrainedModel& source, TrainedModel& model);

}  // namespace manywing
