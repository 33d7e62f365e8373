#include "kernels/batch.h"
#include "models/tasks/task.h"
#include "models/units/unit_type.h"

namespace manywing {
namespace {

/// What sets one kind of head apart.
struct HeadRule {
  rules::Loss loss;
  /// Turns one row's scores into what users see: values, rates or probabilities.
  void (*link)(std::span<float> scores);
  /// The bias to start from, for a column whose targets have this mean.
  float (*bias_for_mean)(double mean);
};

/// A task whose scores are linear in the embedding, with a weight [dimensions x outputs] and a bias.
class Head final : public Task {
 public:
  Head(const TaskSetup& setup, HeadRule rule)
      : rule_(rule),
        loss_weight_(static_cast<float>(setup.settings.weight)),
        score_for_zero_(setup.settings.outcome() == Outcome::kValues ? 0 : kNoShare),
        layer_(setup.parameters, LayerId::head(setup.settings.name), false, setup.compute),
        scores_(setup.compute.most_rows, layer_.units()),
        target_row_(layer_.units()),
        unranked_(rule.loss == rules::Loss::kRanking ? layer_.units() : 0),
        order_(unranked_.size()),
        log_totals_(unranked_.size()) {
    layer_.activation = Activation::kLinear;
  }

  void start(std::span<const double> target_means, Parameters& parameters) const override {
    std::ranges::transform(target_means, parameters.at(layer_.id(), Role::kBias).flat().begin(), rule_.bias_for_mean);
  }

  void add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) override {
    const Window scores = scores_.top(embedding.rows);
    layer_.forward(embedding, scores);
    batch::fill_gaps(target, scores, score_for_zero_);  // A missing target is stored as 0, so it then costs nothing.
    batch::for_rows(scores.rows, rules::HeadLoss{rule_.loss, loss_weight_, scores, target.values, Presence(target),
                                                 &loss, as_scratch(target_row_), as_scratch(unranked_),
                                                 as_scratch(order_), as_scratch(log_totals_)});
    batch::fill_gaps(target, scores, 0);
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
  std::vector<float> unranked_;
  std::vector<std::uint32_t> order_;
  std::vector<double> log_totals_;
};

std::unique_ptr<Task> make_head(const TaskSetup& setup, HeadRule rule) { return std::make_unique<Head>(setup, rule); }

void softmax_link(std::span<float> scores) { softmax(scores); }

}  // namespace

std::unique_ptr<Task> make_regression(const TaskSetup& setup) {
  return make_head(setup, {rules::Loss::kSquared, [](std::span<float> /*scores*/) {}, identity_link});
}

std::unique_ptr<Task> make_logistic(const TaskSetup& setup) {
  return make_head(
      setup, {rules::Loss::kLogistic, [](std::span<float> scores) { sigmoid_with_softplus(scores); }, logit_link});
}

std::unique_ptr<Task> make_poisson(const TaskSetup& setup) {
  return make_head(setup, {rules::Loss::kPoisson, [](std::span<float> scores) { exponentiate(scores); }, log_link});
}

std::unique_ptr<Task> make_labels(const TaskSetup& setup) {
  return make_head(setup, {rules::Loss::kSoftmax, softmax_link, log_link});
}

std::unique_ptr<Task> make_max_margin(const TaskSetup& setup) {
  return make_head(setup, {rules::Loss::kHinge, softmax_link, no_bias});
}

std::unique_ptr<Task> make_ranking(const TaskSetup& setup) {
  return make_head(setup, {rules::Loss::kRanking, softmax_link, no_bias});
}

}  // namespace manywing
