#include <numeric>

#include "kernels/batch.h"
#include "models/harmonium/density_bound.h"
#include "models/harmonium/harmonium.h"
#include "models/harmonium/topics.h"
#include "training/classifier.h"
#include "training/shares.h"

namespace manywing {
namespace {

struct WingPlan : LayerPlan {
  double squared_row_length = 0;  ///< on average

  /// The curvature of the objective grows with the squared length of the rows. This is how much more that is than for
  /// a dozen tags; a wing's rate is that much lower, which keeps wide and unscaled views stable.
  double excess() const { return std::max(1.0, squared_row_length / 12); }
};

std::vector<WingPlan> plan_wings(const Context& context) {
  const Settings& settings = context.settings();
  std::vector<WingPlan> plans;
  for (size_t v = 0; v < settings.views.size(); ++v) plans.push_back({LayerPlan::of_view(context, v)});
  if (settings.has_label_wing()) {
    const std::string& task = settings.tasks.front().name;
    plans.push_back({{task + "/wing", "joint", LayerId::label_wing(task), ViewType::kCategorical,
                      context.model.schema.tasks.front().groups(), settings.joint.learning_rate,
                      context.data.training.targets.front()}});
  }
  for (WingPlan& plan : plans) {
    plan.statistics = column_statistics(*plan.shard, context.collective);
    for (const auto* part : {&plan.statistics.mean, &plan.statistics.deviation}) {
      for (const double value : *part) plan.squared_row_length += value * value;
    }
  }
  return plans;
}

/// Trains a harmonium from its starting values: minibatch steps on the wings, alternating with a new classifier after
/// each epoch. The objective is the mean over the rows of (CD + c2 hinge) + c1 |V|^2 / 2.
class HarmoniumStage final : public Stage {
 public:
  HarmoniumStage(const Context& context, double c1, double c2)
      : context_(context),
        settings_(context.settings()),
        c1_(c1),
        c2_(c2),
        plans_(plan_wings(context)),
        wings_(make_wings()),
        bound_(real_wings(), context.model.dimensions()),
        learner_(trainables(), Optimizer::sgd(settings_.pretrain.momentum), context.cooperation(), context.collective),
        shares_(context, learner_.crew(), loss_names().size()) {
    for (size_t thread = 0; thread < shares_.threads(); ++thread)
      workers_.push_back(make_worker(shares_.compute(thread)));
    if (!settings_.tasks.empty()) classifier_ = &array(head(), Role::kWeight);
  }

  Words loss_names() const override {
    Words names = names_in(plans_);
    if (settings_.has_hinge()) names.push_back(settings_.tasks.front().name + "/hinge");
    return names;
  }

  void begin() override {
    context_.model.reset_parameters();
    std::vector<WingPlan> fresh = plans_;
    std::erase_if(fresh, [&](const WingPlan& plan) { return context_.model.is_inherited(plan.id); });
    for (const WingPlan& plan : fresh) start_sigma(plan);
    learner_.once([&] {
      for (const WingPlan& plan : fresh) start_wing(plan);
      bound_.enforce();
    });
  }

  void step(const Step& step, std::span<ExactSum> losses) override {
    const auto steps = static_cast<double>(epochs() * context_.data.stream.steps());
    const Update update = step.update(static_cast<float>(1 - static_cast<double>(step.number) / steps));
    const auto add = [&](size_t thread, GradientSum& gradient) {
      add_batch(workers_[thread], shares_.part(step, thread), gradient, shares_.losses(thread));
    };
    learner_.step(update, add, [&](Gradient gradient, size_t rows) {
      workers_.front().harmonium.add_variance_terms([&](const Parameter& parameter) { return gradient.of(parameter); });
      for (size_t w = 0; w < plans_.size(); ++w) clip(plans_[w], gradient.of(*wings_[w].weight).flat(), rows);
    });
    learner_.once([&] { bound_.enforce(); });
    shares_.move_losses_to(losses);
  }

  void end_epoch(size_t epoch) override {
    // The best V for untrained topics is 0, where the hinge has no gradient to train them with. So V keeps its random
    // start until they have had time to follow it.
    constexpr size_t kWarmUpSteps = 30;
    if (classifier_ == nullptr) return;
    if (settings_.has_label_wing() && !settings_.has_hinge()) return derive_classifier();
    const bool is_needed = settings_.has_hinge() && epoch * context_.data.stream.steps() >= kWarmUpSteps;
    if (is_needed || epoch == epochs())
      fit_classifier(context_, c1_, c2_, [&](size_t block) { return topics_for_classifier(epoch, block); });
  }

