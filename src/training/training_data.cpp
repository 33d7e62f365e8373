#include "training/training_data.h"

#include "data/gaps.h"
#include "data/statistics.h"

namespace manywing {
namespace {

void require_some_rows(const Field& shard, const Encoding& encoding, Collective& collective) {
  std::int64_t present = std::ranges::count(shard.present, 1);
  collective.sum(std::span(&present, 1));
  collective.together("checking a mask", [&] {
    if (present == 0 && encoding.mask.empty()) refuse("{} is missing in every training row.", encoding.key);
    if (present == 0)
      refuse("{}.mask: \"{}\" is 0 for every training row, but 1 marks the rows that are present.", encoding.key,
             encoding.mask);
  });
}

Matrix column_means(const Field& field, Collective& collective) {
  const std::vector<double> exact = column_statistics(field.window(), collective).mean;
  const std::vector<float> means(exact.begin(), exact.end());
  return Matrix(as_row(std::span(means)));
}

/// `numbers` are those of the shard's training rows among `file_rows`.
void fit_and_transform(Encoding& encoding, Shard& shard, std::span<const std::uint32_t> numbers, size_t file_rows,
                       Collective& collective) {
  const std::array fields{&shard.training, &shard.validation};
  std::array<RowStore, 2> marks;
  for (size_t i = 0; i < fields.size() && encoding.allows_gaps(); ++i)
    marks.at(i) = separate_gaps(*fields.at(i), encoding.marked);
  for (Transform& step : encoding.transforms) {
    if (step.type->fit != nullptr && step.statistics.empty())
      step.statistics = step.type->fit(shard.training.window(), collective);
    if (step.type->projection != nullptr && step.statistics.empty()) {
      // A projection mixes the columns, so it takes a missing cell as its column's mean.
      const Matrix means = encoding.allows_gaps() ? column_means(shard.training, collective) : Matrix();
      fill_gaps(shard.training, means.flat());
      step.statistics = fit_projection(step, shard.training.window(), numbers, file_rows, collective);
      if (encoding.allows_gaps()) step.statistics["fill"] = means;
    }
    // The file may have one split sparse and the other dense.
    for (Field* field : fields) Transformer({&step, 1}).apply(*field);
  }
  for (size_t i = 0; i < fields.size(); ++i) append_marks(*fields.at(i), marks.at(i));
}

}  // namespace

TrainingData::TrainingData(const Partition& partition, Schema& schema, Collective& collective)
    : stream(partition.assignment, collective.rank()) {
  std::optional<Split> own_split;
  collective.together("opening the validation rows", [&] {
    if (partition.data.has("validation")) own_split = partition.data.split("validation");
  });
  const RowAssignment held_out =
      own_split ? RowAssignment(own_split->rows(), own_split->rows(), 1, 0, collective.size()) : partition.assignment;
  training.file_rows = stream.shard_rows();
  validation.file_rows = held_out.rows_for(RowAssignment::Use::kValidation, collective.rank());
  all_validation_rows = held_out.rows_for(RowAssignment::Use::kValidation);

  const auto read = [&](const Split& split, const Encoding& encoding, const RowAssignment& assignment,
                        std::pair<size_t, size_t> rows) {
    Shard shard = load_shard(split, encoding, assignment, rows, collective);
    schema.fingerprints[fingerprint_name(split.name(), encoding)] = shard.fingerprint;
    return shard;
  };
  const auto load = [&](Encoding& encoding) -> const Shard& {
    if (!encoding.reads_array) return shards_.emplace_back();
    const size_t rows = validation.file_rows.size();
    Shard shard =
        read(partition.whole, encoding, partition.assignment, {training.file_rows.size(), own_split ? 0 : rows});
    if (encoding.may_lack_rows()) require_some_rows(shard.training, encoding, collective);
    if (own_split) shard.validation = read(*own_split, encoding, held_out, {0, rows}).validation;
    fit_and_transform(encoding, shard, training.file_rows, partition.whole.rows(), collective);
    return shards_.emplace_back(std::move(shard));
  };
  const auto copy_twin = [&](size_t view, Encoding& task) -> const Shard& {
    task.transforms = schema.views[view].transforms;
    for (const Split& split : {partition.whole, own_split.value_or(partition.whole)}) {
      schema.fingerprints[fingerprint_name(split.name(), task)] =
          schema.fingerprints.at(fingerprint_name(split.name(), schema.views[view]));
    }
    return shards_[view];
  };

  // A task that reconstructs a view shares its shard. That is told before either has been fitted.
  std::vector<size_t> twins;
  for (const Encoding& task : schema.tasks) {
    const auto twin = std::ranges::find_if(schema.views, [&](const Encoding& view) { return view.reads_like(task); });
    twins.push_back(twin - schema.views.begin());
  }
  schema.fingerprints.clear();
  for (Encoding& view : schema.views) {
    const Shard& shard = load(view);
    training.views.push_back(shard.training.window());
    validation.views.push_back(shard.validation.window());
  }
  for (size_t t = 0; t < schema.tasks.size(); ++t) {
    const Shard& shard = twins[t] < schema.views.size() ? copy_twin(twins[t], schema.tasks[t]) : load(schema.tasks[t]);
    training.targets.push_back(shard.training.window());
    validation.targets.push_back(shard.validation.window());
    const size_t longest = collective.largest(
        std::max(shard.training.values.window().most_values(1), shard.validation.values.window().most_values(1)));
    longest_targets.push_back(shard.training.values.is_sparse() ? std::optional(longest) : std::nullopt);
  }
}

}  // namespace manywing
