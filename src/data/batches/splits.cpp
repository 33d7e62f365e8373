#include "data/batches/splits.h"

#include "data/batches/held_out.h"
#include "data/batches/shard.h"
#include "data/schema/finder.h"
#include "data/schema/matching.h"
#include "data/schema/view_facts.h"

namespace manywing {
namespace {

RowAssignment assign_rows(const Dataset& anchored, const DataSettings& settings, const std::vector<RowUse>& uses,
                          size_t batch_size = 1, size_t ranks = 1) {
  const DataFacts facts = facts_of(anchored);
  if (uses.size() == facts.rows) return {uses, batch_size, settings.split_seed, ranks};
  const HeldOut held_out = held_out_rows(settings, facts);
  return {facts.rows, held_out.validation, batch_size, settings.split_seed, ranks, held_out.test};
}

/// Before the labels have their say, which only ever returns rows to training.
std::vector<RowUse> draw_without_labels(const Dataset& anchored, const DataSettings& settings,
                                        const std::optional<RowNumbering>& groups) {
  const DataFacts facts = facts_of(anchored);
  if (groups) return hold_out_groups(*groups, held_out_rows(settings, facts), settings);
  const RowAssignment by_seed = assign_rows(anchored, settings, {});
  std::vector<RowUse> uses(facts.rows);
  for (size_t row = 0; row < uses.size(); ++row) uses[row] = by_seed.of(row).use;
  return uses;
}

bool has_classes(const TaskSettings& task) {
  return task.outcome() == Outcome::kClass || task.outcome() == Outcome::kLabelSet;
}

std::optional<RowNumbering> groups_of(const Dataset& anchored, const DataSettings& settings) {
  if (settings.groups.empty()) return std::nullopt;
  return read_groups(anchored.split("train"), settings.groups);
}

std::optional<Selection> select_drawn(const TrainingSplits& partition, const std::string& name, Purpose purpose,
                                      const Settings& settings, const Schema& schema) {
  if (name == "all") return Selection{name, partition.whole};
  if (name == "train") return Selection{name, partition.training()};
  if (name == "test" || name.empty()) {
    std::optional<Selection> test = partition.test();
    if (test && !name.empty()) test->applied.reset();
    return test;
  }
  std::optional<Selection> validation =
      name == "validation" ? validation_of(partition, settings, schema) : std::nullopt;
  if (validation && validation->applied && purpose == Purpose::kApply) validation->rows = *validation->applied;
  if (validation) validation->applied.reset();
  return validation;
}

/// For rows that are not those of training, but would be taken for held-out ones.
void refuse_training_rows(const Split& rows, const Settings& settings, const Schema& schema) {
  std::error_code ignored;
  const bool is_own_file = std::filesystem::equivalent(rows.source().file(), settings.data.file, ignored);
  if (!is_own_file && !holds_marked_rows(rows, schema)) return;
  refuse(
      "{} {}, so the rows that were held out cannot be told from the others. Give only new rows, or take all rows "
      "with --split {}.",
      rows.source().name(),
      is_own_file ? "has changed since training" : "has training rows, but is not the training data as it was",
      rows.name());
}

}  // namespace

DataFacts facts_of(const Dataset& anchored) {
  const Split whole = anchored.split("train");
  if (whole.rows() == 0) refuse("{} has no rows to train on.", whole.where());
  DataFacts facts{.rows = whole.rows(),
                  .has_splits = anchored.has_splits(),
                  .has_validation = anchored.has("validation"),
                  .has_test = anchored.has("test"),
                  .is_file = !anchored.source().file().empty()};
  facts.holds_text = [whole](const ViewSettings& view) { return whole.open(view.array)->holds_text(); };
  facts.outputs_of = [whole](const TaskSettings& task) {
    Encoding target = plan_encoding("tasks." + task.name, task, name_of(task.type), task.domain());
    survey(target, {whole});
    return task.type == TaskType::kOrdinal ? 1 : target.width();
  };
  facts.repeats_ids = [whole] { return count_groups(whole, "ids").has_value(); };
  facts.meter = [anchored, whole](const DataSettings& settings) {
    std::vector<Split> others;
    for (const char* name : {"validation", "test"}) {
      if (anchored.has(name)) others.push_back(anchored.split(name));
    }
    return [whole, others, test_rows = drawn_test_rows(anchored, settings)](const std::string& key,
                                                                            const ViewSettings& view) {
      return measure_view(whole, key, view, test_rows, others);
    };
  };
  return facts;
}

std::vector<std::uint32_t> drawn_test_rows(const Dataset& anchored, const DataSettings& settings) {
  if (held_out_rows(settings, facts_of(anchored)).test == 0) return {};
  const std::vector<RowUse> uses = draw_without_labels(anchored, settings, groups_of(anchored, settings));
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < uses.size(); ++row) {
    if (uses[row] == RowUse::kTest) rows.push_back(row);
  }
  return rows;
}

std::vector<RowUse> draw_row_uses(const Dataset& anchored, const Settings& settings) {
  const std::optional<RowNumbering> groups = groups_of(anchored, settings.data);
  std::vector<RowUse> uses = draw_without_labels(anchored, settings.data, groups);
  bool is_by_seed = !groups;
  const Schema planned(settings);
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    if (!has_classes(settings.tasks[t])) continue;
    if (train_on_every_class(anchored.split("train"), planned.tasks[t], groups, uses)) is_by_seed = false;
  }
  return is_by_seed ? std::vector<RowUse>() : uses;
}