  State state() override { return {learner_.state()}; }

  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    for (size_t w = 0; w < plans_.size(); ++w) {
      const WingPlan& plan = plans_[w];
      if (losses[w].is_finite() && losses.back().is_finite() &&
          all_within(array(plan.id, Role::kWeight).flat(), kRunawayWeight))
        continue;
      return fmt::format(
          "the wing {} is unstable. Lower {}.learning_rate (now {}) or harmonium.c2, or scale the data down with a "
          "`transform`",
          plan.id.path(), plan.table, plan.learning_rate);
    }
    return std::nullopt;
  }

 private:
  /// What one thread works with.
  struct Worker {
    Harmonium harmonium;
    Topics topics;
    std::vector<Input> batch;
    std::vector<BatchBuffer> buffers{};
    std::optional<BatchBuffer> labels{};
  };

  Parameter& array(const LayerId& layer, Role role) const { return context_.model.parameters.at(layer, role); }
  size_t epochs() const { return settings_.stretched(settings_.pretrain.epochs); }
  LayerId head() const { return LayerId::head(settings_.tasks.front().name); }

  Worker make_worker(Compute compute) const {
    std::vector<Wing> wings = wings_;
    for (Wing& wing : wings) wing.visible = Phases(compute.most_rows, wing.weight->rows());
    Worker worker{Harmonium(std::move(wings), settings_.pretrain.cd_steps, compute),
                  Topics(settings_, context_.model.parameters, compute), std::vector<Input>(plans_.size())};
    for (const WingPlan& plan : plans_) worker.buffers.push_back(context_.buffer(plan.shard, compute.most_rows));
    for (const SharedRows& target : context_.data.training.targets)
      worker.labels = context_.buffer(target, compute.most_rows);
    return worker;
  }

  std::span<const Input> views_of(const Worker& worker) const {
    return std::span(worker.batch).first(settings_.views.size());
  }

  static void gather(Worker& worker, std::span<const std::uint32_t> places) {
    for (size_t w = 0; w < worker.batch.size(); ++w) worker.batch[w] = worker.buffers[w].gather(places).window();
  }

  void drop_inputs(Worker& worker, Noise noise) const {
    for (size_t v = 0; v < settings_.views.size(); ++v)
      batch::drop_out(worker.buffers[v].batch().values, static_cast<float>(settings_.views[v].dropout), noise.with(v));
  }

  void add_batch(Worker& worker, const Step& step, GradientSum& gradient, std::span<ExactSum> losses) const {
    gather(worker, step.batch.places);
    worker.harmonium.sum_gradient(worker.batch, gradient, losses);
    if (!settings_.has_hinge()) return;
    drop_inputs(worker, step.noise);
    worker.topics.add_hinge(views_of(worker), worker.labels->gather(step.batch.places).window(), classifier_->values(),
                            static_cast<float>(c2_ * settings_.tasks.front().weight), gradient, losses.back());
  }

  /// They have room for no rows.
  std::vector<Wing> make_wings() const {
    std::vector<Wing> wings;
    for (const WingPlan& plan : plans_) {
      const bool is_label = wings.size() == settings_.views.size();
      wings.emplace_back(context_.model.parameters, plan.id, units_of(plan.type), plan.groups, is_label, 0);
    }
    return wings;
  }

  std::vector<DensityBound::RealWing> real_wings() const {
    std::vector<DensityBound::RealWing> wings;
    for (const WingPlan& plan : plans_) {
      if (plan.is_real()) wings.push_back({&array(plan.id, Role::kWeight), &array(plan.id, Role::kSigma)});
    }
    return wings;
  }

  std::vector<Trainable> trainables() {
    std::vector<Trainable> list;
    for (size_t w = 0; w < plans_.size(); ++w) {
      add_trainables(list, context_.model.parameters, plans_[w].id, {Role::kVisibleBias},
                     plans_[w].learning_rate / plans_[w].excess(), settings_.pretrain.weight_decay);
      list.push_back({.parameter = wings_[w].variances.get(), .learning_rate = 0, .weight_decay = 0, .is_bias = true});
    }
    return list;
  }

