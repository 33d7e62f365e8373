#include "data/batches/splits.h"

#include "data/batches/shard.h"
#include "data/schema/finder.h"
#include "data/schema/matching.h"
#include "data/schema/view_facts.h"

namespace manywing {
namespace {

RowAssignment assign_rows(const DataFacts& facts, const DataSettings& settings, size_t batch_size, size_t ranks) {
  const HeldOut held_out = held_out_rows(settings, facts);
  return {facts.rows, held_out.validation, batch_size, settings.split_seed, ranks, held_out.test};
}

std::optional<Selection> select_drawn(const TrainingSplits& partition, const std::string& name) {
  if (name == "all") return Selection{name, partition.whole};
  if (name == "train") return Selection{name, partition.training()};
  if (name == "test" || name.empty()) return partition.test();
  const std::optional<Split> rows = name == "validation" ? partition.validation() : std::nullopt;
  return rows ? std::optional(Selection{name, *rows, partition.training()}) : std::nullopt;
}

}  // namespace

DataFacts facts_of(const Dataset& anchored) {
  const Split whole = anchored.split("train");
  if (whole.rows() == 0) refuse("{} has no rows to train on.", whole.where());
  DataFacts facts{.rows = whole.rows(),
                  .has_splits = anchored.has_splits(),
                  .has_validation = anchored.has("validation"),
                  .has_test = anchored.has("test"),
                  .is_file = !anchored.source().file().empty(),
                  .is_single_cell = anchored.source().is_single_cell()};
  facts.measure = [anchored, whole, facts](const ViewSettings& view, const DataSettings& settings) {
    std::vector<Split> others;
    for (const char* name : {"validation", "test"}) {
      if (anchored.has(name)) others.push_back(anchored.split(name));
    }
    return measure_view(whole, view, assign_rows(facts, settings, 1, 1).rows_for(RowAssignment::Use::kTest), others);
  };
  facts.holds_text = [whole](const ViewSettings& view) { return whole.open(view.array)->holds_text(); };
  return facts;
}

TrainingSplits::TrainingSplits(const Dataset& anchored, const Settings& settings, size_t ranks)
    : data(anchored),
      whole(data.split("train")),
      assignment(assign_rows(facts_of(data), settings.data, settings.batch_size, ranks)) {}

std::optional<Split> TrainingSplits::validation() const {
  if (data.has("validation")) return data.split("validation");
  const Split rows = whole.select(assignment.rows_for(RowAssignment::Use::kValidation));
  return rows.rows() > 0 ? std::optional(rows) : std::nullopt;
}

std::optional<Selection> TrainingSplits::test() const {
  const bool is_stored = data.has("test");
  const Split rows = is_stored ? data.split("test") : whole.select(assignment.rows_for(RowAssignment::Use::kTest));
  if (rows.rows() == 0) return std::nullopt;
  return Selection{"test", rows, is_stored ? whole : training()};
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
  if (!wants_stored && has_draw && has_training && was_trained_on(schema, anchored.split("train"))) {
    if (auto drawn = select_drawn(TrainingSplits(anchored, settings), name)) return *drawn;
    if (!anchored.has_splits() && !name.empty() && !anchored.has(name))
      refuse("{} has no split \"{}\", and training drew no such rows from it.", data.source().name(), name);
  }
  return select_stored(anchored, name, purpose);
}

std::optional<Split> training_rows_elsewhere(const Split& rows, const Settings& settings, const Schema& schema) {
  return was_trained_on(schema, rows.whole()) ? std::nullopt : own_training_rows(settings, schema);
}

std::optional<Split> own_training_rows(const Settings& settings, const Schema& schema) {
  try {
    const TrainingSplits partition(Dataset::open(settings.data.file).anchored_at(schema.first_view().array), settings);
    if (was_trained_on(schema, partition.whole)) return partition.training();
  } catch (const InputError&) {  // A model can be measured without that file.
  }
  return std::nullopt;
}

}  // namespace manywing
