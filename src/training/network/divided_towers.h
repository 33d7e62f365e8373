#pragma once

#include <deque>

#include "training/division/team_rows.h"
#include "training/network/passes.h"

namespace manywing {

/// Step C with the towers divided among the members of a team.
///
/// A part is a tower, and the rows of the first joint layer's weight that take its output. So only that layer's input
/// and its gradient pass between the members, who then take their own lanes through the rest of the model. A tower
/// leaves out the rows that lack its view, or have it dropped.
class DividedTowers {
 public:
  /// Nothing, if every thread is to take its own rows through the whole model.
  static std::optional<Division> divide(const Context& context, const FreeLayers& layers);
  static void share_out(const Division& division, const FreeLayers& layers, size_t rows_per_lane,
                        std::vector<Trainable>& arrays);

  /// The layers must outlive it.
  DividedTowers(const Context& context, const FreeLayers& layers, Division division, ThreadCrew& crew);
  DividedTowers(const DividedTowers&) = delete;
  DividedTowers& operator=(const DividedTowers&) = delete;

  /// Every thread calls this first in a step, with its rank's batch.
  void begin(size_t thread, const Batch& batch) { rows_.begin(thread, batch); }
  /// All threads of all ranks must make the same number, and use them in the same order.
  std::unique_ptr<Pass> make_pass(size_t thread);

 private:
  class DividedPass;
  /// What the members hand each other in one pass.
  struct Exchange {
    explicit Exchange(const DividedTowers& towers);

    Board board;
    Window marks;  ///< [lanes x views]: which rows have each view
    PartialSums joint_input;
  };

  Context context_;
  const FreeLayers* layers_;
  Division division_;
  ThreadCrew* crew_;
  TeamRows rows_;
  std::deque<Exchange> exchanges_;
  std::vector<size_t> passes_made_;  ///< by thread
};

}  // namespace manywing
