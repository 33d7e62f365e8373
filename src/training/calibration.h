#pragma once

#include "models/layer.h"
#include "parallel/collective.h"

namespace manywing {

/// Moves a head's logits z to centre + scale (z - centre). The centre gives the labels' shares, so a model that knows
/// nothing ends up saying so.
struct Calibration {
  std::vector<float> centre;
  double scale = 1;
  double loss = 0;  ///< the log loss that is left, summed over the rows by their weights

  /// Makes it part of the head.
  void apply(Parameters& parameters, const LayerId& head) const;
};

/// Finds the scale with the least log loss on the embeddings of all ranks' rows. `has_sigmoids` says that each label
/// has a probability of its own. The result does not depend on how the rows are shared.
Calibration calibrate(const Layer& head, bool has_sigmoids, ConstWindow embedding, const Input& target,
                      Collective& collective);

}  // namespace manywing
