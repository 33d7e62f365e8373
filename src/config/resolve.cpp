#include "config/defaults.h"
#include "config/write.h"
#include "core/errors.h"
#include "core/limits.h"

namespace manywing {
namespace {

/// The batch for which the rates and epochs of the papers' models are meant.
constexpr size_t kPapersBatch = 100;
constexpr double kWingRate = 0.02;
constexpr double kTestFraction = 0.2;
constexpr double kDirectShare = 0.5;

/// A network holds out rows only where they can be measured.
void hold_out_rows(Resolution& draft) {
  Settings& settings = draft.settings;
  const bool is_measured =
      !settings.evaluate.relevance.empty() || !std::ranges::all_of(settings.tasks, &TaskSettings::is_agreement);
  const bool may_be_tested = settings.is_network() ? is_measured : !draft.data.has_splits;
  draft.by_default("data.test_fraction", settings.data.test_fraction,
                   may_be_tested ? usual_test_fraction(draft.data) : 0);
  if (settings.is_network() && !is_measured)
    draft.by_default("data.validation_fraction", settings.data.validation_fraction, 0);
  const HeldOut held_out = held_out_rows(settings.data, draft.data);
  draft.training_rows = std::max<size_t>(1, draft.data.rows - held_out.validation - held_out.test);
  if (held_out.validation + held_out.test > 0 || (settings.is_network() && is_measured))
    draft.by_measuring("data.groups", settings.data.groups, [&] { return draft.data.repeats_ids() ? "ids" : ""; });
}

void set_dimensions(std::vector<size_t>& hidden, size_t dimensions) {
  if (dimensions > limits::kHiddenUnits)
    refuse("The embedding cannot have {} dimensions. The limit is {}.", dimensions, limits::kHiddenUnits);
  if (dimensions > 0) hidden.back() = dimensions;
}

void complete_dbn(Resolution& draft) {
  Settings& settings = draft.settings;
  PretrainSettings& pretrain = settings.pretrain;
  FinetuneSettings& finetune = settings.finetune;
  const bool is_adamw = finetune.optimizer == Method::kAdamW;
  draft.by_default("joint.hidden", settings.joint.hidden, {200});
  draft.by_default("joint.learning_rate", settings.joint.learning_rate, traits_of(ViewType::kBinary).learning_rate);
  draft.by_default("pretrain.epochs", pretrain.epochs,
                   finetune.activation == Activation::kRelu ? 0 : draft.epochs_for(50, 1500));
  draft.by_default("pretrain.persistent", pretrain.persistent, pretrain.temperatures > 1);
  draft.by_default("pretrain.momentum", pretrain.momentum, 0.5);
  draft.by_default("pretrain.weight_decay", pretrain.weight_decay, 0.0002);
  draft.by_default("finetune.epochs", finetune.epochs,
                   finetune.optimizer == Method::kConjugateGradients ? 100 : draft.epochs_for(20, 1000));
  draft.by_default("finetune.learning_rate", finetune.learning_rate, is_adamw ? 0.001 : 0.01);
  draft.by_default("finetune.weight_decay", finetune.weight_decay, is_adamw ? 0.01 : 0.0001);
  if (finetune.schedule == Schedule::kLinear && finetune.optimizer != Method::kConjugateGradients)
    draft.by_default("finetune.select", finetune.select, Selector::kLast);
  if (settings.tasks.empty()) finetune.epochs = 0;
}

void complete_harmonium(Resolution& draft) {
  Settings& settings = draft.settings;
  PretrainSettings& pretrain = settings.pretrain;
  draft.by_default("joint.hidden", settings.joint.hidden, {20});
  draft.by_default("joint.learning_rate", settings.joint.learning_rate, kWingRate);
  draft.by_default("pretrain.epochs", pretrain.epochs, draft.epochs_for(20, 700));
  draft.by_default("pretrain.cd_steps", pretrain.cd_steps, 3);
  draft.by_default("pretrain.momentum", pretrain.momentum, 0.9);
  // The hinge needs heavy decay to generalise. The likelihood alone is too weak a force to bear it.
  draft.by_default("pretrain.weight_decay", pretrain.weight_decay, settings.has_hinge() ? 1 : 0.001);
  draft.by_default("evaluate.gallery", settings.evaluate.gallery, Gallery::kTraining);
}

void complete_topic_model(Resolution& draft) {
  Settings& settings = draft.settings;
  draft.by_default("joint.hidden", settings.joint.hidden, {20});
  draft.by_default("pretrain.epochs", settings.pretrain.epochs, 30);
  // Shares that add up to 1 are far shorter than a harmonium's topics.
  draft.by_default("harmonium.c1", settings.harmonium.c1, {0.002});
  draft.by_default("evaluate.gallery", settings.evaluate.gallery, Gallery::kTraining);
}

void complete_papers_view(const Draft& draft, ViewSettings& view) {
  const Settings& settings = draft.settings;
  ViewTraits usual = traits_of(view.type);
  if (settings.is_harmonium()) {
    usual.learning_rate = kWingRate;
    if (view.domain() == Domain::kReal) usual.transform = {"standardize", "balance"};
    // The likelihood of a row grows with its total, and with hundreds of words it would drown every other term.
    if (view.domain() == Domain::kCount) usual.transform = {"sqrt", "unit"};
  }
  if (settings.is_topic_model() && view.domain() == Domain::kCount) usual.transform = {};
  // Under a Gaussian, a mark would outweigh all values, and the topics would only tell which cells are missing.
  if (settings.is_topic_model() && view.type == ViewType::kReal && view.missing == Missing::kMark)
    view.missing = Missing::kIgnore;
  draft.by_default("views." + view.name + ".transform", view.transform, usual.transform);
  draft.by_default("views." + view.name + ".learning_rate", view.learning_rate, usual.learning_rate);
}

void complete_task(const Draft& draft, TaskSettings& task) {
  const Settings& settings = draft.settings;
  const std::string prefix = "tasks." + task.name + ".";
  Words transform = traits_of(task.type).transform;
  const auto view = std::ranges::find(settings.views, task.array, &ViewSettings::array);
  if (view != settings.views.end()) {
    draft.by_default(prefix + "mask", task.mask, view->mask);
    draft.by_default(prefix + "exclude", task.exclude, view->exclude);
    draft.by_default(prefix + "words", task.words, view->words);
    const bool reconstructs =
        traits_of(view->type).coding.empty() && (task.domain() == Domain::kReal || task.domain() == view->domain());
    // What a network chooses for an input, such as principal components, would not do for an answer.
    if (reconstructs && !settings.is_network()) transform = view->transform;
  }
  draft.by_default(prefix + "transform", task.transform, transform);
}

/// A value that switches something off is true of a model that lacks it. And no override can take a key out of a
/// config, so one that changes the method leaves behind what the config said of its own.
void refuse_idle_keys(const Draft& draft) {
  const std::set<std::string> off{"0", "false", "[]", "\"\"", "\"auto\""};
  Settings as_written = draft.settings;
  std::tie(as_written.model, as_written.finetune.optimizer, as_written.finetune.activation) = draft.written_method;
  const auto idle_as_written = idle_keys(as_written);
  for (const auto& [key, value] : idle_values(draft.settings)) {
    const bool is_asked =
        draft.overridden.contains(key) || (draft.settings.config_keys.contains(key) && idle_as_written.contains(key));
    if (is_asked && !off.contains(value) && !(key == "members" && value == "1"))
      refuse("{} would have no effect: {}. Remove it.", key, idle_keys(draft.settings).at(key));
  }
}

}  // namespace

HeldOut held_out_rows(const DataSettings& settings, const DataFacts& data) {
  const auto share = [](double fraction, size_t rows) {
    return static_cast<size_t>(fraction * static_cast<double>(rows) + 1e-6);
  };
  const size_t test = data.has_test ? 0 : share(settings.test_fraction, data.rows);
  const size_t validation = data.has_validation ? 0 : share(settings.validation_fraction, data.rows - test);
  return {std::min(validation, settings.max_validation_rows), test};
}

double usual_test_fraction(const DataFacts& data) {
  return !data.has_splits || (data.is_file && !data.has_test) ? kTestFraction : 0;
}

Settings resolve(Draft given, const DataFacts& data, const RankFacts& job) {
  Resolution draft{std::move(given), data};
  Settings& settings = draft.settings;
  if (settings.is_network()) add_similarity_task(draft);
  if (!settings.is_network()) settings.disabled_tasks.clear();
  for (const TaskSettings& task : settings.tasks) {
    if (!draft.given.contains("tasks." + task.name + ".type")) refuse("tasks.{}.type is missing.", task.name);
  }
  if (settings.is_network() && learns_from_views(settings))
    draft.by_default("joint.direct", settings.joint.direct, kDirectShare);
  refuse_idle_keys(draft);

  const bool is_auto = settings.batch_size == 0;
  draft.follows_ranks = is_auto && !settings.reproducible;
  if (is_auto || !draft.given.contains("batch_size"))
    settings.batch_size = settings.is_network() ? usual_network_batch(settings) : kPapersBatch;
  hold_out_rows(draft);
  for (ViewSettings& view : settings.views) {
    if (view.domain() == Domain::kCount && data.holds_text(view))
      draft.by_default("views." + view.name + ".words", view.words, ViewFacts::kUsualWords);
    if (!settings.is_network()) complete_papers_view(draft, view);
  }
  for (TaskSettings& task : settings.tasks) complete_task(draft, task);
  if (settings.is_network()) complete_network(draft);
  if (settings.model == ModelKind::kDbn) complete_dbn(draft);
  if (settings.is_harmonium()) complete_harmonium(draft);
  if (settings.is_topic_model()) complete_topic_model(draft);
  set_dimensions(settings.joint.hidden, draft.dimensions);
  check_settings(settings);
  if (is_auto) choose_batch(draft, job);
  return settings;
}

}  // namespace manywing
