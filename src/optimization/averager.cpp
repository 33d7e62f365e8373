#include "optimization/averager.h"

#include "kernels/cpu/vectors.h"

namespace manywing {

std::span<float> Averager::own_part(std::span<float> run) const {
  const auto start_of = [&](size_t rank) { return run.size() * rank / team_->size(); };
  return Range{start_of(team_->rank()), start_of(team_->rank() + 1)}.of(run);
}

void Averager::count(size_t rows) {
  rows_ += rows;
  if (std::exchange(has_started_, true) || momentum_ == 0) return;
  std::ranges::copy(own_part(runs_.front()), own_part(start_).begin());
  team_->meet(0);
}

void Averager::average() {
  has_started_ = false;
  const auto own_rows = static_cast<float>(std::exchange(rows_, 0));
  float all_rows = own_rows;
  team_->sum_over_teams({&all_rows, 1});
  // The state too, so that a checkpoint holds nothing that belongs to a rank.
  for (const std::span<float> run : runs_) {
    scale(own_part(run), own_rows / all_rows);
    team_->sum_over_teams(own_part(run));
  }
  if (momentum_ > 0) {
    const std::span weights = own_part(runs_.front());
    const std::span velocity = own_part(velocity_);
    const std::span change = own_part(start_);
    subtract(weights, change, change);
    scale(velocity, momentum_);
    add_scaled(change, 1, velocity);
    add_scaled(velocity, momentum_, weights);
  }
  team_->meet(0);
}

}  // namespace manywing
