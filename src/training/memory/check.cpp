#include "training/memory/check.h"

#include <cmath>

#include "config/byte_count.h"
#include "core/text.h"
#include "data/sources/read_ahead.h"

namespace manywing {
namespace {

using Cause = Need::Cause;
using Holder = Need::Holder;
using Ahead = Need::Ahead;

/// The most values that any stage keeps for each training row.
double kept_outputs(const TrainedModel& model) {
  const Settings& settings = model.settings;
  if (!settings.is_layered() || (settings.pretrain.epochs == 0 && settings.finetune.freeze.empty())) return 0;
  size_t above_views = 0;
  for (const ViewSettings& view : settings.views) above_views += std::ranges::max(view.hidden);
  size_t most = above_views;
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) {
    const bool is_below_another = depth + 1 < settings.joint.hidden.size();
    if (is_below_another || settings.finetune.freezes(LayerId::joint(depth)))
      most = std::max(most, settings.joint.hidden[depth]);
  }
  return static_cast<double>(most);
}

/// What a rank's rows follow from. Its counts are real numbers, whose products cannot overflow.
struct Job {
  template <class Measure>
  Job(const TrainedModel& trained, const TrainingSplits& data, const Collective& collective, const Measure& measure)
      : model(trained), splits(data), ranks(static_cast<double>(collective.size())) {
    for (const Encoding* array : arrays_to_load(model.schema)) sizes[array->key] = measure(splits.whole, *array);
  }

  double own_lanes() const { return std::ceil(lanes / ranks); }
  double own_rows() const { return own_lanes() * std::ceil(training_rows / lanes); }
  /// The most that a training row takes at any time, with the outputs of lower layers that a stage keeps for it.
  double row_bytes() const {
    double bytes = floats(kept_outputs(model));
    for (const auto& [key, size] : sizes) bytes += std::max(size.read_bytes(), size.bytes());
    return bytes;
  }
  /// Whether a rank's rows are more than `data.memory`.
  bool spills() const { return limit > 0 && row_bytes() * own_rows() > limit; }
  /// The training rows that stay in memory.
  double held_rows() const { return spills() ? 0 : own_rows(); }
  double loaded_bytes() const {
    constexpr double kShareInBlocks = 0.6;
    double bytes = spills() ? kShareInBlocks * limit : 0;
    for (const auto& [key, size] : sizes) bytes += size.bytes() * held_rows();
    return bytes;
  }

