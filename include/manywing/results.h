#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace manywing {

/// One task's answers for some rows.
struct Prediction {
  /// The name of each output; where the data had none, its class or its number.
  std::vector<std::string> columns;
  /// Row-major, rows x columns: values, rates or probabilities. Numbers are in the units of the data, unless the
  /// task's transform cannot be undone, which gives a warning.
  std::vector<float> scores;
  /// The same shape, in the form of the target: values, 0 or 1 for labels and classes, or places in a ranking.
  std::vector<float> values;
  /// For a task with one class a row, the name of each row's column. Otherwise empty.
  std::vector<std::string> classes;
  /// `values` again, if they are numbers so far from 0 that float32 loses their differences. Otherwise empty.
  std::vector<double> precise_values;
};

/// A row that a search has found.
struct Neighbour {
  std::string id;   ///< from the array "ids", or else the row's number
  std::size_t row;  ///< from 0
  float cosine;
};

}  // namespace manywing
