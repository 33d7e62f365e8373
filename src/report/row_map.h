#pragma once

#include "similarity/kmeans.h"
#include "storage/files.h"
#include "trained/trained_model.h"

namespace manywing {

/// One way to divide the rows of a map.
struct Colouring {
  static constexpr std::uint32_t kNone = -1;

  std::string title;
  Words names{};
  Groups of_row{};
  bool is_ordered = false;  ///< whether the names are ranges of a number, rising
};

/// A sample of the rows of all splits, laid out in a plane.
struct RowMap {
  static constexpr size_t kMostRows = 20'000;

  RowMap(const TrainedModel& model, const TrainingSplits& splits);

  /// With a line for each row: its id, its place, and its group in each colouring.
  std::string csv() const;

  std::vector<Split> parts;  ///< the rows, from one group of the file after another
  size_t all_rows = 0;       ///< that they were drawn from
  Matrix embedding;
  Matrix points;
  Groups clusters;
  std::vector<Colouring> colourings;
};

extern const FileKind kMapFile;

}  // namespace manywing
