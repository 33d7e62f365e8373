#include "training/harmonium/stage.h"

#include <cmath>

#include "data/field_reader.h"
#include "data/statistics.h"
#include "kernels/sampling.h"
#include "models/harmonium/density_bound.h"
#include "models/harmonium/harmonium.h"
#include "models/harmonium/svm.h"
#include "models/harmonium/topics.h"
#include "training/gather.h"
#include "training/optimizer.h"

namespace manywing {
namespace {

struct WingPlan {
  std::string name;   ///< in the log
  std::string table;  ///< of its learning rate
  std::string path;
  const UnitType* type;
  std::vector<size_t> groups;
  double learning_rate;
  Input shard;
  ColumnStatistics statistics;
  double squared_row_length = 0;  ///< on average

  /// The curvature of the objective grows with the squared length of the rows. This is how much more that is than for
  /// a dozen tags; a wing's rate is that much lower, which keeps wide and unscaled views stable.
  double excess() const { return std::max(1.0, squared_row_length / 12); }
};

std::vector<WingPlan> plan_wings(const Context& context) {
  const Settings& settings = context.settings();
  std::vector<WingPlan> plans;
  for (size_t v = 0; v < settings.views.size(); ++v) {
    const ViewSettings& view = settings.views[v];
    plans.push_back({view.name,
                     "views." + view.name,
                     "views/" + view.name + "/0",
                     &type_of(view),
                     context.model.views[v].groups(),
                     view.learning_rate.value(),
                     context.data.training.views[v],
                     {}});
  }
  if (variant_of(settings).has_label_wing) {
    const std::string& task = settings.tasks.front().name;
    plans.push_back({task + "/wing",
                     "joint",
                     "tasks/" + task + "/wing",
                     &kCategoricalUnits,
                     context.model.tasks.front().groups(),
                     settings.joint.learning_rate.value(),
                     context.data.training.targets.front(),
                     {}});
  }
  for (WingPlan& plan : plans) {
    plan.statistics = column_statistics(plan.shard, context.collective);
    for (const auto* part : {&plan.statistics.mean, &plan.statistics.deviation}) {
      for (const double value : *part) plan.squared_row_length += value * value;
    }
  }
  return plans;
}

class HarmoniumStage final : public Stage {
 public:
  HarmoniumStage(const Context& context, double c1, double c2)
      : context_(context),
        variant_(variant_of(context.settings())),
        c1_(c1),
        c2_(c2),
        plans_(plan_wings(context)),
        harmonium_(make_wings(), context.settings().pretrain.cd_steps.value(), context.compute()),
        topics_(context.settings(), context.model.parameters, context.compute()),
        bound_(real_wings(), topics_.dimensions()),
        gradient_(context.gradient(trainables(), Context::Use::kWhole)),
        optimizer_(Optimizer::sgd(*gradient_, context.settings().pretrain.momentum.value())),
        batch_(plans_.size()) {
    for (const WingPlan& plan : plans_) buffers_.emplace_back(plan.shard, context.compute().most_rows);
    for (const Input& target : context.data.training.targets) labels_.emplace(target, context.compute().most_rows);
    if (labels_) classifier_ = &array(task_path() + "/weight");
  }

  Words loss_names() const override {
    Words names;
    for (const WingPlan& plan : plans_) names.push_back(plan.name);
    if (variant_.has_hinge) names.push_back(context_.settings().tasks.front().name + "/hinge");
    return names;
  }

  void begin() override {
    context_.model.reset_parameters();
    for (const WingPlan& plan : plans_) {
      if (!context_.is_inherited(plan.path)) start_wing(plan);
    }
    bound_.enforce();
  }

