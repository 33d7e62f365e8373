#pragma once

#include "data/dataset.h"

namespace manywing {

/// What the values of one array look like, over all splits that have it.
struct ArrayProfile {
  enum class Kind { kReal, kCount, kBinary, kClasses, kRanking, kIds, kMask, kPictures, kUnusable };

  std::string name;
  Kind kind = Kind::kUnusable;
  std::string problem;                 ///< why it is unusable
  std::map<std::string, size_t> rows;  ///< by split
  size_t columns = 0;
  bool is_sparse = false;
  bool is_text = false;
  double lowest = 0;
  double highest = 0;
  double nonzero_share = 0;
  bool is_one_hot = false;
  size_t distinct = 0;  ///< values, if it has one column or text; counted only up to a bound

  /// Such as "counts, 0 to 97, 41% not zero".
  std::string description() const;
};

struct FileProfile {
  std::vector<std::string> splits;  ///< the one to train on first; only "all" in a file without splits
  std::vector<ArrayProfile> arrays;
  bool is_synthetic = false;

  const ArrayProfile* find(const std::string& name) const;
};

/// Reads every value of a data set, a block at a time.
FileProfile profile_data(const Dataset& data);

/// A config for a data set, as TOML with comments, with each array's likely type. `labels` are the arrays to predict;
/// with none, those that are named like labels are.
std::string propose_config(const Dataset& data, const Words& labels);

}  // namespace manywing
