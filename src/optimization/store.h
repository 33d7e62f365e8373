#pragma once

#include "optimization/layout.h"

namespace manywing {

/// Owns the arrays of a stage, and the optimiser's state, in the memory of a team of ranks. While it lives, the
/// parameters have their values there.
class ParameterStore {
 public:
  /// The team's memory must start with room for the weights and `state_count` more runs of the layout's size.
  ParameterStore(const Layout& layout, size_t state_count, const std::shared_ptr<Team>& team);
  /// The parameters get memory of their own again.
  ~ParameterStore();
  ParameterStore(const ParameterStore&) = delete;
  ParameterStore& operator=(const ParameterStore&) = delete;

  std::span<float> weights() const { return runs_.front(); }
  /// The weights, and then each of the optimiser's runs, which start as zeros.
  const std::vector<std::span<float>>& runs() const { return runs_; }

 private:
  const Layout* layout_;
  std::vector<std::span<float>> runs_;
};

}  // namespace manywing
