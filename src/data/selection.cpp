#include "data/selection.h"

#include "data/field_reader.h"
#include "data/shard.h"

namespace manywing {
namespace {

bool was_trained_on(const Schema& schema, const Split& whole) {
  const Encoding& view = schema.first_view();
  const auto stored = schema.fingerprints.find(fingerprint_name(whole, view));
  if (stored == schema.fingerprints.end()) return false;
  const FieldReader reader(whole, view);
  std::uint64_t total = 0;
  for (size_t first = 0; first < whole.rows(); first += reader.block_rows()) {
    total += fingerprint(reader.read(first, std::min(reader.block_rows(), whole.rows() - first)).window(), first);
  }
  return total == stored->second;
}

std::optional<Selection> select_drawn(const Partition& partition, const std::string& name) {
  if (name == "all") return Selection{name, partition.whole};
  if (name == "train") return Selection{name, partition.training()};
  if (name == "test" || name.empty()) return partition.test();
  const std::optional<Split> rows = name == "validation" ? partition.validation() : std::nullopt;
  return rows ? std::optional(Selection{name, *rows, partition.training()}) : std::nullopt;
}

}  // namespace

Selection select_stored(const Dataset& anchored, std::string name, Purpose purpose) {
  if (name.empty()) name = anchored.has("test") || !anchored.has("train") ? "test" : "train";
  const Split rows = anchored.split(name);
  const bool needs_training = purpose == Purpose::kMeasure && rows.name() != "train" && anchored.has("train");
  return {rows.name(), rows, needs_training ? std::optional(anchored.split("train")) : std::nullopt};
}

Selection select_rows(const Dataset& data, const std::string& name, Purpose purpose, const Settings& settings,
                      const Schema& schema) {
  const Dataset anchored = data.anchored_at(schema.first_view().array);
  const bool wants_stored = purpose == Purpose::kApply && (name.empty() || anchored.has(name));
  const bool has_draw = name == "validation" || (settings.data.test_fraction > 0 && !anchored.has("test"));
  const bool has_training = anchored.has("train") || !anchored.has_splits();
  if (!wants_stored && has_draw && has_training && was_trained_on(schema, anchored.split("train"))) {
    if (auto drawn = select_drawn(Partition(anchored, settings), name)) return *drawn;
    if (!anchored.has_splits() && !name.empty()) {
      refuse("{} has no split \"{}\". Its rows were drawn into train, validation and test.", data.source().name(),
             name);
    }
  }
  return select_stored(anchored, name, purpose);
}

}  // namespace manywing
