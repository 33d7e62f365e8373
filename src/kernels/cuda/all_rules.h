#pragma once

#include "kernels/cuda/rules.h"
#include "kernels/rules/agreement.h"
#include "kernels/rules/layers.h"
#include "kernels/rules/losses.h"
#include "kernels/rules/units.h"

namespace manywing::rules {

template <class... Rules>
struct List {
  static constexpr std::uint32_t kCount = sizeof...(Rules);

  /// kCount for a rule that is not listed.
  template <class Rule>
  static constexpr std::uint32_t number_of() {
    std::uint32_t number = 0;
    static_cast<void>(((std::is_same_v<Rule, Rules> || (++number, false)) || ...));
    return number;
  }

  /// Runs the rule of that number, which is at `place`, for one row.
  MANYWING_ANYWHERE static void run(std::uint32_t number, const std::byte* place, auto ops, size_t r) {
    std::uint32_t next = 0;
    static_cast<void>(((number == next++ && (run_copy(*reinterpret_cast<const Rules*>(place), ops, r), true)) || ...));
  }

  /// Changes with nearly any change to the rules' fields.
  static constexpr std::uint64_t fingerprint() {
    std::uint64_t result = 0;
    ((result = mix(result + sizeof(Rules))), ...);
    return result;
  }

 private:
  /// The fields of a copy stay in registers, whatever the rule writes.
  MANYWING_ANYWHERE static void run_copy(auto rule, auto ops, size_t r) { rule(ops, r); }
};

/// The program and the CUDA module know a rule by its place here.
using All =
    List<Fill, Copy, FillGaps, Activate, MultiplyBySlope, SampleBernoulli, DropOut, CodeByBins, SumRows, MarkColumns,
         UpdateRows, RoundToBfloat16, Gather, KeepBest, Affine, AddScaled, ClearAbsent, ReplaceAbsent, TakeMember,
         Normalize, AddBiasPerCount, SumEachRow, NotePresence, DropViews, VisibleMeans, PhaseDifference, HeadLoss,
         OrdinalLoss, AddThroughUnitLength, JoinNeighbours, UnitTarget, ListWeights, ChooseNeighbours, PullNeighbours,
         DealViews, ViewLikeness, JoinAgreement, FindWishes, ChooseParts, PullParts, SubtractWishes>;

}  // namespace manywing::rules
