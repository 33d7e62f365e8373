#pragma once

#include "models/parameters.h"

namespace manywing {

/// A harmonium has a density only while the largest singular value of its real wings' stacked sigma U is below 1.
/// Beyond that, mean field diverges.
class DensityBound {
 public:
  static constexpr float kLargest = 0.99F;

  struct RealWing {
    Parameter* weight;
    const Parameter* sigma;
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
  Buffer<double> factor_;
};

}  // namespace manywing
