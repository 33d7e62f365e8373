#pragma once

#include "trained/trained_model.h"

namespace manywing {

/// The names of the columns that are set in each row of an array.
struct NamedColumns {
  NamedColumns(const Split& split, const std::optional<Encoding>& encoding);

  /// The first few of a row.
  std::string text(size_t row, size_t most) const;

  Words names;  ///< empty if there is no such array
  std::vector<std::vector<size_t>> rows;
};

/// The relevance labels, or else the classes or labels of a task, if the split has any.
std::optional<Encoding> labels_for(const TrainedModel& model, const Split& split);

}  // namespace manywing
