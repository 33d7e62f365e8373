
#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/tasks/unit_targets.h"

namespace manywing {
namespace {

/// Asks each row to choose the same neighbours in a batch by the cosine of its embedding as by the cosine of its
/// target. A row's loss is the KL divergence between the two softmax choices. Rows whose target is absent or all zeros
/// take no part. A row of weight w counts w times, both as one that chooses and as one that can be chosen.
class NeighbourLoss final : public Task {
 public:
  explicit NeighbourLoss(const TaskSetup& setup)
      : weight_(static_cast<float>(setup.settings.weight)),
        dimensions_(setup.dimensions),
        share_(setup.batch.share),
        multiplier_(setup.compute.multiplier),
        first_(setup.batch.rows_before),
        targets_(setup.target_columns, setup.longest_target),
        units_(first_ + setup.compute.most_rows + setup.batch.rows_after, dimensions_ + targets_.width() + 1),
        log_totals_(units_.rows(), 2),
        totals_by_side_(2, units_.rows()),
        given_{static_cast<float>(1 / setup.settings.temperature), Matrix(setup.compute.most_rows, units_.rows())},
        wanted_{static_cast<float>(1 / setup.settings.target_temperature), given_.logits},
        lengths_(setup.compute.most_rows),
        log_weights_(units_.rows()),
        chances_(2, units_.rows()),
        slope_(setup.compute.most_rows, dimensions_) {
    left_out_.reserve(units_.rows());
  }

  void add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) override;
  /// The gradient is that of all ranks' losses with respect to this rank's rows.
  void backward(ConstWindow embedding, GradientSum& gradient, Window embedding_gradient) override;
  bool compares_rows() const override { return true; }

 private:
  /// One of the two ways to choose.
  struct Choice {
    float sharpness;  ///< 1 / temperature
    Matrix logits;    ///< [own rows x all rows]
  };

  /// Returns the log of the softmax's total, and leaves the chances in `chances`.
  double choose(Choice& choice, size_t row, std::span<float> chances) const;

  float weight_;
  size_t dimensions_;
  std::function<void(Matrix&)> share_;
  Multiplier multiplier_;
  size_t first_;
  size_t rows_ = 0;
  UnitTargets targets_;

  /// For each row of the batch: its embedding and its target at unit length, and its weight, which is 0 if it takes no
  /// part.
  Matrix units_;
  Matrix log_totals_;      ///< for each row of the batch, of both choices
  Matrix totals_by_side_;  ///< the same, transposed
  Choice given_;
  Choice wanted_;
  std::vector<float> lengths_;
  std::vector<float> log_weights_;
  std::vector<size_t> left_out_;  ///< the rows of the batch that take no part
  Matrix chances_;                ///< two rows of scratch
  Matrix slope_;
};

double NeighbourLoss::choose(Choice& choice, size_t row, std::span<float> chances) const {
  const auto logits = choice.logits.row(row);
  scale(logits, choice.sharpness);
  add_scaled(log_weights_, 1, logits);
  // So far below any real logit that it counts for nothing.
  const float never = -choice.sharpness - 50;
  for (const size_t other : left_out_) logits[other] = never;
  logits[first_ + row] = never;
  std::ranges::copy(logits, chances.begin());
  return softmax(chances);
}

void NeighbourLoss::add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) {
  rows_ = embedding.rows;
  const Window embeddings = units_.window().slice_columns(0, dimensions_);
  const Window targets = units_.window().slice_columns(dimensions_, targets_.width());
  fill(units_.window().slice_rows(first_, lengths_.size()), 0);
  for (size_t r = 0; r < rows_; ++r) {
    lengths_[r] = static_cast<float>(std::sqrt(precise_dot(embedding.row(r), embedding.row(r))));
    if (!std::isfinite(lengths_[r])) loss.add(lengths_[r]);
    if (!target.has(r) || all_within(target.values.values(r), 0) || !std::isnormal(lengths_[r])) continue;
    affine(embedding.row(r), 1 / lengths_[r], 0, embeddings.row(first_ + r));
    targets_.write(target.values, r, targets.row(first_ + r));
    units_.row(first_ + r).back() = target.weight(r);
  }
  share_(units_);
  left_out_.clear();
  for (size_t r = 0; r < units_.rows(); ++r) {
    const float weight = units_.row(r).back();
    if (weight == 0) left_out_.push_back(r);
    log_weights_[r] = weight == 0 || weight == 1 ? 0 : std::log(weight);
  }
  multiplier_.multiply_transposed(embeddings.slice_rows(first_, rows_), embeddings, given_.logits.top(rows_));
  targets_.find_cosines(targets.slice_rows(first_, rows_), targets, multiplier_, wanted_.logits.top(rows_));
  for (size_t r = 0; r < rows_; ++r) {
    const double given_total = choose(given_, r, chances_.row(0));
    const double wanted_total = choose(wanted_, r, chances_.row(1));
    log_totals_(first_ + r, 0) = static_cast<float>(given_total);
    log_totals_(first_ + r, 1) = static_cast<float>(wanted_total);
    if (units_.row(first_ + r).back() == 0) continue;
    subtract(wanted_.logits.row(r), given_.logits.row(r), chances_.row(0));
    loss.add(weight_ * target.weight(r) * (dot(chances_.row(1), chances_.row(0)) - wanted_total + given_total));
  }
}

void NeighbourLoss::backward(ConstWindow /*embedding*/, GradientSum& /*gradient*/, Window embedding_gradient) {
  // Cosines are symmetric. So with the other rows' totals, a rank can tell how they choose its own rows.
  share_(log_totals_);
  for (size_t r = 0; r < log_totals_.rows(); ++r) {
    for (size_t side = 0; side < 2; ++side) totals_by_side_(side, r) = log_totals_(r, side);
  }
  const Window pulls = given_.logits.top(rows_);
  for (size_t r = 0; r < rows_; ++r) {
    for (size_t side = 0; side < 2; ++side) {
      const auto logits = (side == 0 ? given_ : wanted_).logits.row(r);
      affine(logits, 1, -log_totals_(first_ + r, side), chances_.row(0));
      add_scaled(totals_by_side_.row(side), -1, logits);
      exponentiate(chances_.row(0));
      exponentiate(logits);
      add_scaled(chances_.row(0), 1, logits);
    }
    subtract(pulls.row(r), wanted_.logits.row(r), pulls.row(r));
    pulls(r, first_ + r) = 0;
    for (const size_t other : left_out_) pulls(r, other) = 0;
  }
  const ConstWindow embeddings = units_.window().slice_columns(0, dimensions_);
  multiplier_.multiply(pulls, embeddings, slope_.top(rows_));
  for (size_t r = 0; r < rows_; ++r) {
    const float weight = units_.row(first_ + r).back();
    if (weight == 0) continue;
    add_through_unit_length(slope_.row(r), embeddings.row(first_ + r),
                            weight_ * weight * given_.sharpness / lengths_[r], embedding_gradient.row(r));
  }
}

}  // namespace

std::unique_ptr<Task> make_neighbours(const TaskSetup& setup) { return std::make_unique<NeighbourLoss>(setup); }

}  // namespace manywing
