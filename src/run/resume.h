#pragma once

#include "inference/trained_model.h"
#include "training/record.h"
#include "training/stage.h"

namespace manywing {

/// Refuses, by name, any setting that would make the rest of a run unlike its start. More epochs are allowed if
/// `has_checkpoints`. `run` names the folder in the message.
void require_same_settings(const Settings& stored, const Settings& now, bool has_checkpoints, const std::string& run);

/// Refuses, by name, an array whose values are not those that the run was trained on.
void require_same_data(const std::map<std::string, std::uint64_t>& stored, const TrainedModel& now,
                       const std::string& run);

/// Whether a run that follows `plan` from the start comes past this record.
bool lies_on(const Record& record, const Plan& plan);
/// Whether no training is left after a record that lies on the plan.
bool ends_plan(const Record& record, const Plan& plan);

}  // namespace manywing
