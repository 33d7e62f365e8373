#pragma once

#include "run/run_folder.h"
#include "run/train.h"
#include "training/loop.h"

namespace manywing {

/// Where training starts, on every rank. Each function here is collective, and reads only the root's config and folder.
struct Start {
  enum class Kind {
    kFresh,
    kUnfinished,  ///< of a run that has training ahead of it
    kTrained,     ///< from the checkpoint at the end of the last stage
    kModelOnly    ///< of a finished run that has lost its checkpoints
  };

  Kind kind;
  TrainingSplits data;
  TrainedModel model;
  Progress progress{};
  std::string log{};         ///< log.jsonl up to here
  std::string checkpoint{};  ///< the file that it came from, if any
};

/// From random values, or from the layers of `init_from`.
Start fresh_start(const Training& training, Collective& collective);

/// From wherever the folder's run stands, or else afresh. `folder` is null on all ranks but the root.
Start find_start(const Training& training, RunFolder* folder, Collective& collective);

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

/// Gives the views and tasks of `model` that `source` also has, by name, the columns, classes and transform statistics
/// that `source` learned. A view must agree in type and transform; a task that does not, or whose columns or classes
/// differ, starts afresh.
void inherit_encodings(const TrainedModel& source, TrainedModel& model);

/// Makes each layer of `source` that stands on the same layers in `model` one of its starting values, and lists it in
/// `model.inherited`.
void inherit_parameters(const TrainedModel& source, TrainedModel& model);

}  // namespace manywing
