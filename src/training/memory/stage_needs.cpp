#include "models/tasks/agreement.h"
#include "models/tasks/unit_targets.h"
#include "optimization/conjugate_gradients.h"
#include "similarity/similarity.h"
#include "training/memory/needs.h"
#include "training/stage.h"
#include "training/topics/first_topics.h"

namespace manywing {
namespace {

using Cause = Need::Cause;
using Holder = Need::Holder;

/// A weight that a stage learns. Its biases are too small to count.
struct Weight {
  double inputs;
  double units;
  const RowSize* sparse_inputs = nullptr;
  bool is_updated_sparsely = false;

  double size() const { return inputs * units; }
};

/// What sets one stage's memory apart.
struct StageShape {
  std::vector<Weight> weights{};
  double state_runs = 0;  ///< of the weights' size, beside the weights and their gradient
  bool holds_gradient = false;
  double visible_biases = 0;  ///< arrays with a value for each input of a weight
  double products = 1;        ///< that a row adds to each weight's gradient
  double kept_outputs = 0;
  Moment others{};
};

Weight weight_for(const Job& job, const LayerId& layer) {
  const ParameterShape& shape = job.shapes.at(layer.path(Role::kWeight));
  return {static_cast<double>(shape.rows), static_cast<double>(shape.columns)};
}

/// For this rank's rows of a batch. Each thread's buffer has room for the longest rows.
double batch_bytes(const Job& job, const RowSize& size) {
  const double cells = size.is_sparse ? job.threads * size.most_values(std::ceil(job.own_lanes() / job.threads))
                                      : job.own_lanes() * size.width;
  return floats(cells * ((size.is_sparse ? 2 : 1) + (size.gaps ? 2 : 0)));
}

double target_width(const Job& job, size_t task) {
  if (job.settings().tasks[task].is_agreement())
    return job.dimensions() + static_cast<double>(Likeness::columns(job.model->view_widths()));
  const RowSize& size = job.sizes.at(job.model->schema.tasks[task].key);
  const auto longest = size.is_sparse ? std::optional(static_cast<size_t>(size.longest)) : std::nullopt;
  return static_cast<double>(UnitTargets::width_for(static_cast<size_t>(size.width), longest));
}

/// Of a task that compares `own` rows, which some threads share, with `all`.
double comparison_bytes(const Job& job, size_t task, double own, double all, double threads) {
  return floats(2 * own * all + threads * all * (job.dimensions() + target_width(job, task)));
}

StageShape rbm_shape(const Job& job, const StagePlan& plan) {
  StageShape stage{.state_runs = job.settings().pretrain.momentum > 0 ? 1.0 : 0.0, .visible_biases = 1, .products = 2};
  const auto add = [&](const LayerId& layer, const RowSize* view, bool has_coding = false) {
    if (job.model->is_inherited(layer)) return;
    const Weight weight = weight_for(job, layer);
    stage.weights.push_back(weight);
    stage.kept_outputs += view == nullptr ? weight.inputs : 0;
    const double input = view == nullptr ? floats(job.own_lanes() * weight.inputs) : batch_bytes(job, *view);
    stage.others.push_back({Cause::kBatch, input + floats(job.own_lanes() * (2 * weight.inputs + 3 * weight.units))});
    if (has_coding) {
      const auto cuts = job.shapes.find(layer.path(Role::kCutPoints));
      const double slopes = cuts == job.shapes.end() ? 0 : static_cast<double>(cuts->second.columns);
      stage.others.push_back(
          {Cause::kBatch, floats(job.own_lanes() * (2 * weight.inputs + weight.units + 2 * slopes))});
    }
    const auto levels = static_cast<double>(job.settings().pretrain.temperatures);
    if (levels == 1) return;
    stage.others.push_back({Cause::kBatch, floats(job.own_lanes() * (weight.inputs + levels * weight.units))});
    // A checkpoint gathers the chains of all lanes.
    const auto lanes = static_cast<double>(job.settings().batch_size);
    stage.others.push_back({Cause::kBatch, floats(2 * lanes * levels * weight.units)});
  };
  if (plan.name == "joint") add(LayerId::joint(plan.layer), nullptr);
  for (const ViewSettings& view : job.settings().views) {
    if (plan.name == "views" && plan.layer < view.hidden.size())
      add(LayerId::of_view(view.name, plan.layer), plan.layer == 0 ? &job.sizes.at("views." + view.name) : nullptr,
          plan.layer == 0 && !traits_of(view.type).coding.empty());
  }
  return stage;
}

StageShape finetune_shape(const Job& job) {
  const Settings& settings = job.settings();
  const FinetuneSettings& finetune = settings.finetune;
  const bool is_full_batch = finetune.optimizer == Method::kConjugateGradients;
  const double with_sgd = finetune.momentum > 0 ? 1 : 0;
  const double with_others = is_full_batch ? ConjugateGradients::kVectors : 2;
  StageShape stage{.state_runs = finetune.optimizer == Method::kSgd ? with_sgd : with_others,
                   .holds_gradient = is_full_batch,
                   .products = settings.has_agreement() ? 3.0 : 1.0};
  const auto add = [&](const LayerId& layer, const RowSize* view) {
    if (finetune.freezes(layer)) return;
    Weight& weight = stage.weights.emplace_back(weight_for(job, layer));
    if (view != nullptr && view->is_sparse) weight.sparse_inputs = view;
    weight.is_updated_sparsely = weight.sparse_inputs != nullptr && finetune.sparse_updates && !is_full_batch;
  };
  double pass = floats(2 * job.own_lanes() * job.units());
  for (const ViewSettings& view : settings.views) {
    const RowSize& size = job.sizes.at("views." + view.name);
    pass += batch_bytes(job, size);
    for (size_t depth = 0; depth < view.hidden.size(); ++depth)
      add(LayerId::of_view(view.name, depth), depth == 0 ? &size : nullptr);
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) add(LayerId::joint(depth), nullptr);
  stage.others.push_back({Cause::kBatch, pass * (settings.has_agreement() ? 4 : 1)});
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    const TaskSettings& task = settings.tasks[t];
    if (task.has_head()) add(LayerId::head(task.name), nullptr);
    const double target = task.is_agreement() ? 0 : batch_bytes(job, job.sizes.at("tasks." + task.name));
    const double own = task.has_head() ? floats(job.own_lanes() * job.sizes.at("tasks." + task.name).width)
                                       : comparison_bytes(job, t, job.own_lanes(), job.lanes, job.threads);
    stage.others.push_back({Cause::kBatch, target + own});
  }
  if (!finetune.freeze.empty()) stage.kept_outputs = kept_outputs(*job.model);
  return stage;
}

Moment classifier_needs(const Job& job) {
  const double topics = job.dimensions();
  const double classes = job.sizes.at("tasks." + job.settings().tasks.front().name).width;
  // The root gathers the topics of all rows, sorts them, and gives each row a double for each class.
  const double solving = std::max(2 * topics + 24, topics + 2 * classes + 8);
  return {{Cause::kTopics, floats(job.training_rows * solving + 4 * topics * classes), Holder::kRoot},
          {Cause::kTopics, job.spills() ? 0 : floats(job.own_rows() * topics)}};
}

StageShape harmonium_shape(const Job& job) {
  const Settings& settings = job.settings();
  const double topics = job.dimensions();
  StageShape stage{.state_runs = settings.pretrain.momentum > 0 ? 1.0 : 0.0,
                   .holds_gradient = true,
                   .visible_biases = 2,
                   .products = 3};
  double widest_real = 0;
  for (const ViewSettings& view : settings.views) {
    const RowSize& size = job.sizes.at("views." + view.name);
    stage.weights.push_back({size.width, topics});
    stage.others.push_back({Cause::kBatch, batch_bytes(job, size) + floats(2 * job.own_lanes() * size.width)});
    if (view.type == ViewType::kReal) widest_real = std::max(widest_real, size.width);
  }
  stage.others.push_back({Cause::kBatch, floats(4 * job.own_lanes() * topics)});
  if (widest_real > 0) stage.others.push_back({Cause::kTopics, floats((5 * topics + widest_real) * topics)});
  if (settings.tasks.empty()) return stage;
  const double classes = job.sizes.at("tasks." + settings.tasks.front().name).width;
  if (settings.has_label_wing()) stage.weights.push_back({classes, topics});
  if (settings.has_label_wing() && !settings.has_hinge()) return stage;
  stage.others = stage.others + classifier_needs(job);
  return stage;
}

Moment em_needs(const Job& job) {
  const Settings& settings = job.settings();
  const std::vector<size_t> widths = job.model->view_widths();
  double sums = 0;
  double tables = 0;
  double point = 0;
  double items = 0;
  for (size_t v = 0; v < widths.size(); ++v) {
    const RowSize& size = job.sizes.at("views." + settings.views[v].name);
    const bool is_real = settings.views[v].type == ViewType::kReal;
    sums += size.width * job.dimensions() * (is_real ? 3 : 1);
    tables += is_real ? size.width * job.dimensions() : 0;
    point += static_cast<double>(std::min(widths[v], FirstTopics::kMostColumns));
    items += is_real ? kMostRegions : size.is_sparse ? size.longest : size.width;
  }
  const auto state = static_cast<double>(posterior_state_size(settings, widths));
  const double sample = std::min<double>(job.training_rows, FirstTopics::kSampleRows);
  // The statistics are summed through a copy. A checkpoint's states are gathered on the root, and read by every rank.
  return {{Cause::kModel, floats(job.parameters())},
          {Cause::kTopics, sizeof(double) * (sums + job.threads * (sums + 2 * tables + 5 * items * job.dimensions()))},
          {Cause::kTopics, floats(state * (3 * job.own_rows() + job.training_rows))},
          {Cause::kTopics, floats(state * job.training_rows + 4 * sample * point), Holder::kRoot}};
}

/// The store of a Learner, and the outboxes of its ranks.
Moment learner_needs(const Job& job, const StageShape& stage) {
  const ParallelSettings& parallel = job.settings().parallel;
  const bool has_copies = job.team < job.ranks;
  const bool sends_gradient = has_copies && parallel.average_every == 1;
  const double outer_runs = parallel.average_every > 1 && parallel.outer_momentum > 0 ? 2 : 0;
  const double room = job.own_lanes() * (job.settings().has_agreement() ? 2 : 1);
  Moment needs;
  for (const Weight& weight : stage.weights) {
    needs.push_back({Cause::kModel, floats(weight.size() * (1 + stage.state_runs + outer_runs)), Holder::kTeam});
    double reserved = 5 * (room + 16 * job.threads) * (weight.inputs + weight.units + 80);
    double written = stage.products * job.own_lanes() * (weight.inputs + weight.units);
    if (weight.sparse_inputs != nullptr) {
      written = room * weight.units + 2 * weight.sparse_inputs->most_values(room);
      reserved = 4 * job.threads * written;
    }
    // For sums in order, the rows of a bias's gradient may have to be handed over too.
    if (job.settings().reproducible)
      reserved += 5 * (room + 16 * job.threads) * (stage.visible_biases * weight.inputs + weight.units);
    if (weight.is_updated_sparsely) {
      // Each thread may sort the entries of all ranks.
      needs.push_back({Cause::kBatch, floats(written * job.ranks * 4)});
      needs.push_back({Cause::kBatch, floats(reserved * (3 * job.ranks + 2)), Holder::kEveryRank, false});
      continue;
    }
    needs.push_back({Cause::kModel, floats(weight.size()), Holder::kTeam, stage.holds_gradient || sends_gradient});
    if (has_copies) needs.push_back({Cause::kModel, floats(weight.size() / job.team)});  // what arrives
    needs.push_back({Cause::kBatch, floats(written * job.team), Holder::kTeam});
    needs.push_back({Cause::kBatch, floats(std::max(0.0, reserved - written) * job.team), Holder::kTeam, false});
    if (has_copies && job.settings().reproducible) needs.push_back({Cause::kBatch, floats(4 * written * job.ranks)});
  }
  return needs;
}

/// What is held all through training for the validation rows.
Moment validator_needs(const Job& job) {
  const Settings& settings = job.settings();
  const double rows = job.validation_rows;
  const bool searches = !settings.evaluate.relevance.empty();
  Moment needs{
      {Cause::kModel, floats(2 * kEmbeddingBlock * job.units() * job.threads)},
      {Cause::kValidation, floats(rows * job.dimensions() * (settings.has_agreement() ? 9 : 3)), Holder::kRoot},
      {Cause::kValidation, searches ? Similarity::working_memory(static_cast<size_t>(rows)) : 0}};
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    if (settings.tasks[t].has_head()) {
      needs.push_back({Cause::kModel, floats(kEmbeddingBlock * job.sizes.at(job.model->schema.tasks[t].key).width)});
      continue;
    }
    const double batch = std::min(job.lanes, rows);
    needs.push_back({Cause::kBatch, comparison_bytes(job, t, batch, batch, 1), Holder::kRoot});
    needs.push_back({Cause::kValidation, floats(3 * rows * target_width(job, t)), Holder::kRoot});
  }
  return needs;
}

