#include "config/resolve.h"

#include "config/auto_batch.h"
#include "config/write.h"
#include "core/errors.h"
#include "core/limits.h"

namespace manywing {
namespace {

void check_freeze(const Settings& settings) {
  Words parts{"views", "joint"};
  for (const ViewSettings& view : settings.views) {
    parts.push_back("views/" + view.name);
    for (size_t depth = 0; depth < view.hidden.size(); ++depth)
      parts.push_back(LayerId::of_view(view.name, depth).path());
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) parts.push_back(LayerId::joint(depth).path());
  const bool top_is_frozen = settings.finetune.freezes(LayerId::joint(settings.joint.hidden.size() - 1));
  if (top_is_frozen && !settings.tasks.empty() && std::ranges::none_of(settings.tasks, &TaskSettings::has_head)) {
    refuse("finetune.freeze must leave the last joint layer free: the task {} has no weights of its own.",
           settings.tasks.front().name);
  }
  for (const std::string& part : settings.finetune.freeze) {
    if (std::ranges::count(parts, part) == 0)
      refuse("finetune.freeze: the model has no \"{}\". {}", part, suggest(part, parts));
  }
}

/// For the models with one layer of topics.
void check_topics(const Settings& settings) {
  const bool needs_labels = settings.has_hinge() || settings.has_label_wing();
  const bool has_one_class_task = settings.tasks.size() == 1 && settings.tasks[0].outcome() == Outcome::kClass &&
                                  settings.tasks[0].type != TaskType::kOrdinal;
  if (!has_one_class_task && (needs_labels || !settings.tasks.empty())) {
    refuse(
        "model = \"{}\" takes {} task, with type = \"multiclass\". Keep or add one such as [tasks.class], and set "
        "enabled = false on any other.",
        name_of(settings.model), needs_labels ? "exactly one" : "at most one");
  }
  const char* const kind = settings.is_harmonium() ? "harmonium" : "topic model";
  for (const ViewSettings& view : settings.views) {
    if (!traits_of(view.type).coding.empty())
      refuse("views.{} has the type \"{}\", which only a DBN has units for. Use \"real\".", view.name,
             name_of(view.type));
  }
  if (settings.joint.hidden.size() != 1)
    refuse("A {} has one layer: joint.hidden must be its number of topics, such as [20].", kind);
  if (!settings.finetune.freeze.empty())
    refuse("finetune.freeze is for a DBN: a {} trains all its weights. Remove it.", kind);
  if (settings.pretrain.temperatures > 1)
    refuse("pretrain.temperatures is for RBMs: a {} has no chains. Remove it.", kind);
  if (settings.pretrain.epochs == 0)
    refuse("pretrain.epochs is a {}'s number of epochs, and must be at least 1.", kind);
  if (settings.harmonium.c1.empty() || settings.harmonium.c2.empty())
    refuse("harmonium.c1 and harmonium.c2 each need a value.");
}

void check_topic_model(const Settings& settings) {
  check_topics(settings);
  if (settings.joint.hidden.front() > limits::kClusters)
    refuse("joint.hidden asks for {} topics, and a topic model has at most {}.", settings.joint.hidden.front(),
           limits::kClusters);
  if (!settings.init_from.empty()) refuse("A topic model cannot start from another model. Remove init_from.");
  if (settings.model == ModelKind::kCorrLda &&
      std::ranges::count(settings.views, ViewType::kReal, &ViewSettings::type) == 0)
    refuse("model = \"corr_lda\" needs a view with type = \"real\", whose regions give the words their topics.");
}

class Resolver {
 public:
  Resolver(Draft draft, const DataFacts& data) : settings_(std::move(draft.settings)), given_(std::move(draft.given)) {
    by_default("data.test_fraction", settings_.data.test_fraction, data.has_splits ? 0 : 0.2);
    const HeldOut held_out = held_out_rows(settings_.data, data);
    training_rows_ = std::max<size_t>(1, data.rows - held_out.validation - held_out.test);
  }

  Settings run(const RankFacts& job) {
    const bool is_auto = settings_.batch_size == 0;
    if (is_auto) settings_.batch_size = kUsualBatch;
    if (settings_.reproducible && settings_.parallel.average_every > 1) {
      refuse(
          "With parallel.average_every above 1 the result depends on the ranks, so it cannot go with reproducible = "
          "true. Remove one.");
    }
    if (settings_.reproducible && settings_.parallel.wire == Precision::kBfloat16) {
      refuse(
          "With parallel.wire = \"bfloat16\" the result depends on the ranks, so it cannot go with "
          "reproducible = true. Remove one.");
    }
    // `init` proposes ordinal views, and its config must go on working with another `model` or a `transform` on top.
    for (ViewSettings& view : settings_.views) {
      if (view.type == ViewType::kOrdinal && (!settings_.is_layered() || !view.transform.empty()))
        view.type = ViewType::kReal;
    }
    if (settings_.is_layered()) complete_dbn();
    if (settings_.is_harmonium()) complete_harmonium();
    if (settings_.is_topic_model()) complete_topic_model();
    for (ViewSettings& view : settings_.views) complete_view(view);
    for (TaskSettings& task : settings_.tasks) complete_task(task);
    if (is_auto) choose_batch(settings_, given_, training_rows_, job);
    return settings_;
  }

