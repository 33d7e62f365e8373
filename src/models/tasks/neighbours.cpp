#include "models/tasks/neighbours.h"

#include <cmath>

#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/task_type.h"

namespace manywing {

// It has no head, and no loss that one row could give alone.
const TaskType kNeighboursTask{"neighbours", Domain::kSide, Outcome::kNone, {}, nullptr, nullptr, nullptr};

NeighbourLoss::NeighbourLoss(const TaskSettings& settings, size_t dimensions, size_t target_columns,
                             std::vector<size_t> first_rows, Collective& collective, Multiplier multiplier)
    : weight_(static_cast<float>(settings.weight)),
      dimensions_(dimensions),
      first_rows_(std::move(first_rows)),
      starts_(first_rows_.size()),
      collective_(&collective),
      multiplier_(multiplier),
      first_(first_rows_[collective.rank()]),
      units_(first_rows_.back(), dimensions + target_columns + 1),
      log_totals_(units_.rows(), 2),
      given_{static_cast<float>(1 / settings.temperature.value()),
             Matrix(first_rows_[collective.rank() + 1] - first_, units_.rows())},
      wanted_{static_cast<float>(1 / settings.target_temperature.value()), given_.logits},
      lengths_(given_.logits.rows()),
      chances_(2, units_.rows()),
      slope_(given_.logits.rows(), dimensions) {}

void NeighbourLoss::share(Matrix& all) {
  for (size_t rank = 0; rank < starts_.size(); ++rank) starts_[rank] = first_rows_[rank] * all.columns();
  collective_->share_slices(all.flat(), starts_);
}

double NeighbourLoss::choose(Choice& choice, size_t row, std::span<float> chances) const {
  const auto logits = choice.logits.row(row);
  scale(logits, choice.sharpness);
  // So far below any real logit that it counts for nothing.
  const float never = -choice.sharpness - 50;
  for (size_t other = 0; other < logits.size(); ++other) {
    if (other == first_ + row || units_.row(other).back() == 0) logits[other] = never;
  }
  std::ranges::copy(logits, chances.begin());
  return softmax(chances);
}

void NeighbourLoss::add_loss(ConstView embedding, const Input& target, ExactSum& loss) {
  rows_ = embedding.rows;
  const View embeddings = units_.view().slice_columns(0, dimensions_);
  const View targets = units_.view().slice_columns(dimensions_, units_.columns() - dimensions_ - 1);
  fill(units_.view().slice_rows(first_, lengths_.size()), 0);
  for (size_t r = 0; r < rows_; ++r) {
    lengths_[r] = static_cast<float>(std::sqrt(precise_dot(embedding.row(r), embedding.row(r))));
    if (!std::isfinite(lengths_[r])) loss.add(lengths_[r]);
    if (!target.has(r) || all_within(target.values.values(r), 0) || !std::isnormal(lengths_[r])) continue;
    affine(embedding.row(r), 1 / lengths_[r], 0, embeddings.row(first_ + r));
    target.values.copy_row(r, targets.row(first_ + r));
    normalize(targets.row(first_ + r));
    units_.row(first_ + r).back() = 1;
  }
  share(units_);
  multiplier_.multiply_transposed(embeddings.slice_rows(first_, rows_), embeddings, given_.logits.top(rows_));
  multiplier_.multiply_transposed(targets.slice_rows(first_, rows_), targets, wanted_.logits.top(rows_));
  for (size_t r = 0; r < rows_; ++r) {
    const double given_total = choose(given_, r, chances_.row(0));
    const double wanted_total = choose(wanted_, r, chances_.row(1));
    log_totals_(first_ + r, 0) = static_cast<float>(given_total);
    log_totals_(first_ + r, 1) = static_cast<float>(wanted_total);
    if (units_.row(first_ + r).back() == 0) continue;
    subtract(wanted_.logits.row(r), given_.logits.row(r), chances_.row(0));
    loss.add(weight_ * (dot(chances_.row(1), chances_.row(0)) - wanted_total + given_total));
  }
}

void NeighbourLoss::backward(View embedding_gradient) {
  // Cosines are symmetric. So with the other rows' totals, a rank can tell how they choose its own rows.
  share(log_totals_);
  const View pulls = given_.logits.top(rows_);
  for (size_t r = 0; r < rows_; ++r) {
    for (size_t side = 0; side < 2; ++side) {
      const auto logits = (side == 0 ? given_ : wanted_).logits.row(r);
      affine(logits, 1, -log_totals_(first_ + r, side), chances_.row(0));
      for (size_t other = 0; other < logits.size(); ++other) logits[other] -= log_totals_(other, side);
      exponentiate(chances_.row(0));
      exponentiate(logits);
      add_scaled(chances_.row(0), 1, logits);
    }
    subtract(pulls.row(r), wanted_.logits.row(r), pulls.row(r));
    pulls(r, first_ + r) = 0;
    for (size_t other = 0; other < pulls.columns; ++other) {
      if (units_.row(other).back() == 0) pulls(r, other) = 0;
    }
  }
  const ConstView embeddings = units_.view().slice_columns(0, dimensions_);
  multiplier_.multiply(pulls, embeddings, slope_.top(rows_));
  for (size_t r = 0; r < rows_; ++r) {
    if (units_.row(first_ + r).back() == 0) continue;
    // Through the scaling to unit length, which nothing along the embedding itself gets past.
    add_scaled(embeddings.row(first_ + r), -dot(slope_.row(r), embeddings.row(first_ + r)), slope_.row(r));
    add_scaled(slope_.row(r), weight_ * given_.sharpness / lengths_[r], embedding_gradient.row(r));
  }
}

}  // namespace manywing