/// Of the fitting of a multilabel task's threshold.
Moment threshold_needs(const Job& job, size_t task) {
  constexpr double kMostRows = 5000;
  const double rows = std::min(kMostRows, job.validation_rows < 50 ? job.training_rows : job.validation_rows);
  double row = floats(job.dimensions() + 6 * job.sizes.at(job.model->schema.tasks[task].key).width);
  for (const Encoding& view : job.model->schema.views) row += job.sizes.at(view.key).bytes();
  return {{Cause::kValidation, rows * row, Holder::kRoot}, {Cause::kModel, floats(job.parameters())}};
}

}  // namespace

double Job::parameters() const {
  double total = 0;
  for (const auto& [path, shape] : shapes) total += static_cast<double>(shape.rows * shape.columns);
  return total;
}

double Job::units() const {
  size_t total = 0;
  for (const size_t units : settings().joint.hidden) total += units;
  for (const ViewSettings& view : settings().views) {
    for (const size_t units : view.hidden) total += settings().is_layered() ? units : 0;
  }
  return static_cast<double>(total);
}

double kept_outputs(const TrainedModel& model) {
  const Settings& settings = model.settings;
  if (!settings.is_layered() || (pretraining_epochs(settings) == 0 && settings.finetune.freeze.empty())) return 0;
  size_t above_views = 0;
  for (const ViewSettings& view : settings.views) above_views += std::ranges::max(view.hidden);
  size_t most = above_views;
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) {
    const bool is_below_another = depth + 1 < settings.joint.hidden.size();
    if (is_below_another || settings.finetune.freezes(LayerId::joint(depth)))
      most = std::max(most, settings.joint.hidden[depth]);
  }
  return static_cast<double>(most);
}

