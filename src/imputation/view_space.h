#pragma once

#include "data/schema/schema.h"

namespace manywing {

/// The way from one view's cells to the coordinates that the committee sees, and back. Those of a narrow view are its
/// standardised cells, or for counts their logarithms. Those of a wide one are its principal components, and its cells
/// are filled in from each other by probabilistic PCA. NaN is what is not known.
class ViewSpace {
 public:
  /// Adds the view's arrays, for so many `coordinates`.
  static void fit(const Encoding& view, const Input& rows, size_t coordinates, Arrays& arrays);
  static bool is_fitted(const Encoding& view, size_t coordinates, const Arrays& arrays);

  /// The arrays must outlive it.
  ViewSpace(const Encoding& view, const Arrays& arrays);

  size_t coordinates() const { return is_wide() ? axes_.columns : mean_.size(); }
  std::span<const float> mean() const { return mean_; }
  std::span<const float> scales() const { return scale_; }
  std::span<const float> lowest() const { return lowest_; }

  void find_coordinates(const Matrix& cells, Window coordinates) const;
  /// The cells, with a mean for each unknown one, given all of the row's `coordinates`. It stays within the range of
  /// its column's training values, and unknown if there were none.
  Matrix filled(const Matrix& cells, ConstWindow coordinates) const;

 private:
  bool is_wide() const { return axes_.columns > 0; }
  Matrix standardized(const Matrix& cells) const;
  /// Gives each unknown value its `guess`, corrected by how far the row's known values are from theirs.
  void fill_along_axes(Matrix& values, const Matrix& guesses) const;
  static void fit_axes(const Encoding& view, const Input& rows, size_t count, Arrays& arrays);

  std::span<const float> mean_;
  std::span<const float> scale_;
  bool takes_logs_;
  std::span<const float> centre_;  ///< these two standardise a cell, or its logarithm
  std::span<const float> unit_;
  std::span<const float> lowest_;
  std::span<const float> highest_;
  ConstWindow axes_;                ///< [columns x coordinates], orthonormal or 0
  std::span<const float> damping_;  ///< the variance of the noise over that along each axis
  float spread_ = 1;                ///< the typical deviation along an axis
};

}  // namespace manywing
