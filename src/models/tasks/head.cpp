#include "models/tasks/head.h"

#include "kernels/vectors.h"

namespace manywing {
namespace {

class Head final : public Task {
 public:
  Head(const TaskSetup& setup, HeadRule rule)
      : rule_(rule),
        loss_weight_(static_cast<float>(setup.settings.weight)),
        score_for_zero_(setup.settings.outcome() == Outcome::kValues ? 0 : kNoShare),
        layer_(setup.parameters, LayerId::head(setup.settings.name), false, setup.compute),
        scores_(setup.compute.most_rows, layer_.units()),
        target_row_(layer_.units()),
        scratch_(layer_.units()) {
    layer_.activation = Activation::kLinear;
  }

  void start(std::span<const double> target_means, Parameters& parameters) const override {
    std::ranges::transform(target_means, parameters.at(layer_.id(), Role::kBias).flat().begin(), rule_.bias_for_mean);
  }

  void add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) override {
    const Window scores = scores_.top(embedding.rows);
    layer_.forward(embedding, scores);
    target.fill_gaps(scores, score_for_zero_);  // A missing target is stored as 0, so it then costs nothing.
    for (size_t r = 0; r < scores.rows; ++r) {
      if (!target.has(r)) continue;
      target.values.copy_row(r, target_row_);
      const float weight = loss_weight_ * target.weight(r);
      loss.add(weight * rule_.loss(scores.row(r), target_row_, scratch_));
      if (weight != 1) scale(scores.row(r), weight);
    }
    target.clear_absent(scores);
    target.fill_gaps(scores, 0);
  }

  void backward(ConstWindow embedding, GradientSum& gradient, Window embedding_gradient) override {
    const ConstWindow delta = scores_.top(embedding.rows);
    layer_.add_gradient(embedding, delta, gradient);
    layer_.multiplier.multiply_transposed(delta, layer_.weights(), embedding_gradient, Write::kAdd);
  }

  Window predict(ConstWindow embedding) override {
    const Window scores = scores_.top(embedding.rows);
    layer_.forward(embedding, scores);
    for (size_t r = 0; r < scores.rows; ++r) rule_.link(scores.row(r));
    return scores;
  }

 private:
  HeadRule rule_;
  float loss_weight_;
  float score_for_zero_;
  Layer layer_;
  Matrix scores_;
  std::vector<float> target_row_;
  TaskScratch scratch_;
};

}  // namespace

std::unique_ptr<Task> make_head(const TaskSetup& setup, HeadRule rule) { return std::make_unique<Head>(setup, rule); }

}  // namespace manywing
