#pragma once

#include <vector>

#include "core/matrix.h"

namespace manywing {

/// A harmonium has a density only while the largest singular value of its real wings' stacked sigma U is below 1.
/// Beyond that, mean field diverges.
class DensityBound {
 public:
  static constexpr float kLargest = 0.99F;

  struct RealWing {
    Matrix* weight;
    const Matrix* sigma;
  };
  DensityBound(std::vector<RealWing> wings, size_t topics);

  /// Shrinks the weights along the directions that reach kLargest, and leaves the others nearly as they are.
  void enforce();

 private:
  void compute_gram();
  bool is_within_bound();
  void shrink_leading_directions();

  std::vector<RealWing> wings_;
  Matrix gram_;
  Matrix power_;
  Matrix square_;
  Matrix scaled_;
  std::vector<double> factor_;
};

}  // namespace manywing
