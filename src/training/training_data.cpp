#include "training/training_data.h"
#include "training/projection_fit.h"

namespace manywing {
namespace {

void require_some_rows(const Field& shard, const Encoding& encoding, Collective& collective) {
  std::int64_t present = std::ranges::count(shard.present, 1);
  collective.sum(std::span(&present, 1));
  collective.together("checking a mask", [&] {
    if (present == 0)
      refuse("{}.mask: \"{}\" is 0 for every training row, but 1 marks the rows that are present.", encoding.key,
             encoding.mask);
  });
}

}  // namespace

TrainingData::TrainingData(const Partition& partition, TrainedModel& model, Collective& collective)
    : stream(partition.deal, collective.rank()) {
  std::optional<Split> own_split;
  collective.together("opening the validation rows", [&] {
    if (partition.file.has("validation")) own_split = partition.file.split("validation");
  });
  const Deal held_out =
      own_split ? Deal(own_split->rows(), own_split->rows(), 1, 0, collective.size()) : partition.deal;
  validation_rows = held_out.list(true, collective.rank());

  const auto read = [&](const Split& split, const Encoding& encoding, const Deal& deal,
                        std::pair<size_t, size_t> rows) {
    Shard shard = load_shard(split, encoding, deal, rows, collective);
    model.fingerprints[fingerprint_name(split, encoding)] = shard.fingerprint;
    return shard;
  };
  const auto load = [&](Encoding& encoding) {
    Shard shard = read(partition.whole, encoding, partition.deal,
                       {stream.shard_rows().size(), own_split ? 0 : validation_rows.size()});
    if (!encoding.mask.empty()) require_some_rows(shard.training, encoding, collective);
    if (own_split) shard.held_out = read(*own_split, encoding, held_out, {0, validation_rows.size()}).held_out;
    for (Transform& step : encoding.transforms) {
      if (step.type->fit != nullptr && step.statistics.empty())
        step.statistics = step.type->fit(shard.training.view(), collective);
      if (step.type->projection != nullptr && step.statistics.empty()) {
        step.statistics =
            fit_projection(step, shard.training.view(), stream.shard_rows(), partition.whole.rows(), collective);
      }
      step.apply(shard.training);
      step.apply(shard.held_out);
    }
    return shard;
  };

  for (Encoding& view : model.views) {
    const Shard& shard = shards_.emplace_back(load(view));
    training.views.push_back(shard.training.view());
    validation.views.push_back(shard.held_out.view());
  }
  for (Encoding& task : model.tasks) {
    Shard loaded = load(task);
    // A task that reconstructs a view shares its memory.
    const auto twin = std::ranges::find_if(model.views, [&](const Encoding& view) { return view.reads_like(task); });
    const Shard& shard =
        twin == model.views.end() ? shards_.emplace_back(std::move(loaded)) : shards_[twin - model.views.begin()];
    training.targets.push_back(shard.training.view());
    validation.targets.push_back(shard.held_out.view());
  }
}

void check_evaluation_data(const Partition& partition, const TrainedModel& model, Collective& collective) {
  const std::string& relevance = model.settings.evaluate.relevance;
  std::vector<std::pair<Split, Encoding>> arrays;
  collective.together("opening the test rows", [&] {
    const bool has_test = partition.file.has("test");
    const Split last = has_test ? partition.file.split("test") : partition.whole;
    if (has_test) {
      for (const Encoding& view : model.views) arrays.emplace_back(last, view);
      for (const Encoding& task : model.tasks) {
        if (last.has(task.array)) arrays.emplace_back(last, task);
      }
    }
    if (relevance.empty()) return;
    arrays.emplace_back(last, relevance_encoding(relevance, {last}));
    if (has_test && model.settings.evaluate.gallery == "train") {
      arrays.emplace_back(partition.whole, relevance_encoding(relevance, {last, partition.whole}));
    }
  });
  for (const auto& [split, encoding] : arrays) check_values(split, encoding, collective);
}

}  // namespace manywing
