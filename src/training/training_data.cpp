#include "training/training_data.h"

#include <numeric>

#include "data/batches/range_learning.h"
#include "data/batches/shard.h"
#include "data/batches/statistics.h"
#include "parallel/row_exchange.h"
#include "training/batch_effects.h"
#include "training/row_weights.h"

namespace manywing {
namespace {

void require_some_rows(const ShardRows& rows, const Encoding& encoding, Collective& collective) {
  const std::int64_t present = present_rows(rows, collective);
  collective.together("checking a mask", [&] {
    if (present == 0 && encoding.mask.empty()) refuse("{} is missing in every training row.", encoding.key);
    if (present == 0)
      refuse("{}.mask: \"{}\" is 0 for every training row, but 1 marks the rows that are present.", encoding.key,
             encoding.mask);
  });
}

/// The view that has the task's rows, if any. That must be told before either is fitted.
std::optional<size_t> twin_of(const Encoding& task, const Schema& schema) {
  const auto twin = std::ranges::find_if(schema.views, [&](const Encoding& view) { return view.reads_like(task); });
  return twin == schema.views.end() ? std::nullopt : std::optional<size_t>(twin - schema.views.begin());
}

DrawnRows draw_among(Key key, size_t most, std::span<const std::uint32_t> own_rows,
                     std::span<const std::uint32_t> all_rows) {
  std::vector<std::uint32_t> wanted = draw_rows(key, all_rows.size(), most);
  for (std::uint32_t& row : wanted) row = all_rows[row];
  DrawnRows drawn;
  for (std::uint32_t place = 0; place < own_rows.size(); ++place) {
    if (!std::ranges::binary_search(wanted, own_rows[place])) continue;
    drawn.numbers.push_back(own_rows[place]);
    drawn.places.push_back(place);
  }
  return drawn;
}

}  // namespace

void DrawnRows::leave_out_absent(const Input& rows) {
  for (size_t r = 0; r < numbers.size(); ++r) {
    if (!rows.has(r)) numbers[r] = kLeftOut;
  }
}

std::vector<const Encoding*> arrays_to_load(const Schema& schema) {
  std::vector<const Encoding*> arrays;
  for (const Encoding& view : schema.views) arrays.push_back(&view);
  for (const Encoding& task : schema.tasks) {
    if (task.reads_array && !twin_of(task, schema)) arrays.push_back(&task);
  }
  return arrays;
}

TrainingData::TrainingData(const TrainingSplits& partition, const Settings& settings, Schema& schema,
                           Collective& collective, const RowBudget& budget)
    : stream(partition.assignment, collective.rank(), budget.block_steps) {
  std::optional<Split> own_split;
  collective.together("opening the validation rows", [&] {
    if (partition.data.has("validation")) own_split = partition.data.split("validation");
  });
  const RowAssignment held_out =
      own_split ? RowAssignment(own_split->rows(), own_split->rows(), 1, 0, collective.size()) : partition.assignment;
  validation.file_rows = held_out.rows_for(RowAssignment::Use::kValidation, collective.rank());
  all_validation_rows = held_out.rows_for(RowAssignment::Use::kValidation);

  const auto read = [&](const Split& split, const Encoding& encoding, const ShardPlan& plan) {
    Shard shard = load_shard(split, encoding, plan, collective);
    schema.fingerprints[fingerprint_name(split.name(), encoding)] = shard.fingerprint;
    return shard;
  };
  const auto load = [&](Encoding& encoding, bool is_view) {
    if (!encoding.reads_array) return Shard{ShardRows(stream.blocks(), false)};
    const size_t rows = validation.file_rows.size();
    const RowSize size = budget.sizes.contains(encoding.key) ? budget.sizes.at(encoding.key) : RowSize();
    Shard shard = read(partition.whole, encoding, {stream, own_split ? 0 : rows, budget.buffer_bytes, size});
    if (encoding.may_lack_rows()) require_some_rows(shard.training, encoding, collective);
    if (own_split && (encoding.key != kWeightsKey || own_split->has(encoding.array)))
      shard.validation = read(*own_split, encoding, {Stream(held_out, collective.rank()), rows}).validation;
    if (const auto warning = is_view ? learn_ranges(encoding, shard, stream.shard_rows(), collective) : std::nullopt)
      warnings.push_back(*warning);
    fit_and_transform(encoding, shard, stream.shard_rows(), partition.whole.rows(), collective);
    if (!encoding.batches.array.empty())
      correct_batches(encoding, shard, partition, stream, own_split.value_or(partition.whole), validation.file_rows,
                      collective);
    return shard;
  };
  const auto copy_twin = [&](size_t view, Encoding& task) {
    task.transforms = schema.views[view].transforms;
    for (const Split& split : {partition.whole, own_split.value_or(partition.whole)}) {
      schema.fingerprints[fingerprint_name(split.name(), task)] =
          schema.fingerprints.at(fingerprint_name(split.name(), schema.views[view]));
    }
    return shards_[view];
  };

  std::vector<std::optional<size_t>> twins;
  for (size_t t = 0; t < schema.tasks.size(); ++t)
    twins.push_back(is_weighted(settings, t) ? std::nullopt : twin_of(schema.tasks[t], schema));
  schema.fingerprints.clear();
  if (const std::string& array = settings.data.batch_key; !array.empty()) {
    collective.together("reading the batches", [&] {
      schema.fingerprints[fmt::format("/{}/{} (data.batch_key)", partition.whole.name(), array)] =
          fingerprint_of_batches(partition.whole, array);
    });
  }
  std::optional<Shard> weights;
  if (!settings.data.weights.empty()) {
    Encoding encoding;
    collective.together("opening the weights",
                        [&] { encoding = weights_encoding(settings.data.weights, partition.whole); });
    weights = load(encoding, false);
  }
  const auto load_target = [&](size_t t) {
    Shard shard = load(schema.tasks[t], false);
    if (is_weighted(settings, t)) weigh_rows(shard, weights, settings.tasks[t], schema.tasks[t], collective);
    return std::make_shared<const Shard>(std::move(shard));
  };
  for (Encoding& view : schema.views) {
    const auto& shard = shards_.emplace_back(std::make_shared<const Shard>(load(view, true)));
    training.views.emplace_back(shard, &shard->training);
    validation.views.push_back(shard->validation.window());
  }
  for (size_t t = 0; t < schema.tasks.size(); ++t) {
    const std::optional<size_t> twin = twins[t];
    const auto& shard = shards_.emplace_back(twin ? copy_twin(*twin, schema.tasks[t]) : load_target(t));
    training.targets.emplace_back(shard, &shard->training);
    validation.targets.push_back(shard->validation.window());
    const size_t longest =
        collective.largest(std::max(shard->training.most_values(1), shard->validation.values.window().most_values(1)));
    longest_targets.push_back(shard->training.is_sparse() ? std::optional(longest) : std::nullopt);
  }
}

TrainingData::TrainingData(Shards all, const RowAssignment& assignment, std::vector<OwnedInput> validation_rows,
                           std::vector<std::optional<size_t>> longest)
    : stream(assignment, 0),
      training(std::move(all)),
      longest_targets(std::move(longest)),
      picked_(std::move(validation_rows)),
      has_all_rows_(true) {
  for (size_t i = 0; i < picked_.size(); ++i)
    (i < training.views.size() ? validation.views : validation.targets).push_back(picked_[i].window());
  all_validation_rows.resize(picked_.front().values.rows());
  std::iota(all_validation_rows.begin(), all_validation_rows.end(), 0);
  validation.file_rows = all_validation_rows;
}

DrawnRows TrainingData::draw_training_rows(Key key, size_t most) const {
  return draw_among(key, most, stream.shard_rows(), stream.assignment().rows_for(RowUse::kTraining));
}

DrawnRows TrainingData::draw_validation_rows(Key key, size_t most) const {
  return draw_among(key, most, validation.file_rows, all_validation_rows);
}

Batch TrainingData::batch(Key epoch, size_t step) {
  Batch own = stream.batch(epoch, step);
  if (has_all_rows_) own.places = own.rows;
  feed.turn_to(own.block, own.next_block);
  return own;
}

std::vector<Input> TrainingData::views_in(size_t block, std::vector<OwnedInput>& spaces) const {
  spaces.resize(training.views.size());
  std::vector<Input> views;
  for (size_t v = 0; v < spaces.size(); ++v) views.push_back(training.views[v]->read(block, spaces[v]));
  return views;
}

void TrainingData::for_each_block(
    const std::function<void(std::span<const Input>, std::span<const std::uint32_t>)>& visit) const {
  std::vector<OwnedInput> spaces;
  for (size_t block = 0; block < stream.blocks(); ++block) visit(views_in(block, spaces), stream.rows_in(block));
}

std::vector<OwnedInput> pick_all(std::span<const SharedRows> arrays, std::span<const std::uint32_t> places) {
  std::vector<OwnedInput> fields;
  for (const SharedRows& array : arrays) fields.push_back(array->pick(places));
  return fields;
}

}  // namespace manywing
