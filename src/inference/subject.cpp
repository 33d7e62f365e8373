#include "inference/subject.h"

#include "data/field_reader.h"
#include "data/partition.h"
#include "data/shard.h"

namespace manywing {
namespace {

bool was_trained_on(const TrainedModel& model, const Split& whole) {
  const Encoding& view = model.first_view();
  const auto stored = model.fingerprints.find(fingerprint_name(whole, view));
  if (stored == model.fingerprints.end()) return false;
  const FieldReader reader(whole, view);
  std::uint64_t total = 0;
  for (size_t first = 0; first < whole.rows(); first += reader.block_rows()) {
    total += fingerprint(reader.read(first, std::min(reader.block_rows(), whole.rows() - first)).view(), first);
  }
  return total == stored->second;
}

}  // namespace

Subject find_subject(const DataFile& file, const std::string& split) {
  const Split rows = file.split(split);
  const bool has_training = rows.name() != "train" && file.has("train");
  return {rows.name(), rows, has_training ? std::optional(file.split("train")) : std::nullopt, file.is_synthetic()};
}

Subject find_subject(const TrainedModel& model, const fs::path& data, const std::string& split) {
  const DataFile file = model.open(data);
  const bool has_drawn_test = model.settings.data.test_fraction > 0 && !file.has("test");
  const bool may_be_drawn =
      (has_drawn_test || (split == "validation" && file.has("train"))) && (file.has("train") || !file.has_splits());
  if (!may_be_drawn || !was_trained_on(model, file.split("train"))) return find_subject(file, split);
  Settings settings = model.settings;
  settings.data.file = data;
  settings.views.front().array = model.first_view().array;
  const Partition partition(settings, 1);
  if (split == "all") return {split, partition.whole, std::nullopt, file.is_synthetic()};
  if (split == "train") return {split, partition.training(), std::nullopt, file.is_synthetic()};
  const std::optional<Split> rows = split == "test"         ? partition.test()
                                    : split == "validation" ? partition.validation()
                                                            : std::nullopt;
  if (!rows && !file.has_splits())
    refuse("{} has no split \"{}\". Its rows were drawn into train, validation and test.", data.string(), split);
  return rows ? Subject{split, *rows, partition.training(), file.is_synthetic()} : find_subject(file, split);
}

}  // namespace manywing
