#include "training/dbn/finetune_stage.h"

#include "kernels/vectors.h"
#include "training/conjugate_gradients.h"
#include "training/dbn/task_loss.h"
#include "training/optimizer.h"

namespace manywing {
namespace {

class FinetuneStage : public Stage {
 public:
  explicit FinetuneStage(const Context& context) : loss_(context) {}

  Words loss_names() const override { return loss_.names(); }
  void begin() override { loss_.start_heads(); }
  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    return loss_.divergence(losses);
  }

 protected:
  TaskLoss& loss() { return loss_; }

 private:
  TaskLoss loss_;
};

class MinibatchStage final : public FinetuneStage {
 public:
  explicit MinibatchStage(const Context& context)
      : FinetuneStage(context),
        optimizer_(context.settings().finetune.optimizer == "adamw"
                       ? Optimizer::adamw(loss().gradient())
                       : Optimizer::sgd(loss().gradient(), context.settings().finetune.momentum)),
        annealing_steps_(context.settings().finetune.schedule == "linear"
                             ? context.settings().finetune.epochs.value() * context.data.stream.steps()
                             : 0) {}

  void step(const Step& step, std::span<ExactSum> losses) override {
    loss().add_batch(step.batch, step.noise, losses);
    loss().gradient().finish();
    optimizer_.update(
        step, annealing_steps_ == 0 ? 1 : 1 - static_cast<float>(step.number) / static_cast<float>(annealing_steps_));
  }

  State state() override {
    State state;
    optimizer_.add_to(state);
    return state;
  }

 private:
  Optimizer optimizer_;
  size_t annealing_steps_;
};

/// A step is one line search on the exact loss of all training rows.
class ConjugateGradientStage final : public FinetuneStage, private Objective {
 public:
  explicit ConjugateGradientStage(const Context& context)
      : FinetuneStage(context),
        context_(context),
        method_(loss().gradient().flat().size()),
        point_(loss().gradient().flat().size()),
        own_losses_(context.settings().tasks.size()),
        all_losses_(own_losses_.size()) {}

  bool is_full_batch() const override { return true; }

  void step(const Step& step, std::span<ExactSum> losses) override {
    Gradient& gradient = loss().gradient();
    for (size_t i = 0; i < gradient.arrays().size(); ++i) {
      std::ranges::copy(gradient.arrays()[i].values->flat(), &point_[gradient.offset(i)]);
    }
    method_.iterate(*this, point_, step.number == 0);
    std::ranges::copy(own_losses_, losses.begin());
  }

  State state() override { return method_.state(); }

 private:
  double evaluate(std::span<const float> point, std::span<float> slope) override {
    Gradient& gradient = loss().gradient();
    Stream& stream = context_.data.stream;
    const auto& arrays = gradient.arrays();
    for (size_t i = 0; i < arrays.size(); ++i) {
      std::copy_n(&point[gradient.offset(i)], arrays[i].values->size(), arrays[i].values->flat().begin());
    }
    std::ranges::fill(own_losses_, ExactSum());
    for (size_t step = 0; step < stream.steps(); ++step)
      loss().add_batch(stream.batch(Key(0), step), std::nullopt, own_losses_);
    gradient.finish();
    all_losses_ = own_losses_;
    context_.collective.sum(std::span(all_losses_));

    const auto rows = static_cast<double>(stream.deal().training_rows());
    double value = 0;
    for (const ExactSum& one : all_losses_) value += one.value() / rows;
    affine(gradient.flat(), static_cast<float>(1 / rows), 0, slope);
    for (size_t i = 0; i < arrays.size(); ++i) {
      const auto values = arrays[i].values->flat();
      value += 0.5 * arrays[i].weight_decay * precise_dot(values, values);
      add_scaled(values, arrays[i].weight_decay, slope.subspan(gradient.offset(i)));
    }
    return value;
  }

  Context context_;
  ConjugateGradients method_;
  Floats point_;
  std::vector<ExactSum> own_losses_;
  std::vector<ExactSum> all_losses_;
};

}  // namespace

std::unique_ptr<Stage> make_finetune_stage(const Context& context) {
  if (context.settings().finetune.optimizer == "cg") return std::make_unique<ConjugateGradientStage>(context);
  return std::make_unique<MinibatchStage>(context);
}

}  // namespace manywing
