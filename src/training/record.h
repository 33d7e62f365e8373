#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/exact_sum.h"

namespace manywing {

/// Where a run stands. With the arrays of a checkpoint it is all that the loop needs to go on, on any number of ranks.
struct Record {
  /// The epochs of each stage that lies behind. Their number is the index of the current stage.
  std::vector<std::uint64_t> finished_stages;
  std::uint64_t epoch = 0;  ///< finished in the current stage
  std::uint64_t step = 0;   ///< finished in the current epoch
  double epoch_seconds = 0;
  double communication_seconds = 0;  ///< of those, on the root
  double waiting_seconds = 0;
  std::vector<ExactSum> losses;           ///< of the current epoch so far
  std::map<std::string, double> numbers;  ///< the stage's own

  std::uint64_t best_epoch = 0;  ///< from 1; 0 while there is none
  std::uint64_t best_stage = 0;
  double best_score = 0;  ///< higher is better

  std::uint64_t planned_epochs = 0;  ///< of the current stage
};

}  // namespace manywing
