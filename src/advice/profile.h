#pragma once

#include "data/sources/dataset.h"

namespace manywing {

/// What the known values of one array look like, over all splits that have it.
struct ArrayProfile {
  enum class Kind {
    kReal,
    kCount,
    kBinary,
    kClasses,
    kRanking,
    kFreeText,
    kDates,
    kTags,
    kIds,
    kMask,
    kPictures,
    kUnusable
  };

  std::string name;
  Kind kind = Kind::kUnusable;
  std::string problem;                 ///< why it is unusable
  std::map<std::string, size_t> rows;  ///< by split
  size_t columns = 0;
  Words headings;
  bool is_sparse = false;
  bool is_text = false;
  bool is_whole = false;
  double lowest = 0;
  double highest = 0;
  double nonzero_share = 0;
  bool is_one_hot = false;
  size_t distinct = 0;  ///< values, if it has one column or text; counted only up to a bound

  std::string mask;          ///< the array that marks its absent rows, if NaN does not mark them all
  double missing_share = 0;  ///< of the cells, apart from rows that only the mask marks

  // Known only of a dense array that is not too wide.
  std::map<size_t, std::string> useless;                     ///< columns that must be no input, each with the reason
  std::map<size_t, std::pair<double, double>> whole_ranges;  ///< of the columns that have only whole numbers
  std::vector<size_t> counters;                              ///< those of them that rise by one from row to row

  /// Such as "counts, 0 to 97, 41% not zero".
  std::string description() const;
  /// As `exclude` takes it.
  std::string heading(size_t column) const;
};

struct FileProfile {
  std::vector<std::string> splits;  ///< the one to train on first; only "all" in a file without splits
  std::vector<ArrayProfile> arrays;
  bool is_synthetic = false;

  const ArrayProfile* find(const std::string& name) const;
};

/// These read every value, a block at a time.
FileProfile profile_data(const Dataset& data);
ArrayProfile profile_array(const Dataset& data, const Words& splits, const std::string& name);

/// Arrays that are wider are not looked at column by column.
inline constexpr size_t kMostProfiledColumns = 5000;

}  // namespace manywing
