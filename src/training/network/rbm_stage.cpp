#include <numeric>

#include "models/rbm/rbm.h"
#include "training/network/lower_outputs.h"
#include "training/network/stages.h"
#include "training/shares.h"

namespace manywing {
namespace {

class RbmStage final : public Stage {
 public:
  RbmStage(const Context& context, std::vector<LayerPlan> plans)
      : context_(context),
        plans_(std::move(plans)),
        learner_(trainables(), Optimizer::sgd(context.settings().pretrain.momentum), context.cooperation(),
                 context.collective),
        shares_(context, learner_.crew(), plans_.size()),
        workers_(shares_.threads()) {
    for (const LayerPlan& plan : plans_) {
      const UnitType& type = units_of(plan.type);
      if (type.constrain != nullptr)
        constrained_.push_back(
            {&type, &array(plan, Role::kWeight), &array(plan, Role::kVisibleBias), plan.groups.front()});
    }
    for (size_t thread = 0; thread < workers_.size(); ++thread) {
      const Compute compute = shares_.compute(thread);
      for (const LayerPlan& plan : plans_) {
        workers_[thread].rbms.emplace_back(context.model.parameters, plan.id, units_of(plan.type), plan.groups,
                                           context.settings().pretrain, compute, plan.coding);
        workers_[thread].batches.push_back(context.buffer(plan.shard, compute.most_rows));
      }
    }
  }

  Words loss_names() const override { return names_in(plans_); }

  void begin() override {
    learner_.once([&] {
      for (const LayerPlan& plan : plans_) {
        plan.start_visible_bias(context_);
        if (context_.model.parameters.find(plan.id, Role::kCutPoints) != nullptr)
          units_of(plan.type).thurstonian->start_cut_points(*plan.coding, array(plan, Role::kCutPoints).flat());
      }
    });
    constrain();
  }

  void step(const Step& step, std::span<ExactSum> losses) override {
    const PretrainSettings& settings = context_.settings().pretrain;
    learner_.step(step.update(context_.annealing(settings.schedule, settings.epochs, step.number)),
                  [&](size_t thread, GradientSum& gradient) {
                    const Batch batch = shares_.part(step.batch, thread);
                    auto& [rbms, batches] = workers_[thread];
                    for (size_t i = 0; i < rbms.size(); ++i) {
                      const Noise noise{step.noise.key.with(plans_[i].id.path()), batch.rows};
                      const Input data = batches[i].gather(batch.places).window();
                      rbms[i].sum_gradient(data, noise, step.number == 0, gradient, shares_.losses(thread)[i]);
                    }
                  });
    constrain();
    shares_.move_losses_to(losses);
  }

  State state() override {
    State state{learner_.state()};
    for (size_t i = 0; i < plans_.size() && context_.settings().pretrain.persistent; ++i) {
      for (Worker& worker : workers_) state.per_lane["chain/" + plans_[i].id.path()].push_back(worker.rbms[i].chain());
    }
    return state;
  }

  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    for (size_t i = 0; i < plans_.size(); ++i) {
      const LayerPlan& plan = plans_[i];
      if (losses[i].value() < worst_error(plan) &&
          all_within(context_.model.parameters.at(plan.id, Role::kWeight).flat(), kRunawayWeight))
        continue;
      return fmt::format("the RBM {} is unstable. Lower {}.learning_rate (now {}){}", plan.id.path(), plan.table,
                         plan.learning_rate,
                         plan.is_real() ? ", or end " + plan.table + ".transform with \"standardize\"" : "");
    }
    return std::nullopt;
  }

 private:
  struct Constrained {
    const UnitType* type;
    Parameter* weight;
    Parameter* bias;
    size_t units;
  };

  /// What one thread works with, for each layer.
  struct Worker {
    std::vector<Rbm> rbms;
    std::vector<BatchBuffer> batches;
  };

  Parameter& array(const LayerPlan& plan, Role role) const { return context_.model.parameters.at(plan.id, role); }