  const TrainedModel& model;
  const TrainingSplits& splits;
  double ranks;
  RowSizes sizes{};
  double lanes = static_cast<double>(splits.assignment.lanes());
  double training_rows = static_cast<double>(splits.assignment.training_rows());
  double limit = static_cast<double>(model.settings.data.memory.bytes);
};

/// While the rows are loaded, or else while a stage starts. `beside` is there at both times.
std::optional<MemoryLimits::Shortage> shortage_of(const Job& job, const Needs& beside, const MemoryLimits& limits) {
  const double validation_rows = static_cast<double>(held_out_by(job.splits).validation) / job.ranks;
  // A rank lists its own rows three times over, and the training rows of all ranks twice.
  const double lists = sizeof(std::uint32_t) * (3 * job.own_rows() + 2 * static_cast<double>(job.splits.whole.rows()));
  Needs loaded = beside + Needs{{Cause::kRows, lists + job.loaded_bytes()}};
  double rewritten = 0;
  for (const Encoding* array : arrays_to_load(job.model.schema)) {
    const RowSize& size = job.sizes.at(array->key);
    loaded.push_back({Cause::kValidation, size.bytes() * validation_rows});
    // These make new rows beside the old.
    if (array->is_projected() || array->coding() != nullptr || !array->marked.empty())
      rewritten = std::max(rewritten, size.read_bytes() * (job.held_rows() + validation_rows));
  }
  const auto loading =
      limits.shortage(loaded + Needs{whole_arrays_of(job.model, job.splits), {Cause::kRows, rewritten}});
  const bool moves_all = job.model.settings.finetune.freeze.empty();  // into the memory of a stage
  const auto training =
      limits.shortage(loaded + Needs{{Cause::kRows, floats(kept_outputs(job.model)) * job.held_rows()},
                                     {Cause::kModel, moves_all ? parameter_bytes(job.model) : 0, Holder::kRoot},
                                     classifier_need(job.model, job.training_rows)});
  return !training || (loading && loading->needed > training->needed) ? loading : training;
}

/// Says how many ranks would do, if any number would.
void require_room(Job job, const Needs& beside, const MemoryLimits& limits) {
  const auto shortage = shortage_of(job, beside, limits);
  if (!shortage) return;
  const std::string problem = shortage->text(static_cast<size_t>(job.ranks));
  while (shortage->cause == Cause::kRows && job.own_lanes() > 1) {
    job.ranks = std::ceil(job.lanes / std::floor(0.9 * job.own_lanes()));
    if (!shortage_of(job, beside, limits))
      refuse("{} Or else, with that much each, {} ranks would do.", problem, job.ranks);
  }
  refuse("{}", problem);
}

void require_scratch_space(const Job& job, size_t ranks_on_host) {
  double rewritten = 0;  // An array is on the disk twice while it is transformed.
  for (const Encoding* array : arrays_to_load(job.model.schema)) {
    if (!array->transforms.empty() || array->allows_gaps())
      rewritten = std::max(rewritten, job.sizes.at(array->key).read_bytes());
  }
  const double bytes = (job.row_bytes() + rewritten) * job.own_rows() * static_cast<double>(ranks_on_host);
  const std::filesystem::path folder = scratch_folder();
  const auto available = static_cast<double>(std::filesystem::space(folder).available);
  if (bytes <= available) return;
  refuse(
      "The rows beyond data.memory need {} in {}, which has {} free. Set TMPDIR to a larger disk, or use more hosts.",
      format_bytes(bytes), folder.string(), format_bytes(available));
}

/// The same for the same data on any ranks, so that the batches are.
size_t fresh_block_steps(const Job& job) {
  // A stage holds the current block and the next, and a pass over all rows holds a third and what it makes of it.
  constexpr double kBlocksInMemory = 8;
  const double batch = job.row_bytes() * job.lanes;
  if (job.limit == 0 || batch * std::ceil(job.training_rows / job.lanes) <= job.limit) return 0;
  return static_cast<size_t>(std::max(1.0, job.limit / kBlocksInMemory / batch));
}

/// A run that is resumed keeps its blocks, and so the order of its rows, if this job has room for them.
size_t block_steps_for(const Job& job, std::optional<size_t> earlier) {
  const size_t steps = fresh_block_steps(job);
  if (!earlier) return steps;
  const double own_rows = static_cast<double>(*earlier) * job.own_lanes();
  const bool fits = !job.spills() || (*earlier > 0 && own_rows <= static_cast<double>(steps) * job.lanes);
  return fits ? *earlier : steps;
}

}  // namespace

Need whole_arrays_of(const TrainedModel& model, const TrainingSplits& splits) {
  double bytes = 0;
  for (const Encoding* array : arrays_to_load(model.schema)) {
    if (splits.whole.has(array->array)) bytes += splits.whole.open(array->array)->bytes_to_load();
  }
  return {Cause::kWholeArrays, bytes};
}

double parameter_bytes(const TrainedModel& model) {
  size_t count = 0;
  for (const ParameterShape& shape : model.shapes()) count += shape.rows * shape.columns;
  return floats(static_cast<double>(count));
}

HeldOut held_out_by(const TrainingSplits& splits) {
  HeldOut rows{splits.assignment.validation_rows(), splits.assignment.test_rows()};
  if (splits.data.has("validation")) rows.validation = splits.data.split("validation").rows();
  if (splits.data.has("test")) rows.test = splits.data.split("test").rows();
  return rows;
}

Need classifier_need(const TrainedModel& model, double training_rows) {
  if (model.settings.is_layered() || model.settings.tasks.empty() || model.settings.model == ModelKind::kTwh)
    return {Cause::kTopics, 0};
  // The root gathers the topics of all rows and sorts them. Its solver has a double for each row and class.
  constexpr size_t kForSorting = 24;
  const size_t values = 3 * model.dimensions() + 2 * model.schema.tasks.front().width() + kForSorting;
  return {Cause::kTopics, floats(training_rows * static_cast<double>(values)), Holder::kRoot};
}

Needs standing_needs(const TrainedModel& model, const Collective& collective, bool calls_blas) {
  constexpr double kStacks = 17e6;  // of a thread that computes, and of one that reads or writes
  constexpr double kSmallThings = 20e6;
  constexpr double kForHelper = 16e6;  // the blocks that a further thread has read ahead, or its trial of clusters
  const size_t threads = model.settings.threads > 0 ? model.settings.threads : collective.cores();
  size_t units = 0;
  for (const ParameterShape& shape : model.shapes()) units += shape.role == Role::kWeight ? shape.columns : 0;
  const double reserved =
      (calls_blas && !has_blas_buffer() ? kBlasBufferBytes : 0) + kStacks * static_cast<double>(threads);
  return {{Cause::kProgram, kSmallThings + kForHelper * static_cast<double>(std::min(threads, kMostReaders) - 1)},
          {Cause::kProgram, reserved, Holder::kEveryRank, Ahead::kMapping},
          {Cause::kModel, floats(static_cast<double>(2 * kEmbeddingBlock * units * threads))}};
}