 private:
  template <class T>
  void by_default(const std::string& key, T& setting, std::type_identity_t<T> value) const {
    if (!given_.contains(key)) setting = std::move(value);
  }

  /// `usual` epochs, or as many more as it takes to make `updates` steps.
  size_t epochs_for(size_t usual, size_t updates) const {
    const size_t steps = (training_rows_ + settings_.batch_size - 1) / settings_.batch_size;
    return std::max(usual, (updates + steps - 1) / steps);
  }

  void complete_dbn() {
    PretrainSettings& pretrain = settings_.pretrain;
    FinetuneSettings& finetune = settings_.finetune;
    if (settings_.is_network()) by_default("finetune.activation", finetune.activation, Activation::kRelu);
    const bool is_relu = finetune.activation == Activation::kRelu;
    const bool is_adamw = finetune.optimizer == Method::kAdamW;
    by_default("joint.hidden", settings_.joint.hidden, {200});
    by_default("joint.learning_rate", settings_.joint.learning_rate, traits_of(ViewType::kBinary).learning_rate);
    by_default("pretrain.epochs", pretrain.epochs, is_relu ? 0 : epochs_for(50, 1500));
    by_default("pretrain.cd_steps", pretrain.cd_steps, 1);
    by_default("pretrain.persistent", pretrain.persistent, pretrain.temperatures > 1);
    by_default("pretrain.momentum", pretrain.momentum, 0.5);
    by_default("pretrain.weight_decay", pretrain.weight_decay, 0.0002);
    by_default("finetune.epochs", finetune.epochs,
               finetune.optimizer == Method::kConjugateGradients ? 100 : epochs_for(20, 1000));
    by_default("finetune.learning_rate", finetune.learning_rate, is_adamw ? 0.001 : 0.01);
    by_default("finetune.weight_decay", finetune.weight_decay, is_adamw ? 0.01 : 0.0001);
    by_default("evaluate.gallery", settings_.evaluate.gallery, Gallery::kOwnSplit);
    if (finetune.schedule == Schedule::kLinear && finetune.optimizer != Method::kConjugateGradients)
      by_default("finetune.select", finetune.select, Selector::kLast);
    if (settings_.tasks.empty()) finetune.epochs = 0;
    if (pretrain.temperatures > 1 && !pretrain.persistent)
      refuse("pretrain.temperatures above 1 needs chains that live on. Set pretrain.persistent = true.");
    // Scripts may set pretrain.epochs on what `init` writes for data without labels. That only earns a warning.
    if (is_relu && ((pretrain.epochs > 0 && !settings_.has_agreement()) || settings_.tasks.empty())) {
      refuse("finetune.activation = \"relu\" needs a task, and pretrain.epochs = 0: the RBMs have sigmoid units.");
    }
    if (std::ranges::count_if(settings_.tasks, &TaskSettings::is_agreement) > 1)
      refuse("A model takes one task of the type \"agreement\", which covers all views. Remove the others.");
    check_freeze(settings_);
  }

  void complete_harmonium() {
    PretrainSettings& pretrain = settings_.pretrain;
    by_default("joint.hidden", settings_.joint.hidden, {20});
    by_default("joint.learning_rate", settings_.joint.learning_rate, kWingRate);
    by_default("pretrain.epochs", pretrain.epochs, epochs_for(20, 700));
    by_default("pretrain.cd_steps", pretrain.cd_steps, 3);
    by_default("pretrain.momentum", pretrain.momentum, 0.9);
    // The hinge needs heavy decay to generalise. The likelihood alone is too weak a force to bear it.
    by_default("pretrain.weight_decay", pretrain.weight_decay, settings_.has_hinge() ? 1 : 0.001);
    by_default("evaluate.gallery", settings_.evaluate.gallery, Gallery::kTraining);
    leave_unused({"finetune.epochs", "finetune.learning_rate", "finetune.weight_decay"});
    if (settings_.model == ModelKind::kTwh) settings_.harmonium = {};  // It has no SVM.
    check_topics(settings_);
  }

