#pragma once

#include "models/tasks/task.h"
#include "training/stage.h"

namespace manywing {

/// Divides a rank's lanes among the threads of a stage, as the batch is divided among the ranks.
class LaneShares {
 public:
  LaneShares(const Context& context, ThreadCrew& crew, size_t losses);

  size_t threads() const { return crew_->size(); }
  /// Counted from the rank's first.
  Range lanes(size_t thread) const { return Range{0, context_.data.stream.lanes()}.part(thread, threads()); }
  Compute compute(size_t thread) const { return {lanes(thread).count(), Multiplier(context_.engine)}; }
  Batch part(const Batch& batch, size_t thread) const;
  Step part(Step step, size_t thread) const;

  /// Each thread adds to losses of its own, until they are moved to the rank's.
  std::span<ExactSum> losses(size_t thread) { return std::span(losses_[thread]).first(loss_count_); }
  void move_losses_to(std::span<ExactSum> totals);

  /// Where a thread's rows lie among those of all ranks, or if they learn `apart`, among those of its own.
  WholeBatch whole_batch(size_t thread, bool apart);

 private:
  void share_rows(size_t thread, bool apart, Matrix& all);

  Context context_;
  ThreadCrew* crew_;
  size_t loss_count_;
  std::vector<std::vector<ExactSum>> losses_;
  std::vector<Window> offered_;  ///< by each thread, while rows are shared
  std::vector<size_t> starts_;
};

}  // namespace manywing
