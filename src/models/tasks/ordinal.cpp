#include "kernels/batch.h"
#include "models/tasks/task.h"

namespace manywing {
namespace {

/// The ordered probit: the mean of one utility is linear in the embedding, and cut points divide it into the classes.
class OrdinalTask final : public Task {
 public:
  explicit OrdinalTask(const TaskSetup& setup)
      : loss_weight_(setup.settings.weight),
        layer_(setup.parameters, LayerId::head(setup.settings.name), false, setup.compute),
        cut_points_(&setup.parameters.at(layer_.id(), Role::kCutPoints)),
        means_(setup.compute.most_rows, 1),
        by_class_(setup.compute.most_rows, cut_points_->size()) {
    layer_.activation = Activation::kLinear;
  }

  void start(std::span<const double> target_means, Parameters& parameters) const override {
    constexpr double kLeastShare = 1e-3;  // For a class that no training row has.
    double total = 0;
    for (const double share : target_means) total += std::max(share, kLeastShare);
    std::vector<float> above;
    double below = 0;
    for (const double share : target_means) {
      below += std::max(share, kLeastShare);
      above.push_back(static_cast<float>(normal_quantile(below / total)));
    }
    CutPoints::store(above, parameters.at(layer_.id(), Role::kCutPoints).flat());
  }

  void add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) override {
    const Window means = means_.top(embedding.rows);
    layer_.forward(embedding, means);
    batch::for_rows(means.rows, rules::OrdinalLoss{loss_weight_, cut_points_->values(), means, target.values,
                                                   Presence(target), by_class_.top(means.rows), &loss});
  }

  void backward(ConstWindow embedding, GradientSum& gradient, Window embedding_gradient) override {
    const ConstWindow delta = means_.top(embedding.rows);
    layer_.add_gradient(embedding, delta, gradient);
    gradient.add_rows(*cut_points_, by_class_.top(embedding.rows));
    layer_.multiplier.multiply_transposed(delta, layer_.weights(), embedding_gradient, Write::kAdd);
  }

  Window predict(ConstWindow embedding) override {
    layer_.forward(embedding, means_.top(embedding.rows));
    for (size_t r = 0; r < embedding.rows; ++r)
      CutPoints(cut_points_->flat()).find_probabilities(means_(r, 0), by_class_.row(r));
    return by_class_.top(embedding.rows);
  }

 private:
  double loss_weight_;
  Layer layer_;
  const Parameter* cut_points_;
  Matrix means_;
  Matrix by_class_;
};

}  // namespace

std::unique_ptr<Task> make_ordinal(const TaskSetup& setup) { return std::make_unique<OrdinalTask>(setup); }

}  // namespace manywing