  void step(const Step& step, std::span<ExactSum> losses) override {
    const Settings& settings = context_.settings();
    for (size_t w = 0; w < plans_.size(); ++w) batch_[w] = buffers_[w].gather(step.batch.slots).view();
    harmonium_.sum_gradient(batch_, *gradient_, losses);
    if (variant_.has_hinge) {
      const auto views = std::span(batch_).first(settings.views.size());
      for (size_t v = 0; v < views.size(); ++v)
        drop_out(buffers_[v].batch().values, static_cast<float>(settings.views[v].dropout), step.noise.with(v));
      topics_.add_hinge(views, labels_->gather(step.batch.slots).view(), *classifier_,
                        static_cast<float>(c2_ * settings.tasks.front().weight), *gradient_, losses.back());
    }
    gradient_->end_batch();
    gradient_->finish();
    harmonium_.add_variance_terms([&](const Matrix& parameter) { return gradient_->of(parameter); });
    for (size_t w = 0; w < plans_.size(); ++w) clip(plans_[w], harmonium_.wings()[w], gradient_->rows_of(step.batch));
    const auto steps = static_cast<double>(settings.pretrain.epochs.value() * context_.data.stream.steps());
    optimizer_.update(step, static_cast<float>(1 - static_cast<double>(step.number) / steps));
    bound_.enforce();
  }

  void end_epoch(size_t epoch) override {
    // The best V for untrained topics is 0, where the hinge has no gradient to train them with. So V keeps its random
    // start until they have had time to follow it.
    constexpr size_t kWarmUpSteps = 30;
    if (!labels_) return;
    if (variant_.has_label_wing && !variant_.has_hinge) return derive_classifier();
    const bool is_needed = variant_.has_hinge && epoch * context_.data.stream.steps() >= kWarmUpSteps;
    if (is_needed || epoch == context_.settings().pretrain.epochs) fit_classifier(epoch);
  }

  State state() override {
    State state;
    optimizer_.add_to(state);
    return state;
  }

  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    for (size_t w = 0; w < plans_.size(); ++w) {
      const WingPlan& plan = plans_[w];
      if (losses[w].is_finite() && losses.back().is_finite() &&
          all_within(array(plan.path + "/weight").flat(), kRunawayWeight))
        continue;
      return fmt::format(
          "the wing {} is unstable. Lower {}.learning_rate (now {}) or harmonium.c2, or scale the data down with a "
          "`transform`",
          plan.path, plan.table, plan.learning_rate);
    }
    return std::nullopt;
  }

 private:
  Matrix& array(const std::string& path) const { return context_.model.parameters.at(path); }
  std::string task_path() const { return "tasks/" + context_.settings().tasks.front().name; }

  std::vector<Wing> make_wings() const {
    std::vector<Wing> wings;
    for (const WingPlan& plan : plans_) {
      const bool is_label = wings.size() == context_.settings().views.size();
      wings.emplace_back(context_.model.parameters, plan.path, *plan.type, plan.groups, is_label,
                         context_.compute().most_rows);
    }
    return wings;
  }

  std::vector<DensityBound::RealWing> real_wings() const {
    std::vector<DensityBound::RealWing> wings;
    for (const WingPlan& plan : plans_) {
      if (plan.type->domain == Domain::kReal)
        wings.push_back({&array(plan.path + "/weight"), &array(plan.path + "/sigma")});
    }
    return wings;
  }

  std::vector<Trainable> trainables() {
    std::vector<Trainable> list;
    for (size_t w = 0; w < plans_.size(); ++w) {
      add_trainables(list, context_.model.parameters, plans_[w].path, {"weight", "visible_bias"},
                     plans_[w].learning_rate / plans_[w].excess(), context_.settings().pretrain.weight_decay.value());
      list.push_back({plans_[w].path + "/variances", &harmonium_.wings()[w].variances, 0, 0});
    }
    return list;
  }

  void start_wing(const WingPlan& plan) {
    const auto& [mean, deviation] = plan.statistics;
    const auto bias = array(plan.path + "/visible_bias").flat();
    if (context_.settings().pretrain.visible_bias == "data")
      std::ranges::transform(mean, bias.begin(), plan.type->bias_for_mean);
    // Long rows would start with large topics, for the same reason that they need a low rate.
    scale(array(plan.path + "/weight").flat(), static_cast<float>(1 / std::sqrt(plan.excess())));
    if (plan.type->domain != Domain::kReal) return;
    const auto sigma = array(plan.path + "/sigma").flat();
    for (size_t c = 0; c < sigma.size(); ++c) {
      sigma[c] = std::isnormal(static_cast<float>(deviation[c] * deviation[c])) ? static_cast<float>(deviation[c]) : 1;
      bias[c] /= sigma[c] * sigma[c];
    }
  }

