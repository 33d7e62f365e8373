#pragma once

#include "run/run_folder.h"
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
  Partition data;
  TrainedModel model;
  Progress progress{};
  std::string log{};         ///< log.jsonl up to here
  std::string checkpoint{};  ///< the file that it came from, if any
};

/// From random values, or from the layers of `init_from`. Without `data`, the config's file is read.
Start fresh_start(const Config& config, const std::optional<Dataset>& data, Collective& collective);

/// From wherever the folder's run stands, or else afresh. `folder` is null on all ranks but the root.
Start find_start(const Config& config, RunFolder* folder, Collective& collective);

}  // namespace manywing
