
#include "kernels/batch.h"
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
        given_{static_cast<float>(1 / setup.settings.temperature), Matrix(setup.compute.most_rows, units_.rows())},
        wanted_{static_cast<float>(1 / setup.settings.target_temperature), given_.logits},
        lengths_(setup.compute.most_rows, 1),
        weight_lists_(2, units_.rows()),
        chances_(2 * units_.rows()),
        slope_(setup.compute.most_rows, dimensions_) {}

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

  Window embeddings() { return units_.window().slice_columns(0, dimensions_); }
  Window row_weights() { return units_.window().slice_columns(units_.columns() - 1, 1); }
  Window own(Window all) const { return all.slice_rows(first_, rows_); }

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
  Matrix log_totals_;  ///< for each row of the batch, of both choices
  Choice given_;
  Choice wanted_;
  Matrix lengths_;
  Matrix weight_lists_;  ///< the weights of the batch's rows, and their logarithms
  std::vector<float> chances_;
  Matrix slope_;
};

void NeighbourLoss::add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) {
  rows_ = embedding.rows;
  const Window targets = units_.window().slice_columns(dimensions_, targets_.width());
  batch::fill(units_.window().slice_rows(first_, lengths_.rows()), 0);
  batch::for_rows(rows_, rules::JoinNeighbours{embedding, target.values, Presence(target), own(embeddings()),
                                               own(row_weights()), lengths_.top(rows_), &loss});
  targets_.write(target.values, own(row_weights()), own(targets));
  share_(units_);
  batch::for_rows(units_.rows(), rules::ListWeights{row_weights(), weight_lists_.window()});
  multiplier_.multiply_transposed(own(embeddings()), embeddings(), given_.logits.top(rows_));
  targets_.find_cosines(own(targets), targets, multiplier_, wanted_.logits.top(rows_));
  batch::for_rows(
      rows_, rules::ChooseNeighbours{first_, weight_, given_.sharpness, wanted_.sharpness, weight_lists_.window(),
                                     given_.logits.top(rows_), wanted_.logits.top(rows_), own(log_totals_.window()),
                                     as_scratch(chances_), &loss});
}

void NeighbourLoss::backward(ConstWindow /*embedding*/, GradientSum& /*gradient*/, Window embedding_gradient) {
  share_(log_totals_);
  const Window pulls = given_.logits.top(rows_);
  batch::for_rows(rows_, rules::PullNeighbours{first_, weight_lists_.window(), log_totals_.window(), pulls,
                                               wanted_.logits.top(rows_), as_scratch(chances_)});
  multiplier_.multiply(pulls, embeddings(), slope_.top(rows_));
  batch::for_rows(
      rows_, rules::AddThroughUnitLength{slope_.top(rows_), own(embeddings()), lengths_.top(rows_), own(row_weights()),
                                         weight_, given_.sharpness, embedding_gradient});
}

}  // namespace

std::unique_ptr<Task> make_neighbours(const TaskSetup& setup) { return std::make_unique<NeighbourLoss>(setup); }

}  // namespace manywing
