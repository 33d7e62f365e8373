#pragma once

#include <cstddef>
#include <span>

namespace manywing {

/// Ranks of one host that share a block of memory. All teams of a job have the same size.
class Team {
 public:
  virtual ~Team() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;
  /// Starts as zeros, on a cache line.
  virtual std::span<float> memory() = 0;

  /// Waits for the whole team, after which each rank sees what the others wrote. Returns the sum of their `count`.
  virtual std::size_t meet(std::size_t count) = 0;
  /// Sums over the ranks that have this rank's place in every team.
  virtual void sum_over_teams(std::span<float> values) = 0;
};

}  // namespace manywing
