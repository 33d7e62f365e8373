// The defaults of model = "network". docs/method.md gives their reasons.
#include <cmath>
#include <span>

#include "config/defaults.h"
#include "core/errors.h"
#include "core/limits.h"

namespace manywing {
namespace {

/// Whether no task says what matters, so that the views must.
bool learns_from_views(const Settings& settings) {
  return settings.has_agreement() && std::ranges::none_of(settings.tasks, &TaskSettings::has_head);
}

bool has_labels(const TaskSettings& task) {
  return task.outcome() == Outcome::kClass || task.outcome() == Outcome::kLabelSet || task.outcome() == Outcome::kFlags;
}

bool predicts_numbers(const TaskSettings& task) { return task.has_head() && !has_labels(task); }

bool is_narrow(const ViewFacts& view) { return view.columns < ViewFacts::kFewestForComponents; }

bool is_whitened(const ViewSettings& view) {
  return !view.transform.empty() && view.transform.back().starts_with("whiten");
}

bool has_long_tailed_counts(const ViewFacts& view) { return view.holds_counts() && view.skewed_share > 0.4; }

/// Without labels to say which matter, it takes more rows to tell more components from noise.
size_t components_of(const ViewFacts& view, const Resolution& draft) {
  constexpr size_t kFewest = 32;
  const auto supported = std::max(kFewest, static_cast<size_t>(std::sqrt(draft.data.rows) / 2));
  const size_t most = std::min({view.columns, ViewFacts::kMostComponents, limits::kParameters / (view.columns + 1)});
  return learns_from_views(draft.settings) ? std::min(most, supported) : most;
}

Words column_by_column(const ViewFacts& view) {
  // Standardising would fill in the zeros.
  if (view.columns > ViewFacts::kMostExamined && view.is_mostly_zeros())
    return {view.has_like_columns || view.is_signed ? "unit" : "log1p"};
  if (has_long_tailed_counts(view)) return {"log1p", "standardize"};
  return view.skewed_share > 0 ? Words{"unskew", "standardize"} : Words{"standardize"};
}

Words for_measurements(const ViewFacts& view, size_t components) {
  if (!view.is_redundant) return view.is_histogram ? Words{"sqrt", "standardize"} : column_by_column(view);
  Words steps = column_by_column(view);
  if (view.takes_root()) steps = view.is_histogram ? Words{"sqrt"} : Words{"sqrt", "standardize"};
  steps.push_back(fmt::format("whiten:{}", components));
  return steps;
}

/// The main components of counts, tags or text, whatever a row's total.
Words by_components(ViewType type, const ViewFacts& view, bool is_single_cell, size_t components) {
  Words steps;
  if (traits_of(type).domain != Domain::kBinary && !view.is_signed) steps.emplace_back("sqrt");
  // A rare word says much, but a rarely seen gene is mostly noise.
  if (!is_single_cell && (view.holds_text || view.is_mostly_zeros())) steps.emplace_back("idf");
  steps.insert(steps.end(), {"unit", fmt::format("pca:{}", components), "unit"});
  return steps;
}

Words transform_for(ViewType type, const ViewFacts& view, const Resolution& draft) {
  const bool is_real = type == ViewType::kReal;
  if (!is_real && type != ViewType::kCount && traits_of(type).domain != Domain::kBinary)
    return traits_of(type).transform;
  const bool is_unlabelled = learns_from_views(draft.settings);
  const size_t components = components_of(view, draft);
  // A few counts tend to rise and fall together with a row's total, which is all that their cosine would show.
  if (is_unlabelled && is_real && is_narrow(view) && view.columns > 1 && has_long_tailed_counts(view))
    return {"log1p", fmt::format("whiten:{}", components)};
  // The fractions of single cells are logarithms.
  const bool is_weighted = is_real && view.holds_weights() && !draft.data.is_single_cell;
  if (is_real && !is_weighted && view.columns <= ViewFacts::kMostExamined) return for_measurements(view, components);
  if (is_unlabelled && !is_narrow(view)) return by_components(type, view, draft.data.is_single_cell, components);
  if (is_weighted) return {"sqrt", "unit"};
  if (is_real) return column_by_column(view);
  return type == ViewType::kCount && !view.is_whole ? Words{"log1p"} : traits_of(type).transform;
}

size_t units_for(const ViewSettings& view, const ViewFacts& facts, bool is_unlabelled) {
  if (is_narrow(facts)) return facts.columns < 4 ? 20 : 50;
  return is_whitened(view) && !is_unlabelled ? 400 : 200;
}

/// Each view is measured when a default first asks, so a config that gives every key reads no rows.
class MeasuredViews {
 public:
  explicit MeasuredViews(const Resolution& draft)
      : draft_(draft), as_given_(draft.settings.views), facts_(as_given_.size()), is_measured_(as_given_.size()) {}