TrainingSplits::TrainingSplits(const Dataset& anchored, const Settings& settings, const std::vector<RowUse>& uses,
                               size_t ranks)
    : data(anchored),
      whole(data.split("train")),
      assignment(assign_rows(data, settings.data, uses, settings.batch_size, ranks)) {}

std::optional<Split> TrainingSplits::validation() const {
  if (data.has("validation")) return data.split("validation");
  const Split rows = whole.select(assignment.rows_for(RowAssignment::Use::kValidation));
  return rows.rows() > 0 ? std::optional(rows) : std::nullopt;
}

std::optional<Selection> TrainingSplits::test() const {
  const bool is_stored = data.has("test");
  const Split rows = is_stored ? data.split("test") : whole.select(assignment.rows_for(RowAssignment::Use::kTest));
  if (rows.rows() == 0) return std::nullopt;
  return is_stored ? Selection{"test", rows, whole} : Selection{"test", rows, training(), whole};
}

std::vector<std::uint8_t> draw_row_folds(const TrainingSplits& splits, const Settings& settings) {
  if (!settings.trains_members_apart() || splits.validation()) return {};
  std::vector<RowUse> uses(splits.whole.rows());
  for (size_t row = 0; row < uses.size(); ++row) uses[row] = splits.assignment.of(row).use;
  const std::optional<RowNumbering> groups = groups_of(splits.data, settings.data);
  const auto labels = std::ranges::find_if(settings.tasks, has_classes);
  std::vector<std::uint8_t> folds =
      deal_folds(splits.whole, labels == settings.tasks.end() ? "" : labels->array, groups, uses, settings);
  const Schema planned(settings);
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    if (has_classes(settings.tasks[t])) share_lone_classes(splits.whole, planned.tasks[t], groups, uses, folds);
  }
  return folds;
}

std::optional<Selection> validation_of(const TrainingSplits& splits, const Settings& settings, const Schema& schema) {
  if (const std::optional<Split> rows = splits.validation()) return Selection{"validation", *rows, splits.training()};
  std::vector<std::uint32_t> in_folds;
  for (std::uint32_t row = 0; row < std::min(schema.row_folds.size(), splits.whole.rows()); ++row) {
    if (schema.row_folds[row] != kNoFold) in_folds.push_back(row);
  }
  if (in_folds.empty()) return std::nullopt;
  Split all = splits.whole.select(in_folds);
  all.is_out_of_fold = true;
  const Key key = Key(settings.data.split_seed).with("out of fold");
  return Selection{"validation", all.select(draw_rows(key, all.rows(), settings.data.max_validation_rows)),
                   std::nullopt, all};
}

bool was_trained_on(const Schema& schema, const Split& whole) {
  const Encoding& view = schema.first_view();
  for (const char* split : {"train", "all"}) {
    const auto stored = schema.fingerprints.find(fingerprint_name(split, view));
    if (stored == schema.fingerprints.end()) continue;
    try {
      return stored->second == fingerprint(whole, view);
    } catch (const InputError&) {  // Training has read all of its data, so this is other data.
    }
  }
  return false;
}

Selection select_stored(const Dataset& anchored, std::string name, Purpose purpose) {
  if (name.empty()) name = anchored.has("test") || !anchored.has("train") ? "test" : "train";
  // `import` puts rows into /train unless it is told otherwise.
  if (name == "all" && anchored.has("train") && !anchored.has(name) && !anchored.has("test") &&
      !anchored.has("validation"))
    name = "train";
  const Split rows = anchored.split(name);
  Selection selection{rows.name(), rows};
  if (purpose == Purpose::kMeasure && rows.name() != "train" && anchored.has("train") && anchored.has_anchor("train"))
    selection.training = anchored.split("train");
  return selection;
}

Selection select_rows(const Dataset& data, const std::string& name, Purpose purpose, const Settings& settings,
                      const Schema& schema) {
  const auto arrays = arrays_of_model(schema, settings.evaluate.relevance, purpose == Purpose::kMeasure);
  const Dataset anchored = find_arrays(data, arrays).anchored_at(schema.first_view().array);
  const bool wants_stored = purpose == Purpose::kApply && (name.empty() || anchored.has(name));
  const bool has_draw = name == "validation" || (settings.data.test_fraction > 0 && !anchored.has("test"));
  const bool has_training = anchored.has("train") || !anchored.has_splits();
  if (wants_stored || !has_draw || !has_training) return select_stored(anchored, name, purpose);
  const Split whole = anchored.split("train");
  if (was_trained_on(schema, whole)) {
    if (auto drawn = select_drawn(TrainingSplits(anchored, settings, schema.row_uses), name, purpose, settings, schema))
      return *drawn;
    if (!anchored.has_splits() && !name.empty() && !anchored.has(name))
      refuse("{} has no split \"{}\", and training drew no such rows from it.", data.source().name(), name);
  } else if (name.empty() || name == "test" || (name == "validation" && !anchored.has(name))) {
    refuse_training_rows(whole, settings, schema);
  }
  return select_stored(anchored, name, purpose);
}

std::optional<Split> training_rows_elsewhere(const Split& rows, const Settings& settings, const Schema& schema) {
  return was_trained_on(schema, rows.whole()) ? std::nullopt : own_training_rows(settings, schema);
}

std::optional<Split> own_training_rows(const Settings& settings, const Schema& schema) {
  try {
    const Dataset data = Dataset::open(settings.data.file).anchored_at(schema.first_view().array);
    const TrainingSplits partition(data, settings, schema.row_uses);
    if (was_trained_on(schema, partition.whole)) return partition.training();
  } catch (const InputError&) {  // A model can be measured without that file.
  }
  return std::nullopt;
}

}  // namespace manywing
