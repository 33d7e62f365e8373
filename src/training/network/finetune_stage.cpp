#include "kernels/cpu/vectors.h"
#include "optimization/conjugate_gradients.h"
#include "training/network/divided_towers.h"
#include "training/network/stages.h"
#include "training/network/task_loss.h"
#include "training/shares.h"

namespace manywing {
namespace {

/// A learner has room for two passes of a batch's rows. Whole rows take one, and so does each part of them.
size_t rows_per_lane(const Settings& settings) {
  size_t passes = 1;
  for (const TaskSettings& task : settings.tasks) passes += task.parts();
  return (passes + 1) / 2;
}

class FinetuneStage : public Stage {
 public:
  FinetuneStage(const Context& context, Optimizer optimizer, size_t spare_runs = 0)
      : context_(context),
        layers_(context),
        division_(DividedTowers::divide(context, layers_)),
        learner_(trainables(), optimizer, cooperation(), context.collective, spare_runs),
        shares_(context, learner_.crew(), context.settings().tasks.size()) {
    learner_.keep_on_gpu(shares_.losses(0));
    if (division_ && learner_.is_divided()) towers_.emplace(context, layers_, *division_, learner_.crew());
    for (size_t thread = 0; thread < shares_.threads(); ++thread) {
      const Compute compute = shares_.compute(thread);
      const auto make_pass = [&] {
        return towers_ ? towers_->make_pass(thread) : make_whole_pass(layers_, context, compute.most_rows);
      };
      // Copies that learn apart send nothing between averages, so there a task compares only a rank's own rows.
      workers_.emplace_back(context, make_pass, compute, shares_.whole_batch(thread, learner_.is_apart()));
    }
  }

  Words loss_names() const override { return names_in(context_.settings().tasks); }
  void begin() override { workers_.front().start_heads(); }

  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    const std::string remedy =
        fmt::format("Lower finetune.learning_rate (now {}), or scale the data down with a `transform`",
                    context_.settings().finetune.learning_rate);
    for (size_t t = 0; t < losses.size(); ++t) {
      if (!losses[t].is_finite())
        return fmt::format("the loss of the task {} is no longer finite. {}", loss_names()[t], remedy);
    }
    for (const Trainable& array : learner_.layout().arrays()) {
      const std::string& path = array.parameter->path();
      const float bound = path.ends_with("weight") ? kRunawayWeight : std::numeric_limits<float>::max();
      if (!all_within(array.parameter->flat(), bound)) return fmt::format("{} ran away. {}", path, remedy);
    }
    return std::nullopt;
  }

 protected:
  /// One thread's part of the work on its rank's batch. Without a key for the noise, nothing is dropped out.
  void add_batch(size_t thread, const Batch& batch, std::optional<Key> noise, GradientSum& gradient) {
    if (towers_) towers_->begin(thread, batch);
    const Batch own = shares_.part(batch, thread);
    workers_[thread].add_batch(own, noise ? std::optional(Noise{*noise, own.rows}) : std::nullopt, gradient,
                               shares_.losses(thread));
  }

  Context context_;
  FreeLayers layers_;
  std::optional<Division> division_;
  Learner learner_;
  LaneShares shares_;

 private:
  std::vector<Trainable> trainables() const {
    std::vector<Trainable> arrays = finetuned_arrays(context_);
    if (division_) DividedTowers::share_out(*division_, layers_, rows_per_lane(context_.settings()), arrays);
    return arrays;
  }

  Cooperation cooperation() const {
    Cooperation own = context_.cooperation(division_ ? division_->members() : 0);
    own.most_rows *= rows_per_lane(context_.settings());
    if (context_.settings().finetune.optimizer != Method::kConjugateGradients) return own;
    own.apart = false;
    own.wire = Precision::kFloat32;  // A line search needs the true slope.
    return own;
  }

  std::optional<DividedTowers> towers_;
  std::deque<TaskLoss> workers_;  ///< by thread
};

class MinibatchStage final : public FinetuneStage {
 public:
  using FinetuneStage::FinetuneStage;

  void step(const Step& step, std::span<ExactSum> losses) override {
    const FinetuneSettings& settings = context_.settings().finetune;
    learner_.step(
        step.update(context_.annealing(settings.schedule, settings.epochs, step.number)),
        [&](size_t thread, GradientSum& gradient) { add_batch(thread, step.batch, step.noise.key, gradient); });
    shares_.move_losses_to(losses);
  }

  void settle(std::span<ExactSum> losses) override {
    learner_.settle();
    shares_.move_losses_to(losses);
  }

  State state() override { return {learner_.state()}; }
};

/// A step is one line search on the exact loss of all training rows.
class ConjugateGradientStage final : public FinetuneStage, private Objective {
 public:
  explicit ConjugateGradientStage(const Context& context)
      : FinetuneStage(context, Optimizer::sgd(0), ConjugateGradients::kVectors),
        method_(learner_.spare(), [this](const std::function<void()>& work) { learner_.once(work); }),
        own_losses_(context.settings().tasks.size()),
        all_losses_(own_losses_.size()) {}

  std::optional<OwnEpoch> own_epoch() const override { return context_.full_batch(); }

  void step(const Step& step, std::span<ExactSum> losses) override {
    method_.iterate(*this, learner_.weights(), step.number == 0);
    std::ranges::copy(own_losses_, losses.begin());
  }

  State state() override { return method_.state(); }

 private:
  /// The point is the weights themselves.
  double evaluate(std::span<const float> /*point*/, std::span<float> slope) override {
    const Stream& stream = context_.data.stream;
    std::ranges::fill(own_losses_, ExactSum());
    for (size_t step = 0; step < stream.steps(); ++step) {
      const Batch batch = context_.data.batch(Key(0), step);
      learner_.add_batch([&](size_t thread, GradientSum& sum) { add_batch(thread, batch, std::nullopt, sum); });
    }
    const Gradient gradient = learner_.end_sum();
    shares_.move_losses_to(own_losses_);
    all_losses_ = own_losses_;
    context_.collective.sum(std::span(all_losses_));

    const auto rows = static_cast<double>(stream.assignment().training_rows());
    double value = 0;
    for (const ExactSum& one : all_losses_) value += one.value() / rows;
    const Layout& layout = learner_.layout();
    for (const Trainable& array : layout.arrays())
      value += 0.5 * array.weight_decay * precise_dot(array.parameter->flat(), array.parameter->flat());
    learner_.once([&] {
      affine(gradient.flat(), static_cast<float>(1 / rows), 0, slope);
      for (size_t i = 0; i < layout.arrays().size(); ++i)
        add_scaled(layout.parameter(i).flat(), layout.arrays()[i].weight_decay, layout.window(slope, i).flat());
    });
    return value;
  }

  ConjugateGradients method_;
  std::vector<ExactSum> own_losses_;
  std::vector<ExactSum> all_losses_;
};

}  // namespace

std::unique_ptr<Stage> make_finetune_stage(const Context& context) {
  const FinetuneSettings& settings = context.settings().finetune;
  if (settings.optimizer == Method::kConjugateGradients) return std::make_unique<ConjugateGradientStage>(context);
  const Optimizer optimizer =
      settings.optimizer == Method::kAdamW ? Optimizer::adamw() : Optimizer::sgd(settings.momentum);
  return std::make_unique<MinibatchStage>(context, optimizer);
}

}  // namespace manywing
