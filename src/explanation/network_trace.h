#pragma once

#include "models/embedder.h"

namespace manywing {

/// Some rows and their reference on their way through an embedder's operations, which it can follow back.
class NetworkTrace {
 public:
  /// The views are dense, and their last row is the reference. All must outlive it.
  NetworkTrace(const std::vector<Operation>& operations, std::span<const Input> views);

  /// With the reference's as its last row.
  ConstWindow embedding() const { return value(multipliers_.size() - 1); }

  /// Goes back from the multipliers of the embedding.
  void go_back(Matrix of_embedding);
  // These two are known after that.
  Matrix& multipliers_of(size_t view) { return multipliers_[view]; }
  /// [rows x views]: what it adds to the output that a row lacks a view.
  const Matrix& of_absence() const { return of_absence_; }

 private:
  ConstWindow value(size_t number) const {
    return number < views_.size() ? views_[number].values.dense() : results_[number - views_.size()].window();
  }
  size_t rows() const { return of_absence_.rows(); }
  Matrix run(const Operation& operation, Matrix& before_activation) const;
  void go_back(const Operation& operation, size_t number);
  void back_through_layer(const Operation& layer, size_t number);
  void back_through_bins(const Operation& bins, size_t number);
  void back_through_absence(const Operation& choice, size_t number);

  const std::vector<Operation>& operations_;
  std::span<const Input> views_;
  std::vector<Matrix> results_;
  std::vector<Matrix> before_activation_;
  std::vector<Matrix> multipliers_;  ///< of the views, and then of the results
  Matrix of_absence_;
};

}  // namespace manywing