  /// Mean field can lock on to one column of a count wing, and its gradient then grows with the square of the row's
  /// total. An ordinary gradient is about three row lengths long.
  void clip(const WingPlan& plan, const Wing& wing, size_t rows) {
    const std::span slope(gradient_->of(*wing.weight).data, wing.weight->size());
    const double longest = 10 * std::sqrt(12 * plan.excess()) * std::max(1.0, c2_ / 10) * static_cast<double>(rows);
    const double length = std::sqrt(precise_dot(slope, slope));
    if (length > longest) scale(slope, static_cast<float>(longest / length));
  }

  /// The shard's topics as the hinge term sees them, so that both halves of the descent lower the same objective.
  Matrix topics_for_classifier(size_t epoch) const {
    const Settings& settings = context_.settings();
    const std::vector<Input>& views = context_.data.training.views;
    const std::span rows(context_.data.stream.shard_rows());
    const auto encoder = context_.model.encoder();
    Matrix topics(0, encoder->dimensions());
    for (size_t first = 0; first < rows.size(); first += kEncodingBlock) {
      const Noise noise{Key(settings.seed).with("classifier").with(epoch),
                        rows.subspan(first, std::min(kEncodingBlock, rows.size() - first))};
      std::vector<Field> block;
      for (size_t v = 0; v < views.size(); ++v) {
        RowStore& values =
            block.emplace_back(Field{RowStore(views[v].values.columns(), views[v].values.is_sparse()), {}}).values;
        values.append(views[v].values.slice(first, noise.rows.size()));
        if (variant_.has_hinge) drop_out(values, static_cast<float>(settings.views[v].dropout), noise.with(v));
      }
      topics.append_rows(encoder->encode(inputs_of(block)));
    }
    return topics;
  }

  /// The topics are small, so the root gathers them all, solves for V and broadcasts it.
  void fit_classifier(size_t epoch) {
    const Input& target = context_.data.training.targets.front();
    const Matrix topics = topics_for_classifier(epoch);
    const size_t width = topics.columns();
    Matrix labelled(0, width + 1);
    std::vector<std::uint32_t> numbers;
    std::vector<float> row(width + 1);
    for (size_t r = 0; r < topics.rows(); ++r) {
      target.values.for_each_nonzero(r, [&](size_t label, float /*one*/) {
        *std::ranges::copy(topics.row(r), row.begin()).out = static_cast<float>(label);
        labelled.append_row(row);
        numbers.push_back(context_.data.stream.shard_rows()[r]);
      });
    }
    const Matrix all = gather_in_file_order(labelled.view(), numbers, context_.collective);
    context_.collective.on_root("solving the SVM", [&] {
      std::vector<std::uint32_t> labels;
      for (size_t r = 0; r < all.rows(); ++r) labels.push_back(static_cast<std::uint32_t>(all(r, width)));
      const double cost = c2_ / (c1_ * static_cast<double>(std::max<size_t>(1, all.rows())));
      copy(solve_svm(all.view().slice_columns(0, width), labels, classifier_->columns(), cost).view(),
           classifier_->view());
    });
    context_.collective.broadcast(classifier_->flat());
  }

  /// With the topics integrated out, a label wing scores class y by V_y . v + |V_y|^2 / 2 + its bias.
  void derive_classifier() {
    const Matrix& wing = array(plans_.back().path + "/weight");
    for (size_t c = 0; c < wing.rows(); ++c) {
      for (size_t k = 0; k < wing.columns(); ++k) (*classifier_)(k, c) = wing(c, k);
      array(task_path() + "/bias")(0, c) =
          dot(wing.row(c), wing.row(c)) / 2 + array(plans_.back().path + "/visible_bias")(0, c);
    }
  }

  Context context_;
  HarmoniumVariant variant_;
  double c1_;
  double c2_;
  std::vector<WingPlan> plans_;
  Harmonium harmonium_;
  Topics topics_;
  DensityBound bound_;
  std::unique_ptr<Gradient> gradient_;
  Optimizer optimizer_;
  std::vector<Input> batch_;
  std::vector<BatchBuffer> buffers_;
  std::optional<BatchBuffer> labels_;
  Matrix* classifier_ = nullptr;
};

}  // namespace

std::unique_ptr<Stage> make_harmonium_stage(const Context& context, double c1, double c2) {
  return std::make_unique<HarmoniumStage>(context, c1, c2);
}

}  // namespace manywing