  void complete_topic_model() {
    by_default("joint.hidden", settings_.joint.hidden, {20});
    by_default("pretrain.epochs", settings_.pretrain.epochs, 30);
    // Shares that add up to 1 are far shorter than a harmonium's topics.
    by_default("harmonium.c1", settings_.harmonium.c1, {0.002});
    by_default("evaluate.gallery", settings_.evaluate.gallery, Gallery::kTraining);
    leave_unused({"joint.learning_rate", "pretrain.cd_steps", "pretrain.momentum", "pretrain.weight_decay",
                  "finetune.epochs", "finetune.learning_rate", "finetune.weight_decay"});
    check_topic_model(settings_);
  }

  void leave_unused(const Words& keys) {
    for (const std::string& key : keys) {
      if (!given_.contains(key)) settings_.unused_keys.insert(key);
    }
  }

  void complete_view(ViewSettings& view) const {
    ViewTraits usual = traits_of(view.type);
    if (settings_.is_harmonium()) {
      usual.learning_rate = kWingRate;
      if (view.domain() == Domain::kReal) usual.transform = {"standardize", "balance"};
      // The likelihood of a row grows with its total, and with hundreds of words it would drown every other term.
      if (view.domain() == Domain::kCount) usual.transform = {"sqrt", "unit"};
    }
    if (settings_.is_topic_model() && view.domain() == Domain::kCount) usual.transform = {};
    // Under a Gaussian, a mark would outweigh all values, and the topics would only tell which cells are missing.
    if (settings_.is_topic_model() && view.type == ViewType::kReal && view.missing == Missing::kMark)
      view.missing = Missing::kIgnore;
    by_default("views." + view.name + ".transform", view.transform, usual.transform);
    by_default("views." + view.name + ".learning_rate", view.learning_rate, usual.learning_rate);
  }

  void complete_task(TaskSettings& task) {
    const std::string prefix = "tasks." + task.name + ".";
    if (task.is_agreement()) {
      forbid(task, {"array", "transform", "mask", "exclude", "words", "missing"},
             "the type \"agreement\" does not take: it learns from the views");
      task.array.clear();
    }
    const auto view = std::ranges::find(settings_.views, task.array, &ViewSettings::array);
    const bool is_view = view != settings_.views.end();
    const bool reconstructs = is_view && traits_of(view->type).coding.empty() &&
                              (task.domain() == Domain::kReal || task.domain() == view->domain());
    by_default(prefix + "mask", task.mask, is_view ? view->mask : "");
    by_default(prefix + "missing", task.missing,
               is_view && view->missing != Missing::kError ? Missing::kIgnore : Missing::kError);
    by_default(prefix + "exclude", task.exclude, is_view ? view->exclude : Words());
    by_default(prefix + "words", task.words, is_view ? view->words : 0);
    by_default(prefix + "transform", task.transform, reconstructs ? view->transform : traits_of(task.type).transform);
    by_default(prefix + "temperature", task.temperature, 0.3);
    by_default(prefix + "target_temperature", task.target_temperature, 0.1);
    if (task.type != TaskType::kMultilabel) forbid(task, {"threshold"}, "only the type \"multilabel\" takes");
    if (task.has_head()) forbid(task, {"temperature"}, "only the types \"neighbours\" and \"agreement\" take");
    if (task.type != TaskType::kNeighbours) forbid(task, {"target_temperature"}, "only the type \"neighbours\" takes");
  }

  void forbid(const TaskSettings& task, const Words& names, const std::string& reason) {
    for (const std::string& name : names) {
      const std::string key = "tasks." + task.name + "." + name;
      if (given_.contains(key)) refuse("tasks.{} has a `{}`, which {}. Remove it.", task.name, name, reason);
      settings_.unused_keys.insert(key);
    }
  }

  static constexpr double kWingRate = 0.02;

  Settings settings_;
  std::set<std::string> given_;
  size_t training_rows_;
};

}  // namespace

HeldOut held_out_rows(const DataSettings& settings, const DataFacts& data) {
  const auto share = [](double fraction, size_t rows) {
    return static_cast<size_t>(fraction * static_cast<double>(rows) + 1e-6);
  };
  const size_t test = data.has_test ? 0 : share(settings.test_fraction, data.rows);
  const size_t validation = data.has_validation ? 0 : share(settings.validation_fraction, data.rows - test);
  return {std::min(validation, settings.max_validation_rows), test};
}

Settings resolve(Draft draft, const DataFacts& data, const RankFacts& job) {
  return Resolver(std::move(draft), data).run(job);
}

Settings with_evaluation_overrides(const Settings& stored, const Words& overrides) {
  Settings settings = stored_settings({to_toml(stored), {}, overrides});
  for (const Difference& difference : differences(stored, settings)) {
    if (!difference.key.starts_with("evaluate.") && difference.key != "data.memory")
      refuse("--set: {} is fixed by training. Only evaluate.* and data.memory can change here.", difference.key);
  }
  return settings;
}

}  // namespace manywing
