#pragma once

#include <optional>

#include "parallel/collective.h"
#include "parallel/system_memory.h"

namespace manywing {

/// Some memory of a run.
struct Need {
  enum class Cause {
    kProgram,
    kRows,
    kWholeArrays,
    kValidation,
    kProjection,
    kModel,
    kBatch,
    kTopics,
    kImputer,
    kEvaluation
  };
  /// The root may take the share of the host that the other ranks leave.
  enum class Holder { kEveryRank, kRoot };
  /// What is still to come. Mapping counts against `ulimit`, and touching against the host and the control group.
  enum class Ahead { kBoth, kMapping, kTouching, kNothing };

  Cause cause;
  double bytes;
  Holder holder = Holder::kEveryRank;
  Ahead ahead = Ahead::kBoth;
};

/// What is held at the same time.
using Needs = std::vector<Need>;

inline Needs operator+(Needs some, const Needs& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

inline double floats(double count) { return sizeof(float) * count; }

/// What a rank may take beyond what it has, by each of the limits that are on it.
class MemoryLimits {
 public:
  explicit MemoryLimits(const Collective& collective);

  struct Shortage {
    Need::Cause cause;  ///< of the largest part that a user can change
    double needed;      ///< by a rank
    double allowed;
    double cause_bytes;

    /// With the remedy.
    std::string text(size_t ranks) const;
  };
  /// Under the tightest limit, if any is too tight.
  std::optional<Shortage> shortage(const Needs& needs) const;
  void require(const Needs& needs) const;

  /// Runs `work` and counts the matrices that it makes. It is refused, for `cause`, before one of them would leave no
  /// room for `beside`, and also if what it keeps leaves none for the `later` needs. All ranks take about
  /// `bytes_alike`, and any more is the root's.
  void watch(Need::Cause cause, const Needs& beside, double bytes_alike, const std::function<void()>& work,
             const std::function<Needs()>& later = {}) const;

 private:
  size_t ranks_;
  double ranks_on_host_;
  Allowance host_;  ///< as it was at first: what other ranks take meanwhile comes from their own shares
};

}  // namespace manywing
