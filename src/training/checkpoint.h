#pragma once

#include "inference/trained_model.h"
#include "training/record.h"

namespace manywing {

/// What a checkpoint holds besides the model.
struct Progress {
  Record record;
  Arrays state;     ///< of the current stage; arrays that are per lane have the rows of all lanes
  Arrays best;      ///< the parameters of the best epoch so far
  std::string log;  ///< log.jsonl up to here
};

Bytes seal_checkpoint(const TrainedModel& model, const Progress& progress);
/// The model in the same file is read by `read_model`.
Progress read_progress(const Node& root);
Record read_record(const Node& root);

}  // namespace manywing
