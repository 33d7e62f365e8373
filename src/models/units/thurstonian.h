#pragma once

#include "kernels/special.h"
#include "models/layer.h"
#include "models/units/unit_type.h"

namespace manywing {

// Tran, Phung and Venkatesh (2013): a Gaussian RBM over utilities, of which the data gives only inequalities. The
// utilities are a row's first values, whose cells in the data are scores to start from. Further values are no units.

/// What an RBM knows of its Thurstonian units.
struct Scale {
  size_t units = 0;
  const Arrays* coding = nullptr;         ///< the statistics of the view's coding
  const Parameter* cut_points = nullptr;  ///< of ordinal units
};

/// What sets one type of them apart.
struct Thurstonian {
  /// Of one utility, given the row's `cells` and its other utilities. Its own cell is known.
  NormalInterval (*bounds)(const Scale& scale, std::span<const float> cells, std::span<const float> utilities,
                           size_t unit);

  // Only for types with cut points.
  size_t (*cut_points)(const Arrays& coding) = nullptr;
  void (*start_cut_points)(const Arrays& coding, std::span<float> stored) = nullptr;
  /// Adds the gradient of -log P(cell), for a utility with this mean.
  void (*add_slopes)(const Scale& scale, float cell, size_t unit, float mean, std::span<float> slopes) = nullptr;
  /// The cell that a utility gives. Without this, the utility will do.
  float (*observe)(const Scale& scale, float utility, size_t unit) = nullptr;
};

UnitType thurstonian_units(const Thurstonian& kind);

/// The positive phase: it draws the utilities of a batch given its cells, by Gibbs sampling with the hidden units.
class UtilitySampler {
 public:
  UtilitySampler(const Thurstonian& kind, Scale scale, size_t columns, size_t hidden_units, size_t most_rows);

  /// The result has no gaps, because a missing cell only leaves its utility free. It is valid until the next call.
  Input draw(const Layer& layer, std::span<const float> visible_bias, const Input& data, size_t sweeps, Noise noise);
  /// After `draw`.
  void add_gradient(const Input& data, GradientSum& gradient);

 private:
  const Thurstonian* kind_;
  Scale scale_;
  std::vector<float> cells_;
  Matrix utilities_;
  Matrix means_;
  Matrix hidden_;
  Matrix slopes_;
};

}  // namespace manywing
