#pragma once

#include "similarity/kmeans.h"

namespace manywing {

// The effects of batches on some points, after Harmony (Korsunsky et al. 2019). The points are divided into soft
// clusters that all batches share, and each batch has an offset within each cluster. The statistics are:
//   variance [1 x 1] of the points, centres [clusters x columns], offsets [batches * clusters x columns], and
//   boosts [batches x clusters], which are added to a batch's logits of the clusters.

/// `batches` has the number of each point's batch, and every number below the highest occurs.
Arrays fit_batch_effects(ConstWindow points, const Groups& batches);

/// The statistics of one further batch, whose points are mapped to the centres of `known` (Kang et al. 2021).
Arrays fit_new_batch(const Arrays& known, ConstWindow points);

bool are_batch_effects(const Arrays& statistics, size_t batches, size_t columns);

/// Takes the effect of one batch off a point, whatever the other points are.
struct BatchEffect {
  BatchEffect(const Arrays& statistics, size_t batch);

  /// point -= softmax(point weight + bias) offsets
  void take_off(std::span<float> point) const;

  Matrix weight;
  Matrix bias;
  Matrix offsets;
};

}  // namespace manywing