void require_room_for_rows(const TrainedModel& model, const TrainingSplits& splits, const Collective& collective) {
  const auto rows = static_cast<double>(splits.whole.rows());
  const double lists = 2 * sizeof(std::uint32_t) * rows;
  // A row that may be sparse, or may lose columns, takes at least one word.
  double row = 3 * sizeof(std::uint32_t);
  for (const Encoding& view : model.schema.views) {
    const bool is_whole = !view.keeps_zeros() && view.exclude.empty() && splits.whole.has(view.array);
    const double bytes =
        is_whole ? floats(static_cast<double>(splits.whole.open(view.array)->columns())) : sizeof(float);
    if (model.settings.data.memory.bytes == 0) row += bytes;
  }
  const MemoryLimits limits(collective);
  if (const auto shortage = limits.shortage({{Cause::kRows, lists}}); shortage && shortage->cause == Cause::kRows) {
    refuse("{} has {} rows. Their numbers alone take {} on each rank, which has only {}. Train on a sample of them.",
           splits.whole.where(), splits.whole.rows(), format_bytes(lists), format_bytes(shortage->allowed));
  }
  limits.require({whole_arrays_of(model, splits)});
  // With fewer rows the survey is quick, and the next check can say more.
  constexpr double kManyRows = 2e7;
  const auto own_rows = static_cast<double>(splits.assignment.training_rows()) / static_cast<double>(collective.size());
  if (rows > kManyRows) limits.require({{Cause::kRows, lists + row * own_rows}});
}

void require_room_for_model(const TrainedModel& model, const TrainingSplits& splits, const Collective& collective) {
  const double copies = model.settings.init_from.empty() ? 1 : 2;
  require_room(Job(model, splits, collective, RowSize::least),
               standing_needs(model, collective, false) + Needs{{Cause::kModel, copies * parameter_bytes(model)}},
               MemoryLimits(collective));
}

RowBudget plan_memory(const TrainedModel& model, const TrainingSplits& splits,
                      std::optional<size_t> earlier_block_steps, Collective& collective) {
  const ByteCount limit = model.settings.data.memory;
  const MemoryLimits limits(collective);
  const Needs beside = standing_needs(model, collective, false) +
                       Needs{{Cause::kModel, parameter_bytes(model), Holder::kEveryRank, Ahead::kNothing}};
  bool may_be_short = false;
  RowBudget uncounted{earlier_block_steps.value_or(0)};
  collective.together("checking the memory", [&] {
    may_be_short = shortage_of(Job(model, splits, collective, RowSize::most), beside, limits).has_value();
    uncounted.loaded_bytes = Job(model, splits, collective, RowSize::least).loaded_bytes();
  });
  if (collective.largest(may_be_short ? 1 : 0) == 0 && limit.bytes == 0) return uncounted;

  const Job job(model, splits, collective,
                [&](const Split& split, const Encoding& array) { return RowSize::counted(split, array, collective); });
  collective.together("checking the memory", [&] {
    if (model.settings.trains_members_apart() && fresh_block_steps(job) > 0)
      refuse("The rows are more than data.memory, but members need all of them on each rank. Set members = 1.");
    require_room(job, beside, limits);
    if (limit.bytes > 0) require_scratch_folder();  // The evaluation may need it, even if the rows do not.
    if (!job.spills()) return;
    const double two_batches = 2 * job.row_bytes() * job.own_lanes();
    if (two_batches > job.limit) {
      refuse("data.memory is \"{}\", but a rank's rows of two batches take {}. Raise it, or lower batch_size.",
             text_of(limit), format_bytes(two_batches));
    }
    require_scratch_space(job, collective.ranks_on_host());
  });
  // The blocks' buffers grow in leaps, and each to its own high mark.
  constexpr size_t kBuffersInMemory = 4;
  return {block_steps_for(job, earlier_block_steps),
          job.spills() ? std::max<size_t>(1, limit.bytes / kBuffersInMemory) : 0, job.sizes, job.loaded_bytes()};
}

}  // namespace manywing
