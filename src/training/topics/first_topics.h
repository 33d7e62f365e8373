#pragma once

#include "models/topics/topic_statistics.h"
#include "training/stage.h"

namespace manywing {

/// Gives each row a topic for EM to start from: its cluster under k-means, on any number of ranks.
class FirstTopics {
 public:
  /// It is collective. The moments must outlive it.
  FirstTopics(const Context& context, std::span<const ViewMoments> moments);

  size_t topic_of(std::span<const Input> views, size_t r) const;

 private:
  /// A wider view is hashed into so many columns.
  static constexpr size_t kMostColumns = 256;
  /// About so many rows are clustered.
  static constexpr size_t kSampleRows = 5000;

  /// Each view has a length of about 1 there.
  std::vector<float> point_of(std::span<const Input> views, size_t r) const;

  const Settings* settings_;
  std::span<const ViewMoments> moments_;
  size_t columns_ = 0;
  Matrix centres_;  ///< of the clusters that are not empty
};

}  // namespace manywing
