#include "training/shares.h"

namespace manywing {
namespace {

/// Unused sums, which keep those of two threads out of one cache line.
constexpr size_t kSpacers = 3;

}  // namespace

LaneShares::LaneShares(const Context& context, ThreadCrew& crew, size_t losses)
    : context_(context),
      crew_(&crew),
      loss_count_(losses),
      losses_(crew.size(), std::vector<ExactSum>(losses + kSpacers)),
      offered_(crew.size()),
      starts_(context.collective.size() + 1) {}

Batch LaneShares::part(const Batch& batch, size_t thread) const {
  const size_t first = std::min(lanes(thread).first, batch.rows.size());
  const size_t count = std::min(lanes(thread).end, batch.rows.size()) - first;
  return {batch.places.subspan(first, count), batch.rows.subspan(first, count), batch.global_rows, batch.block,
          batch.next_block};
}

Step LaneShares::part(Step step, size_t thread) const {
  step.batch = part(step.batch, thread);
  step.noise.rows = step.batch.rows;
  return step;
}

void LaneShares::move_losses_to(std::span<ExactSum> totals) {
  for (std::vector<ExactSum>& own : losses_) {
    for (size_t i = 0; i < loss_count_; ++i) totals[i].add(std::exchange(own[i], {}));
  }
}

WholeBatch LaneShares::whole_batch(size_t thread, bool apart) {
  const Stream& stream = context_.data.stream;
  const size_t before = apart ? 0 : stream.first_lane();
  const size_t total = apart ? stream.lanes() : stream.assignment().lanes();
  return {before + lanes(thread).first, total - before - lanes(thread).end,
          [this, thread, apart](Matrix& all) { share_rows(thread, apart, all); }};
}

void LaneShares::share_rows(size_t thread, bool apart, Matrix& all) {
  const Stream& stream = context_.data.stream;
  const size_t before = apart ? 0 : stream.first_lane();
  const auto take = [&](size_t from, size_t first, size_t end) {
    if (from != thread)
      copy(offered_[from].slice_rows(first, end - first), all.window().slice_rows(first, end - first));
  };
  if (Tape* tape = Tape::current()) {
    if (!apart && context_.collective.size() > 1)
      tape->visit_host(all.flat(), [this, thread, apart, &all] { share_rows(thread, apart, all); });
    return;
  }
  offered_[thread] = all.window();
  crew_->meet();
  for (size_t other = 0; other < threads(); ++other)
    take(other, before + lanes(other).first, before + lanes(other).end);
  if (!apart && context_.collective.size() > 1) {
    if (thread == 0) {
      for (size_t rank = 0; rank < starts_.size(); ++rank)
        starts_[rank] = stream.assignment().first_lane(rank) * all.columns();
      context_.collective.share_slices(all.flat(), starts_);
    }
    crew_->meet();
    take(0, 0, before);
    take(0, before + stream.lanes(), all.rows());
  }
  crew_->meet();
}

}  // namespace manywing
