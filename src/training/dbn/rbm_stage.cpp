#include "training/dbn/rbm_stage.h"

#include <limits>
#include <numeric>

#include "data/statistics.h"
#include "kernels/vectors.h"
#include "models/dbn.h"
#include "models/rbm.h"
#include "training/dbn/lower_outputs.h"
#include "training/optimizer.h"

namespace manywing {
namespace {

struct RbmPlan {
  std::string name;   ///< in the log
  std::string table;  ///< of its settings
  std::string layer;
  const UnitType* type;
  std::vector<size_t> groups;
  double learning_rate;
  Input shard;
};

class RbmStage final : public Stage {
 public:
  RbmStage(const Context& context, std::vector<RbmPlan> plans, LowerOutputs lower)
      : context_(context),
        plans_(std::move(plans)),
        lower_(std::move(lower)),
        gradient_(context.gradient(trainables(), Context::Use::kOptimizer)),
        optimizer_(Optimizer::sgd(*gradient_, context.settings().pretrain.momentum.value())) {
    for (const RbmPlan& plan : plans_) {
      rbms_.emplace_back(context.model.parameters, plan.layer, *plan.type, plan.groups, context.settings().pretrain,
                         context.compute());
      batches_.emplace_back(plan.shard, context.compute().most_rows);
      worst_errors_.push_back(worst_error(plan));
    }
  }

  Words loss_names() const override {
    Words names;
    for (const RbmPlan& plan : plans_) names.push_back(plan.name);
    return names;
  }

  void begin() override {
    if (context_.settings().pretrain.visible_bias != "data") return;
    for (const RbmPlan& plan : plans_)
      context_.start_bias(plan.layer + "/visible_bias", plan.shard, plan.type->bias_for_mean);
  }

  void step(const Step& step, std::span<ExactSum> losses) override {
    for (size_t i = 0; i < rbms_.size(); ++i) {
      const Noise noise{step.noise.key.with(plans_[i].layer), step.noise.rows};
      rbms_[i].sum_gradient(batches_[i].gather(step.batch.slots).view(), noise, step.number == 0, *gradient_,
                            losses[i]);
    }
    gradient_->end_batch();
    gradient_->finish();
    optimizer_.update(step);
  }

  State state() override {
    State state;
    optimizer_.add_to(state);
    for (size_t i = 0; i < rbms_.size() && context_.settings().pretrain.persistent; ++i) {
      state.per_lane["chain/" + plans_[i].layer] = &rbms_[i].chain();
    }
    return state;
  }

  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    for (size_t i = 0; i < plans_.size(); ++i) {
      const RbmPlan& plan = plans_[i];
      if (losses[i].value() < worst_errors_[i] &&
          all_within(context_.model.parameters.at(plan.layer + "/weight").flat(), kRunawayWeight))
        continue;
      return fmt::format(
          "the RBM {} is unstable. Lower {}.learning_rate (now {}){}", plan.layer, plan.table, plan.learning_rate,
          plan.type->domain == Domain::kReal ? ", or end " + plan.table + ".transform with \"standardize\"" : "");
    }
    return std::nullopt;
  }

 private:
  /// Gaussian units can swing wildly for ever without overflowing, or kill every hidden unit on the way. What gives
  /// them away is an epoch that reconstructs clearly worse than the untrained RBM, whose guess is its visible bias.
  double worst_error(const RbmPlan& plan) const {
    if (plan.type->domain != Domain::kReal) return std::numeric_limits<double>::infinity();
    const PretrainSettings& settings = context_.settings().pretrain;
    const auto [mean, deviation] = column_statistics(plan.shard, context_.collective);
    // A persistent chain is another draw rather than a guess, which doubles its distance from the row.
    const double margin = settings.persistent ? 2.4 : 1.2;
    constexpr double kSamplingNoise = 3;
    double row = 0;
    for (size_t c = 0; c < mean.size(); ++c) {
      const double offset = settings.visible_bias == "data" ? 0 : mean[c];
      row += margin * (deviation[c] * deviation[c] + offset * offset) + kSamplingNoise;
    }
    return row * static_cast<double>(context_.data.stream.deal().training_rows());
  }

  std::vector<Trainable> trainables() const {
    std::vector<Trainable> list;
    for (const RbmPlan& plan : plans_) {
      add_trainables(list, context_.model.parameters, plan.layer, {"weight", "bias", "visible_bias"},
                     plan.learning_rate, context_.settings().pretrain.weight_decay.value());
      if (plan.shard.values.is_sparse()) set_work(list, plan.layer, 0.6);  // Only the negative phase is dense.
      if (!plan.type->bias_per_count) continue;
      // Such a bias gets a gradient that is a row's total times as large, and then acts that many times as strongly.
      const std::vector<double> means = column_statistics(plan.shard, context_.collective).mean;
      const double total = std::max(1.0, std::accumulate(means.begin(), means.end(), 0.0));
      std::ranges::find(list, plan.layer + "/bias", &Trainable::name)->learning_rate /=
          static_cast<float>(total * total);
    }
    return list;
  }

  Context context_;
  std::vector<RbmPlan> plans_;
  LowerOutputs lower_;
  std::unique_ptr<Gradient> gradient_;
  Optimizer optimizer_;
  std::vector<Rbm> rbms_;
  std::vector<BatchBuffer> batches_;
  std::vector<double> worst_errors_;
};

Architecture architecture_of(const Context& context) {
  return dbn_architecture(context.settings(), context.model.parameters, context.compute());
}

}  // namespace

std::unique_ptr<Stage> make_view_stage(const Context& context, const std::vector<size_t>& views, size_t depth) {
  const Architecture architecture = architecture_of(context);
  LowerOutputs lower;
  std::vector<RbmPlan> plans;
  for (const size_t v : views) {
    const ViewSettings& view = context.settings().views[v];
    const Stack& tower = architecture.towers[v];
    const Input shard = lower.through(tower.below(depth), context.data.training.views[v]);
    const std::string& layer = tower.layers[depth].name();
    // Above the first layer the inputs are probabilities, as they are for the joint RBM, whatever the view's type.
    plans.push_back(
        depth == 0
            ? RbmPlan{view.name, "views." + view.name, layer, &type_of(view), context.model.views[v].groups(),
                      view.learning_rate.value(), shard}
            : RbmPlan{
                  view.name, "joint", layer, &kBinaryUnits, {}, context.settings().joint.learning_rate.value(), shard});
  }
  return std::make_unique<RbmStage>(context, std::move(plans), std::move(lower));
}

std::unique_ptr<Stage> make_joint_stage(const Context& context, size_t depth) {
  const Architecture architecture = architecture_of(context);
  LowerOutputs lower;
  const Input shard =
      lower.through({architecture.towers, architecture.joint.below(depth)}, context.data.training.views);
  const RbmPlan plan{"joint",       "joint", architecture.joint.layers[depth].name(),
                     &kBinaryUnits, {},      context.settings().joint.learning_rate.value(),
                     shard};
  return std::make_unique<RbmStage>(context, std::vector{plan}, std::move(lower));
}

}  // namespace manywing