std::vector<Moment> training_needs(const Job& job) {
  const Settings& settings = job.settings();
  const Moment always = loaded_rows(job) + validator_needs(job);
  if (settings.is_topic_model()) {
    if (settings.tasks.empty()) return {always + em_needs(job)};
    return {always + em_needs(job),
            always + classifier_needs(job) + Moment{{Cause::kModel, floats(2 * job.parameters())}}};
  }
  const Plan plan = plan_training(*job.model);
  std::vector<Moment> moments;
  for (const StagePlan& own : plan.stages) {
    if (own.epochs == 0) continue;
    const bool selects = own.validation == StagePlan::Validation::kSelection;
    const StageShape stage = settings.is_harmonium() ? harmonium_shape(job)
                             : selects               ? finetune_shape(job)
                                                     : rbm_shape(job, own);
    double trained = 0;
    for (const Weight& weight : stage.weights) trained += weight.size();
    const Moment learner = learner_needs(job, stage);

    // As a stage starts and ends, each rank has its own weights, and of the store only the weights are touched.
    Moment start = learner;
    for (Need& need : start) need.is_touched = false;
    start.push_back({Cause::kModel, floats(job.parameters())});
    const bool may_keep_earlier = !own.anneals || !own.candidate.empty();
    const bool keeps_best = selects && plan.select != Selector::kLast && job.validation_rows > 0 && may_keep_earlier;
    const Need best{Cause::kModel, keeps_best ? floats(job.parameters()) : 0, Holder::kRoot};
    moments.push_back(always + start);
    moments.push_back(always + Moment{{Cause::kModel, floats(job.parameters())},
                                      {Cause::kModel, floats(trained), Holder::kTeam},
                                      best});
    const Moment running{{Cause::kModel, floats(job.parameters() - trained)},
                         {Cause::kRows, job.spills() ? 0 : floats(stage.kept_outputs * job.own_rows())},
                         best};
    moments.push_back(always + learner + stage.others + running);
    // A harmonium makes its starting values anew, beside the store.
    if (settings.is_harmonium()) moments.back().push_back({Cause::kModel, floats(trained), Holder::kEveryRank, false});
  }
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    if (settings.tasks[t].outcome() == Outcome::kLabelSet) moments.push_back(always + threshold_needs(job, t));
  }
  return moments;
}

}  // namespace manywing
