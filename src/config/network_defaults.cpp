// The defaults of model = "network". docs/method.md gives their reasons.
#include <cmath>
#include <span>

#include "config/defaults.h"
#include "core/errors.h"
#include "core/limits.h"

namespace manywing {
namespace {

bool has_labels(const TaskSettings& task) {
  return task.outcome() == Outcome::kClass || task.outcome() == Outcome::kLabelSet || task.outcome() == Outcome::kFlags;
}

bool is_whitened(const ViewSettings& view) {
  return !view.transform.empty() && view.transform.back().starts_with("whiten");
}

/// What the columns of a labelled view are like.
enum class Columns {
  kNumbers,     ///< each means something by itself, as in a table, and gets bins
  kCategories,  ///< or a few flags or counts
  kMany         ///< so many that they stand in for each other, as words, genes and the bins of a histogram do
};

Columns columns_of(const ViewSettings& view, const ViewFacts& facts) {
  const bool is_projected =
      std::ranges::any_of(view.transform, [](const std::string& step) { return step.find(':') < step.size(); });
  const bool has_numbers =
      view.type == ViewType::kReal && facts.columns <= ViewFacts::kMostWithLevels && !facts.holds_weights();
  if (view.type == ViewType::kDate || (has_numbers && !is_projected)) return Columns::kNumbers;
  return view.type == ViewType::kCategorical || facts.is_narrow() ? Columns::kCategories : Columns::kMany;
}

size_t bins_for(const ViewSettings& view, const ViewFacts& facts, size_t rows) {
  constexpr size_t kMostBins = 512;
  if (columns_of(view, facts) != Columns::kNumbers) return 0;
  const size_t for_each = std::min(ViewFacts::kMostLevels - 1, static_cast<size_t>(std::sqrt(rows)));
  if (view.type == ViewType::kDate) return 2 * for_each;
  size_t bins = 0;
  for (const size_t levels : facts.levels) bins += levels > 2 ? std::min(for_each, levels - 1) : 0;
  return std::min(bins, kMostBins);
}

size_t units_for(const ViewSettings& view, const ViewFacts& facts, bool is_unlabelled) {
  if (is_unlabelled) return !facts.is_narrow() ? 200 : facts.columns < 4 ? 20 : 50;
  const Columns columns = columns_of(view, facts);
  if (columns == Columns::kNumbers) return view.type == ViewType::kDate || facts.is_one_column ? 32 : 128;
  if (columns == Columns::kCategories) {
    const double most = facts.is_one_column ? 64 : 128;
    return static_cast<size_t>(std::clamp((facts.is_one_column ? 4 : 16) * std::sqrt(facts.columns), 8.0, most));
  }
  return facts.holds_text ? 64 : is_whitened(view) ? 400 : 200;
}

double dropout_for(const ViewSettings& view, const ViewFacts& facts, bool is_unlabelled) {
  // Few columns cannot stand in for each other.
  if (is_unlabelled) return facts.is_narrow() ? 0.2 : 0.35;
  if (columns_of(view, facts) != Columns::kMany) return 0;
  return facts.holds_text ? 0.5 : 0.2;
}

/// Each view is measured when a default first asks, so a config that gives every key reads no rows.
class MeasuredViews {
 public:
  explicit MeasuredViews(const Resolution& draft)
      : draft_(draft), as_given_(draft.settings.views), facts_(as_given_.size()), is_measured_(as_given_.size()) {}

  const ViewFacts& of(size_t view) {
    if (!is_measured_[view]) facts_[view] = measure(as_given_[view]);
    is_measured_[view] = true;
    return facts_[view];
  }

  std::span<const ViewFacts> all() {
    for (size_t view = 0; view < facts_.size(); ++view) of(view);
    return facts_;
  }

  ViewFacts of_target(const TaskSettings& task) {
    ViewSettings as_view;
    static_cast<ArraySettings&>(as_view) = task;
    as_view.type = ViewType::kReal;
    as_view.transform.clear();
    return measure(as_view, "tasks.");
  }