  void constrain() {
    for (const Constrained& layer : constrained_)
      learner_.once([&] { layer.type->constrain(layer.weight->values(), layer.bias->flat(), layer.units); });
  }

  /// Gaussian units can swing wildly for ever without overflowing, or kill every hidden unit on the way. What gives
  /// them away is an epoch that reconstructs clearly worse than the untrained RBM, whose guess is its visible bias.
  double worst_error(const LayerPlan& plan) const {
    if (!plan.is_real()) return std::numeric_limits<double>::infinity();
    const PretrainSettings& settings = context_.settings().pretrain;
    const auto& [mean, deviation] = plan.statistics;
    // A persistent chain is another draw rather than a guess, which doubles its distance from the row.
    const double margin = settings.persistent ? 2.4 : 1.2;
    constexpr double kSamplingNoise = 3;
    double row = 0;
    for (size_t c = 0; c < mean.size(); ++c) {
      const double offset = settings.visible_bias == VisibleBias::kData ? 0 : mean[c];
      row += margin * (deviation[c] * deviation[c] + offset * offset) + kSamplingNoise;
    }
    return row * static_cast<double>(context_.data.stream.assignment().training_rows());
  }

  std::vector<Trainable> trainables() const {
    std::vector<Trainable> list;
    for (const LayerPlan& plan : plans_) {
      const double work = plan.shard->is_sparse() ? 0.6 : 1;  // Then only the negative phase is dense.
      add_trainables(list, context_.model.parameters, plan.id, {Role::kBias, Role::kVisibleBias, Role::kCutPoints},
                     plan.learning_rate, context_.settings().pretrain.weight_decay, work);
      if (!units_of(plan.type).bias_per_count) continue;
      // Such a bias gets a gradient that is a row's total times as large, and then acts that many times as strongly.
      const double total =
          std::max(1.0, std::accumulate(plan.statistics.mean.begin(), plan.statistics.mean.end(), 0.0));
      const Parameter* bias = &context_.model.parameters.at(plan.id, Role::kBias);
      std::ranges::find(list, bias, &Trainable::parameter)->learning_rate /= static_cast<float>(total * total);
    }
    return list;
  }

  Context context_;
  std::vector<LayerPlan> plans_;
  Learner learner_;
  LaneShares shares_;
  std::vector<Worker> workers_;
  std::vector<Constrained> constrained_;
};

Architecture architecture_of(const Context& context) {
  return layered_architecture(context.settings(), context.model.parameters, context.compute());
}

/// Above a view's first layer the inputs are probabilities, as they are for the joint RBM, whatever the view's type.
LayerPlan upper_plan(const Context& context, const std::string& name, const Layer& layer, const SharedRows& shard) {
  return {name, "joint", layer.id(), ViewType::kBinary, {}, context.settings().joint.learning_rate, shard};
}

std::unique_ptr<Stage> make_stage(const Context& context, std::vector<LayerPlan> plans) {
  for (LayerPlan& plan : plans) plan.statistics = column_statistics(*plan.shard, context.collective);
  return std::make_unique<RbmStage>(context, std::move(plans));
}

}  // namespace

std::unique_ptr<Stage> make_view_stage(const Context& context, const std::vector<size_t>& views, size_t depth) {
  const Architecture architecture = architecture_of(context);
  std::vector<LayerPlan> plans;
  for (const size_t v : views) {
    const Stack& tower = architecture.towers[v];
    const LayerPlan first = LayerPlan::of_view(context, v);
    const SharedRows shard = output_of(tower.below(depth), first.shard, context.collective);
    plans.push_back(depth == 0 ? first : upper_plan(context, first.name, tower.layers[depth], shard));
  }
  return make_stage(context, std::move(plans));
}

std::unique_ptr<Stage> make_joint_stage(const Context& context, size_t depth) {
  const Architecture architecture = architecture_of(context);
  const SharedRows shard = output_of({architecture.towers, architecture.joint.below(depth)},
                                     context.data.training.views, context.collective);
  return make_stage(context, {upper_plan(context, "joint", architecture.joint.layers[depth], shard)});
}

}  // namespace manywing
