#pragma once

#include "inference/trained_model.h"

namespace manywing {

/// Rows to measure, and the training rows that go with them.
struct Subject {
  std::string name;  ///< such as "test"
  Split rows;
  std::optional<Split> training;  ///< empty if the file has none, or if these are they
  bool is_synthetic;
};

/// A split of a data file. If the model drew its test rows from this very file by seed, the names "train",
/// "validation" and "test" mean the rows of that draw, and "all" means all.
Subject find_subject(const TrainedModel& model, const fs::path& data, const std::string& split);
/// A split as the file has it.
Subject find_subject(const DataFile& file, const std::string& split);

}  // namespace manywing