  /// It is not trained, so each rank has its own.
  void start_sigma(const WingPlan& plan) {
    if (!plan.is_real()) return;
    std::ranges::transform(
        plan.statistics.deviation, array(plan.id, Role::kSigma).flat().begin(), [](double deviation) {
          return std::isnormal(static_cast<float>(deviation * deviation)) ? static_cast<float>(deviation) : 1;
        });
  }

  void start_wing(const WingPlan& plan) {
    plan.start_visible_bias(context_);
    // Long rows would start with large topics, for the same reason that they need a low rate.
    scale(array(plan.id, Role::kWeight).flat(), static_cast<float>(1 / std::sqrt(plan.excess())));
    if (!plan.is_real()) return;
    const auto bias = array(plan.id, Role::kVisibleBias).flat();
    const auto sigma = array(plan.id, Role::kSigma).flat();
    for (size_t c = 0; c < sigma.size(); ++c) bias[c] /= sigma[c] * sigma[c];
  }

  /// Mean field can lock on to one column of a count wing, and its gradient then grows with the square of the row's
  /// total. An ordinary gradient is about three row lengths long.
  void clip(const WingPlan& plan, std::span<float> slope, size_t rows) const {
    const double longest = 10 * std::sqrt(12 * plan.excess()) * std::max(1.0, c2_ / 10) * static_cast<double>(rows);
    const double length = std::sqrt(precise_dot(slope, slope));
    if (length > longest) scale(slope, static_cast<float>(longest / length));
  }

  /// A block's topics as the hinge term sees them, so that both halves of the descent lower the same objective.
  Matrix topics_for_classifier(size_t epoch, size_t block) {
    const Stream& stream = context_.data.stream;
    context_.data.feed.turn_to(block, block + 1 < stream.blocks() ? std::optional(block + 1) : std::nullopt);
    const std::span rows = stream.rows_in(block);
    const size_t lanes = std::max<size_t>(1, stream.lanes());
    std::vector<std::uint32_t> places(rows.size());
    std::iota(places.begin(), places.end(), 0);
    Matrix topics(rows.size(), context_.model.dimensions());
    learner_.crew().run([&](size_t thread) {
      Worker& worker = workers_[thread];
      const Range own = shares_.lanes(thread);
      for (size_t first = own.first; first < rows.size(); first += lanes) {
        const size_t count = std::min(own.count(), rows.size() - first);
        gather(worker, std::span(places).subspan(first, count));
        if (settings_.has_hinge())
          drop_inputs(worker, {Key(settings_.seed).with("classifier").with(epoch), rows.subspan(first, count)});
        copy(worker.topics.embed(views_of(worker)), topics.window().slice_rows(first, count));
      }
    });
    return topics;
  }

  /// With the topics integrated out, a label wing scores class y by V_y . v + |V_y|^2 / 2 + its bias.
  void derive_classifier() {
    const ConstWindow wing = array(plans_.back().id, Role::kWeight).values();
    const std::span wing_bias = array(plans_.back().id, Role::kVisibleBias).flat();
    for (size_t c = 0; c < wing.rows; ++c) {
      for (size_t k = 0; k < wing.columns; ++k) classifier_->values()(k, c) = wing(c, k);
      array(head(), Role::kBias).flat()[c] = dot(wing.row(c), wing.row(c)) / 2 + wing_bias[c];
    }
  }

  Context context_;
  const Settings& settings_;
  double c1_;
  double c2_;
  std::vector<WingPlan> plans_;
  std::vector<Wing> wings_;
  DensityBound bound_;
  Learner learner_;
  LaneShares shares_;
  std::vector<Worker> workers_;
  Parameter* classifier_ = nullptr;
};

}  // namespace

/// Each pair of C1 and C2 starts afresh.
Plan plan_harmonium(const TrainedModel& model) {
  const Settings& settings = model.settings;
  const auto plan_stage = [&](double c1, double c2) {
    StagePlan stage{"harmonium", 0, settings.stretched(settings.pretrain.epochs), StagePlan::Validation::kSelection,
                    [=](const Context& context) { return std::make_unique<HarmoniumStage>(context, c1, c2); }};
    stage.anneals = true;
    stage.predicts_midway = settings.has_hinge() || settings.has_label_wing();
    return stage;
  };
  Plan plan{};
  add_candidates(settings.harmonium, plan_stage, plan);
  return plan;
}

}  // namespace manywing
