#pragma once

#include "parallel/system_memory.h"
#include "training/memory/needs.h"

namespace manywing {

/// What a rank may take, by each of the limits that are on it.
class MemoryLimits {
 public:
  /// `counted_bytes` of what the process has taken so far are among the needs too.
  MemoryLimits(const Collective& collective, double counted_bytes);

  struct Shortage {
    double needed;  ///< by a rank
    double allowed;
    Need::Cause cause;  ///< of the largest part that a user can change
    double cause_bytes;
  };
  /// The worst, if any.
  std::optional<Shortage> shortage(const std::vector<Moment>& moments, double team) const;

 private:
  enum class Kind { kHost, kAddresses, kData };
  /// The part of a need that falls on one rank.
  double share_of(const Need& need, Kind kind, double team) const;

  double ranks_on_host_;
  std::map<Kind, Allowance> allowances_;
};

}  // namespace manywing
