#pragma once

#include "training/factors.h"
#include "training/gradient.h"

namespace manywing {

/// The ranks of a team keep one copy of the arrays and of the optimiser's state, in shared memory. Each leaves its
/// factors there too, and then sums and updates only its own slice, over the rows of the whole team. Between teams,
/// each rank sends only that slice. One sum takes one batch.
class TeamGradient final : public Gradient {
 public:
  /// The shared memory that it needs: floats for the whole team, and for each rank with up to `lanes` rows a batch.
  static std::pair<size_t, size_t> memory_for(const std::vector<Trainable>& arrays, size_t lanes);

  /// With `in_order`, a team of all ranks gives the bits of an OrderedGradient.
  TeamGradient(std::vector<Trainable> arrays, Collective& collective, bool local, std::unique_ptr<Team> team,
               bool in_order);
  /// The arrays get their values back.
  ~TeamGradient() override;
  TeamGradient(const TeamGradient&) = delete;
  TeamGradient& operator=(const TeamGradient&) = delete;

  void add_products(const Matrix& parameter, const Rows& left, ConstView right) override;
  void add_rows(const Matrix& parameter, ConstView rows) override;
  void end_batch() override { team_->meet(0); }
  void finish() override;

  void for_each_own(const Visit& visit) override;
  std::pair<size_t, size_t> own_range() const override { return {starts_[team_->rank()], starts_[team_->rank() + 1]}; }
  void share_state(size_t array, size_t slot, Matrix& state) override;
  size_t copies() const override { return collective().size() / team_->size(); }
  size_t meet(size_t count) override { return team_->meet(count); }
  void sum_over_copies(std::span<float> values) override { team_->sum_over_teams(values); }

 private:
  struct Call {
    size_t array;
    Factors::Left left;
  };

  std::span<float> outbox(size_t rank) const;
  void post(Call call, const Rows& left, ConstView right);
  /// Sums the rows of one array from `first` on.
  void multiply(size_t array, size_t first, View target) const;

  std::unique_ptr<Team> team_;
  bool in_order_;
  std::vector<size_t> starts_;  ///< of each rank's slice of `flat`, and its end
  std::vector<Call> calls_;
  size_t posted_ = 0;  ///< words in this rank's outbox
  std::vector<const float*> cursors_;
  std::vector<std::vector<Factors>> factors_;  ///< of each array: call by call, and within a call rank by rank
  bool is_summed_ = false;                     ///< whether `flat` holds this rank's slice
};

}  // namespace manywing
