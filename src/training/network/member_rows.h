#pragma once

#include "training/stage.h"

namespace manywing {

/// The rows of all ranks, in the order of the file, on every rank. All members of a rank read this one copy.
class MemberRows {
 public:
  /// All ranks make it together.
  explicit MemberRows(const Context& context);

  /// A member learns from the rows outside its fold. It validates on a share of those inside, or on the validation
  /// rows.
  std::unique_ptr<TrainingData> data_of(size_t member) const;
  /// The views of up to `most` training rows.
  std::vector<OwnedInput> sample(size_t most) const;

 private:
  const Settings& settings_;
  Shards training_;
  Shards validation_;
  size_t validation_rows_ = 0;
  std::vector<std::uint8_t> folds_;  ///< of each training row
  std::vector<std::optional<size_t>> longest_targets_;
};

}  // namespace manywing
