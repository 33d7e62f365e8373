
#include "kernels/vectors.h"
#include "optimization/factors.h"
#include "optimization/reducer.h"

namespace manywing {
namespace {

/// A block fits the second-level cache beside its factors, and has enough rows to repay reading the right one.
size_t block_rows(const Parameter& parameter) {
  constexpr size_t kBlockValues = 40'000;
  constexpr size_t kFewestRows = 100;
  return std::min(parameter.rows(), std::max(kFewestRows, kBlockValues / parameter.columns()));
}

class TeamReducer final : public Reducer {
 public:
  TeamReducer(Gradient& gradient, Team& team, std::span<float> outboxes, bool between_teams, bool in_order)
      : gradient_(gradient),
        layout_(gradient.layout()),
        team_(team),
        outboxes_(outboxes),
        between_teams_(between_teams),
        in_order_(in_order),
        slice_(layout_.slice_of(team)),
        cursors_(team.size()),
        factors_(layout_.arrays().size()) {
    calls_.reserve(Factors::kMostCalls * factors_.size());
    for (size_t array = 0; array < factors_.size(); ++array) {
      factors_[array].reserve(Factors::kMostCalls * team.size());
      block_.resize(std::max(block_.size(), block_rows(layout_.parameter(array)) * layout_.parameter(array).columns()));
    }
  }

  void add_products(const Parameter& parameter, const Rows& left, ConstWindow right) override {
    post({layout_.index_of(parameter), Factors::kind_of(left)}, left, right);
  }

  void add_rows(const Parameter& parameter, ConstWindow rows) override {
    const Factors::Call call{layout_.index_of(parameter), Factors::Left::kOnes};
    if (in_order_) return post(call, {}, rows);
    const Window own_total = gradient_.of(call.array);
    fill(own_total, 0);
    for (size_t r = 0; r < rows.rows; ++r) add_scaled(rows.row(r), 1, own_total.row(0));
    post(call, {}, own_total);
  }

  void end_batch() override { team_.meet(0); }

  void finish(const Visit& visit) override {
    collect_factors();
    if (!between_teams_) return visit_in_blocks(visit);
    for (size_t array = 0; array < factors_.size(); ++array) {
      const Range rows = layout_.rows_in(slice_, array);
      if (rows.count() > 0) multiply(array, rows.first, gradient_.of(array).slice_rows(rows.first, rows.count()));
    }
    team_.sum_over_teams(slice_.of(gradient_.flat()));
    visit_slice(gradient_, slice_, visit);
  }

 private:
  std::span<float> outbox(size_t rank) const {
    const size_t words = outboxes_.size() / team_.size();
    return outboxes_.subspan(rank * words, words);
  }

  void post(Factors::Call call, const Rows& left, ConstWindow right) {
    calls_.push_back(call);
    const std::span words = outbox(team_.rank());
    const Range all{0, layout_.parameter(call.array).rows()};
    expect(posted_ + Factors::most_words(call.left, left, all, right) <= words.size(),
           "a batch's factors fit the outbox");
    posted_ = Factors::write(call.left, left, all, right, &words[posted_]) - words.data();
  }

  void collect_factors() {
    for (size_t rank = 0; rank < cursors_.size(); ++rank) cursors_[rank] = outbox(rank).data();
    for (std::vector<Factors>& list : factors_) list.clear();
    for (const Factors::Call call : calls_) {
      const Parameter& shape = layout_.parameter(call.array);
      for (const float*& cursor : cursors_)
        factors_[call.array].emplace_back(call.left, shape.rows(), shape.columns(), cursor);
    }
    calls_.clear();
    posted_ = 0;
  }

  /// Sums the rows of one array from `first` on.
  void multiply(size_t array, size_t first, Window target) const {
    if (factors_[array].empty()) fill(target, 0);
    Write write = Write::kReplace;
    for (const Factors& factors : factors_[array]) factors.multiply(first, target, std::exchange(write, Write::kAdd));
  }

  /// A slice that need not travel is summed a block at a time, and updated while the block is in the cache.
  void visit_in_blocks(const Visit& visit) {
    for (size_t array = 0; array < factors_.size(); ++array) {
      const size_t columns = layout_.parameter(array).columns();
      const size_t most = block_rows(layout_.parameter(array));
      for (Range rest = layout_.rows_in(slice_, array); rest.count() > 0;) {
        const size_t blocks = (rest.count() + most - 1) / most;
        const Window block{block_.data(), rest.count() / blocks, columns, columns};
        multiply(array, rest.first, block);
        visit(array, rest.first, block);
        rest.first += block.rows;
      }
    }
  }

  Gradient& gradient_;
  const Layout& layout_;
  Team& team_;
  std::span<float> outboxes_;
  bool between_teams_;
  bool in_order_;
  Range slice_;
  std::vector<Factors::Call> calls_;
  size_t posted_ = 0;  ///< words in this rank's outbox
  std::vector<const float*> cursors_;
  std::vector<std::vector<Factors>> factors_;  ///< of each array: call by call, and within a call rank by rank
  Floats block_;
};

}  // namespace

std::unique_ptr<Reducer> make_team_reducer(Gradient& gradient, Team& team, std::span<float> outboxes,
                                           bool between_teams, bool in_order) {
  return std::make_unique<TeamReducer>(gradient, team, outboxes, between_teams, in_order);
}

}  // namespace manywing