  const ViewFacts& of(size_t view) {
    if (!meter_) meter_ = draft_.data.meter(draft_.settings.data);
    if (!is_measured_[view]) facts_[view] = meter_(as_given_[view]);
    is_measured_[view] = true;
    return facts_[view];
  }

  std::span<const ViewFacts> all() {
    for (size_t view = 0; view < facts_.size(); ++view) of(view);
    return facts_;
  }

 private:
  const Resolution& draft_;
  std::vector<ViewSettings> as_given_;
  DataFacts::Meter meter_;
  std::vector<ViewFacts> facts_;
  std::vector<bool> is_measured_;
};

Missing missing_for(ViewType type, const ViewFacts& facts) {
  constexpr size_t kMostMarks = 1000;
  // That a category is missing is a category too.
  const bool is_marked = type == ViewType::kCategorical ? facts.lacks_cells || facts.lacks_rows
                                                        : facts.lacks_cells && facts.columns <= kMostMarks;
  return is_marked ? Missing::kMark : Missing::kIgnore;
}

void complete_view(const Resolution& draft, const std::function<const ViewFacts&()>& facts, ViewSettings& view) {
  const std::string prefix = "views." + view.name + ".";
  const bool is_unlabelled = learns_from_views(draft.settings);
  draft.by_measuring(prefix + "missing", view.missing, [&] { return missing_for(view.type, facts()); });
  draft.by_measuring(prefix + "transform", view.transform, [&] { return transform_for(view.type, facts(), draft); });
  draft.by_measuring(prefix + "hidden", view.hidden,
                     [&] { return std::vector{units_for(view, facts(), is_unlabelled)}; });
  // Few columns cannot stand in for each other.
  const double for_narrow = is_unlabelled ? 0.2 : 0;
  const double for_wide = is_unlabelled ? 0.35 : 0.2;
  draft.by_measuring(prefix + "dropout", view.dropout, [&] { return is_narrow(facts()) ? for_narrow : for_wide; });
  draft.by_default(prefix + "drop_view", view.drop_view, !is_unlabelled && draft.settings.views.size() > 1 ? 0.1 : 0);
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
  Selector select = Selector::kLast;
};

Regime regime_for(const Resolution& draft, std::span<const ViewFacts> views) {
  const Settings& settings = draft.settings;
  if (learns_from_views(settings)) return {{64}, 0, draft.epochs_for(10, 600)};
  // The columns of a table act together, which takes another layer, and none of them can be spared.
  const bool has_categories = std::ranges::count(settings.views, ViewType::kCategorical, &ViewSettings::type) > 0;
  if (has_categories || std::ranges::all_of(views, is_narrow))
    return {{100, 200}, 0.2, draft.epochs_for(20, 1000), Selector::kLoss};
  // Classes and cosines go on improving after their loss has turned. For numbers, the loss is what counts.
  const Selector select = std::ranges::all_of(settings.tasks, predicts_numbers) ? Selector::kLoss : Selector::kLast;
  // Whitened inputs are learnt by heart unless there is much noise, and that takes more steps.
  if (std::ranges::any_of(settings.views, is_whitened)) return {{200}, 0.5, draft.epochs_for(20, 2000), select};
  return {{200}, 0.3, draft.epochs_for(20, 1000), select};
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
  MeasuredViews views(draft);
  for (size_t v = 0; v < settings.views.size(); ++v)
    complete_view(
        draft, [&]() -> const ViewFacts& { return views.of(v); }, settings.views[v]);
  settings.pretrain = {};
  const auto regime = [&] { return regime_for(draft, views.all()); };
  const bool is_adamw = finetune.optimizer == Method::kAdamW;
  const bool takes_batches = finetune.optimizer != Method::kConjugateGradients;
  draft.by_measuring("joint.hidden", settings.joint.hidden, [&] { return regime().joint; });
  draft.by_default("finetune.activation", finetune.activation, Activation::kRelu);
  draft.by_measuring("finetune.epochs", finetune.epochs, [&] { return takes_batches ? regime().epochs : 100; });
  draft.by_default("finetune.schedule", finetune.schedule, takes_batches ? Schedule::kLinear : Schedule::kConstant);
  draft.by_default("finetune.learning_rate", finetune.learning_rate, is_adamw ? 0.002 : 0.01);
  draft.by_default("finetune.weight_decay", finetune.weight_decay, is_adamw ? 0.05 : 0.0001);
  draft.by_measuring("finetune.select", finetune.select, [&] { return regime().select; });
  draft.by_measuring("finetune.dropout", finetune.dropout, [&] { return regime().dropout; });
  draft.by_measuring("finetune.sparse_updates", finetune.sparse_updates,
                     [&] { return suits_sparse_updates(settings, views.all()); });
  draft.by_measuring("impute.rows", settings.impute.rows, [&] { return imputer_rows(views.all()); });
}

}  // namespace manywing
