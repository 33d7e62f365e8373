#pragma once

#include "data/batches/splits.h"
#include "imputation/view_space.h"

namespace manywing {

/// How many coordinates each of these plain views gets. They share a fixed number, and the narrow ones get theirs
/// first.
std::vector<size_t> coordinates_of(std::span<const Encoding> views);

/// Refuses views that are too wide for an imputer.
void require_imputable(const Schema& schema);

/// The training rows that an imputer learns from, of which there are at most `most`.
Split imputer_sample(const Split& training, size_t most, size_t seed);

/// The arrays of an imputer for the plain `views`, from some rows of each.
Arrays fit_imputer(std::span<const Encoding> views, std::span<const Input> rows, size_t seed);
/// The same for a model's views, from `settings.impute.rows` of the training rows.
Arrays fit_imputer(const Settings& settings, const Schema& schema, const Split& training);
/// For a model that has none, from its training file.
Arrays fit_imputer_afterwards(Settings settings, const Schema& schema);

/// Gives the mean of each unknown cell of a row, given its known cells in all views. Threads may share it.
class Imputer {
 public:
  /// The arrays must outlive it.
  Imputer(std::span<const Encoding> views, const Arrays& arrays);

  const ViewSpace& space(size_t view) const { return spaces_[view]; }
  size_t coordinates() const { return starts_.back(); }

  // These take the same rows of each view, as `cells_of` gives them.

  /// Those of all views side by side, with NaN for the unknown ones.
  Matrix points_of(std::span<const Matrix> cells) const;
  std::vector<Matrix> filled(std::span<const Matrix> cells) const;

 private:
  const Arrays* arrays_;
  std::vector<ViewSpace> spaces_;
  std::vector<size_t> starts_{0};  ///< of each view's coordinates, and their end
};

/// The points of any number of rows.
Matrix points_of(const Imputer& imputer, std::span<const Encoding> views, std::span<const Input> rows);

/// Whether the arrays are those of an imputer for this schema.
bool is_imputer(const Arrays& arrays, const Schema& schema);

}  // namespace manywing