 private:
  ViewFacts measure(const ViewSettings& view, const std::string& table = "views.") {
    if (!meter_) meter_ = draft_.data.meter(draft_.settings.data);
    return meter_(table + view.name, view);
  }

  const Resolution& draft_;
  std::vector<ViewSettings> as_given_;
  DataFacts::Meter meter_;
  std::vector<ViewFacts> facts_;
  std::vector<bool> is_measured_;
};

/// Without labels, marks would gather the rows that lack the same cells.
Missing missing_for(ViewType type, const ViewFacts& facts, bool is_unlabelled) {
  constexpr size_t kMostMarks = 1000;
  // That a category is missing is a category too.
  const bool is_marked = type == ViewType::kCategorical
                             ? facts.lacks_cells || facts.lacks_rows
                             : facts.lacks_cells && facts.columns <= kMostMarks && !is_unlabelled;
  return is_marked ? Missing::kMark : Missing::kIgnore;
}

void complete_view(const Resolution& draft, MeasuredViews& views, size_t index, ViewSettings& view) {
  const std::string prefix = "views." + view.name + ".";
  const bool is_unlabelled = learns_from_views(draft.settings);
  const auto facts = [&]() -> const ViewFacts& { return views.of(index); };
  draft.by_measuring(prefix + "missing", view.missing, [&] { return missing_for(view.type, facts(), is_unlabelled); });
  draft.by_measuring(prefix + "transform", view.transform, [&] { return transform_for(view.type, facts(), draft); });
  draft.by_measuring(prefix + "bins", view.bins,
                     [&] { return is_unlabelled ? 0 : bins_for(view, facts(), draft.training_rows); });
  draft.by_measuring(prefix + "hidden", view.hidden,
                     [&] { return std::vector{units_for(view, facts(), is_unlabelled)}; });
  draft.by_measuring(prefix + "dropout", view.dropout, [&] { return dropout_for(view, facts(), is_unlabelled); });
  // The columns of one table come together. Of several tables, one may be lacking.
  draft.by_measuring(prefix + "drop_view", view.drop_view, [&] {
    const auto tables = std::ranges::count(views.all(), false, &ViewFacts::is_one_column);
    return !is_unlabelled && !facts().is_one_column && tables > 1 ? 0.3 : 0;
  });
}

/// A long tail would leave nothing to learn from but a few rows.
void complete_head(const Resolution& draft, MeasuredViews& views, TaskSettings& task) {
  const std::string prefix = "tasks." + task.name + ".";
  const bool is_default = task.type == TaskType::kRegression && !draft.given.contains(prefix + "transform");
  const bool has_long_tails = is_default && views.of_target(task).skewed_share > 0.5;
  if (has_long_tails) task.transform = {"unskew", "standardize"};
  draft.by_default(prefix + "calibrate", task.calibrate, task.has_logits() || has_long_tails);
}

/// It pays where a batch has few of the columns of a wide view.
bool suits_sparse_updates(const Settings& settings, std::span<const ViewFacts> views) {
  constexpr size_t kLeastColumns = 5000;
  constexpr double kMostEntriesForEachColumn = 0.5;
  return std::ranges::any_of(views, [&](const ViewFacts& view) {
    const double entries = view.nonzero_share * static_cast<double>(settings.batch_size);
    return view.columns >= kLeastColumns && !view.holds_text && entries < kMostEntriesForEachColumn;
  });
}

size_t imputer_rows(std::span<const ViewFacts> views) {
  bool lacks_values = false;
  double row_bytes = 0;
  for (const ViewFacts& view : views) {
    if (view.columns > limits::kImputedColumns) return 0;
    lacks_values = lacks_values || view.lacks_cells || view.lacks_rows;
    // A sparse row stores an index with each value.
    row_bytes += sizeof(float) * std::min(1.0, 2 * view.nonzero_share) * static_cast<double>(view.columns);
  }
  return lacks_values ? ImputeSettings::rows_for(row_bytes) : 0;
}

/// How much the layers learn, and how much noise holds them back.
struct Regime {
  std::vector<size_t> joint;
  double dropout;
  size_t epochs;
  double learning_rate = 0.002;
};

Regime regime_for(const Resolution& draft, std::span<const ViewFacts> views) {
  const Settings& settings = draft.settings;
  if (learns_from_views(settings)) return {{64}, 0, draft.epochs_for(10, 600)};
  std::set<Columns> kinds;
  for (size_t v = 0; v < views.size(); ++v) kinds.insert(columns_of(settings.views[v], views[v]));
  // The columns of a table act together, which takes depth. Many columns are learnt by heart through it.
  if (!kinds.contains(Columns::kMany)) {
    const size_t for_few_rows = draft.epochs_for(100, 500);
    return {{128, 128, 64}, 0.1, std::min(draft.epochs_for(10, 3000), for_few_rows), 0.003};
  }
  // Whitened inputs need much noise, and that takes more steps.
  if (std::ranges::any_of(settings.views, is_whitened)) return {{200}, 0.5, draft.epochs_for(20, 2000)};
  if (kinds.contains(Columns::kNumbers)) return {{128, 200}, 0.2, draft.epochs_for(20, 2000)};
  return {{200}, 0.3, draft.epochs_for(20, 1000)};
}

size_t outputs_of(const Resolution& draft) {
  size_t outputs = 0;
  for (const TaskSettings& task : draft.settings.tasks) outputs += task.has_head() ? draft.data.outputs_of(task) : 0;
  return outputs;
}

/// Members gain most on small data, where they also cost least. Each rank holds all rows and all members.
bool suits_members(const Resolution& draft, std::span<const ViewFacts> views) {
  constexpr size_t kFewestRows = 10;
  constexpr size_t kMostRows = 200'000;
  constexpr double kMostValues = 2e7;
  constexpr size_t kMostWeights = 3'000'000;
  const Settings& settings = draft.settings;
  const FinetuneSettings& finetune = settings.finetune;
  const bool wants_one_network = !settings.init_from.empty() || settings.data.memory.bytes > 0 || draft.follows_ranks ||
                                 settings.parallel.average_every > 1 || !finetune.freeze.empty() ||
                                 finetune.epochs == 0 || finetune.optimizer == Method::kConjugateGradients ||
                                 finetune.select == Selector::kRetrieval;
  if (wants_one_network || draft.training_rows < kFewestRows || draft.training_rows > kMostRows) return false;
  double values = 0;
  size_t weights = 0;
  for (size_t v = 0; v < views.size(); ++v) {
    values += views[v].nonzero_share * static_cast<double>(views[v].columns * draft.training_rows);
    weights += views[v].columns * settings.views[v].hidden.front();
  }
  return values <= kMostValues && weights <= kMostWeights;
}

/// The embedding of members must have room for all outputs. Its usual length gives way to that, up to a point.
void choose_members(Resolution& draft, MeasuredViews& views) {
  constexpr size_t kUsualMembers = 5;
  constexpr size_t kLongestEmbedding = 256;
  Settings& settings = draft.settings;
  const bool is_free = !draft.given.contains("joint.hidden") && draft.dimensions == 0;
  const bool has_heads = settings.has_heads();
  if (has_heads && (is_free || !draft.given.contains("members"))) {
    const size_t outputs = outputs_of(draft);
    size_t& dimensions = settings.joint.hidden.back();
    if (is_free) dimensions = std::max(dimensions, std::min(2 * outputs, kLongestEmbedding));
    const bool has_room = 4 * outputs <= 3 * (draft.dimensions > 0 ? draft.dimensions : dimensions);
    draft.by_measuring("members", settings.members,
                       [&] { return has_room && suits_members(draft, views.all()) ? kUsualMembers : 1; });
  }
  if (settings.trains_members_apart())
    draft.by_default("data.validation_fraction", settings.data.validation_fraction, 0);
}

}  // namespace

void add_similarity_task(Draft& draft) {
  Settings& settings = draft.settings;
  std::vector<TaskSettings> typed = settings.tasks;
  std::erase_if(typed, [&](const TaskSettings& task) { return !draft.given.contains("tasks." + task.name + ".type"); });
  const auto labels = std::ranges::find_if(typed, has_labels);
  const std::string name = labels == typed.end() ? "agreement" : labels->name + "_neighbours";
  for (const std::string& other : settings.disabled_tasks) {
    if (other != name && !draft.given.contains("tasks." + other + ".type"))
      refuse("tasks.{}.enabled switches off no task. The one that this network would add is {}.", other, name);
  }
  std::erase_if(settings.disabled_tasks, [&](const std::string& other) { return other != name; });
  const bool is_wanted =
      typed.empty() || (labels != typed.end() && std::ranges::all_of(typed, &TaskSettings::has_head));
  if (!is_wanted || settings.disabled_tasks.contains(name) || std::ranges::count(typed, name, &TaskSettings::name) > 0)
    return;

  // The config may have some of its keys already.
  auto task = std::ranges::lower_bound(settings.tasks, name, {}, &TaskSettings::name);
  if (task == settings.tasks.end() || task->name != name) task = settings.tasks.emplace(task);
  const std::string prefix = "tasks." + name + ".";
  task->name = name;
  task->type = typed.empty() ? TaskType::kAgreement : TaskType::kNeighbours;
  draft.given.insert(prefix + "type");
  draft.by_default(prefix + "array", task->array, typed.empty() ? "" : labels->array);
  if (typed.empty()) return;
  draft.by_default(prefix + "mask", task->mask, labels->mask);
  draft.by_default(prefix + "exclude", task->exclude, labels->exclude);
}

size_t usual_network_batch(const Settings& settings) {
  // Without labels, a row's neighbours must be found in its batch.
  return learns_from_views(settings) ? 256 : 100;
}

void complete_network(Resolution& draft) {
  Settings& settings = draft.settings;
  FinetuneSettings& finetune = settings.finetune;
  const bool has_heads = settings.has_heads();
  for (ViewSettings& view : settings.views)
    draft.by_default("views." + view.name + ".word_pairs", view.word_pairs, has_heads && view.words > 0);
  MeasuredViews views(draft);
  for (size_t v = 0; v < settings.views.size(); ++v) complete_view(draft, views, v, settings.views[v]);
  for (TaskSettings& task : settings.tasks) complete_head(draft, views, task);
  settings.pretrain = {};
  const auto regime = [&] { return regime_for(draft, views.all()); };
  const bool is_adamw = finetune.optimizer == Method::kAdamW;
  const bool takes_batches = finetune.optimizer != Method::kConjugateGradients;
  draft.by_measuring("joint.hidden", settings.joint.hidden, [&] { return regime().joint; });
  draft.by_default("finetune.activation", finetune.activation, Activation::kRelu);
  draft.by_measuring("finetune.epochs", finetune.epochs, [&] { return takes_batches ? regime().epochs : 100; });
  draft.by_default("finetune.schedule", finetune.schedule, takes_batches ? Schedule::kLinear : Schedule::kConstant);
  draft.by_measuring("finetune.learning_rate", finetune.learning_rate,
                     [&] { return is_adamw ? regime().learning_rate : 0.01; });
  draft.by_default("finetune.weight_decay", finetune.weight_decay, is_adamw ? 0.05 : 0.0001);
  // Cosines go on improving after their loss has turned.
  draft.by_default("finetune.select", finetune.select, has_heads ? Selector::kLoss : Selector::kLast);
  draft.by_default("finetune.patience", finetune.patience, 0.3);
  draft.by_measuring("finetune.dropout", finetune.dropout, [&] { return regime().dropout; });
  draft.by_measuring("finetune.sparse_updates", finetune.sparse_updates,
                     [&] { return suits_sparse_updates(settings, views.all()); });
  draft.by_measuring("impute.rows", settings.impute.rows, [&] { return imputer_rows(views.all()); });
  choose_members(draft, views);
}

}  // namespace manywing
