#pragma once

#include "optimization/store.h"

namespace manywing {

/// Joins copies that learn apart, at the end of each round.
///
/// The mean of many copies moves no further than one of them, though it is surer of the direction. So it may be carried
/// on by a momentum over the rounds, in Nesterov's form (Chen and Huo, 2016; Douillard et al., 2023).
class Averager {
 public:
  /// How many runs of the weights' size it needs in the team's memory.
  static size_t runs_for(float momentum) { return momentum > 0 ? 2 : 0; }

  /// `runs` are the weights, and then all other state that the copies must agree on. `memory` starts as zeros.
  Averager(HostTeam& team, std::vector<std::span<float>> runs, float momentum, std::span<float> memory)
      : team_(&team),
        runs_(std::move(runs)),
        momentum_(momentum),
        velocity_(memory.first(memory.size() / 2)),
        start_(memory.last(memory.size() / 2)) {}

  /// Empty without momentum.
  std::span<float> velocity() const { return velocity_; }

  /// Before each update of this copy, which covers so many rows.
  void count(size_t rows);
  /// Gives every copy the mean of all, each weighted by the rows that it has seen.
  void average();

 private:
  std::span<float> own_part(std::span<float> run) const;

  HostTeam* team_;
  std::vector<std::span<float>> runs_;
  float momentum_;
  std::span<float> velocity_;
  std::span<float> start_;  ///< the weights before this round
  bool has_started_ = false;
  size_t rows_ = 0;
};

}  // namespace manywing
