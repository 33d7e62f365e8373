#include "training/memory/check.h"

#include "config/byte_count.h"
#include "core/text.h"
#include "imputation/imputer.h"
#include "training/memory/limits.h"
#include "training/resources.h"

namespace manywing {
namespace {

using Cause = Need::Cause;

/// What it is for, and what to do about it.
std::pair<const char*, const char*> words_for(Cause cause) {
  switch (cause) {
    case Cause::kProgram:
      return {"the program and its libraries", "Give it more, or set threads = 1."};
    case Cause::kRows:
      return {"the training rows", "Set data.memory to well below that limit, and they are streamed from the disk."};
    case Cause::kWholeArrays:
      return {"sparse arrays that are stored by column (CSC), and so are read whole", "Store them as CSR."};
    case Cause::kValidation:
      return {"the validation rows", "Use fewer: lower data.max_validation_rows, or shorten /validation."};
    case Cause::kProjection:
      return {"fitting a `transform`", "Project on fewer columns."};
    case Cause::kModel:
      return {"the model and its optimiser", "Use smaller `hidden` sizes, or fewer columns."};
    case Cause::kBatch:
      return {"the work on one batch", "Lower batch_size, or add ranks."};
    case Cause::kTopics:
      return {"the topics", "Lower joint.hidden."};
    case Cause::kImputer:
      return {"the imputer", "Lower impute.rows, or set it to 0."};
    case Cause::kEvaluation:
      break;
  }
  return {"the final evaluation", "Set data.memory, or lower evaluate.baseline_rows and evaluate.max_queries."};
}

std::string problem_of(const MemoryLimits::Shortage& shortage, size_t ranks) {
  const auto [use, remedy] = words_for(shortage.cause);
  return fmt::format("On {}, each needs at least {} of memory, but has only {}. Of that, {} is for {}. {}",
                     counted(ranks, "rank"), format_bytes(shortage.needed), format_bytes(shortage.allowed),
                     format_bytes(shortage.cause_bytes), use, remedy);
}

/// What it takes to read the arrays that have no blocks of rows.
double whole_arrays_of(const TrainedModel& model, const TrainingSplits& partition) {
  double bytes = 0;
  for (const Encoding* array : arrays_to_load(model.schema)) {
    if (partition.whole.has(array->array)) bytes += partition.whole.open(array->array)->bytes_to_load();
  }
  return bytes;
}

Job job_for(const TrainedModel& model, const TrainingSplits& partition, RowSizes sizes, const Collective& collective) {
  const Settings& settings = model.settings;
  // A task that shares a view's rows has their size.
  for (const Encoding& task : model.schema.tasks) {
    for (const Encoding& view : model.schema.views) {
      if (task.reads_array && view.reads_like(task)) sizes.try_emplace(task.key, sizes.at(view.key));
    }
  }
  Job job(model, partition, std::move(sizes));
  job.ranks = static_cast<double>(collective.size());
  job.whole_arrays = whole_arrays_of(model, partition);
  const bool shares =
      settings.parallel.shared_memory && (!settings.reproducible || collective.team_size() == collective.size());
  job.team = shares ? static_cast<double>(collective.team_size()) : 1;
  const size_t own_rows = partition.assignment.first_lane(1);
  const size_t in_steps = useful_threads(model, own_rows, blas_threads(), collective);
  const size_t between_steps = settings.threads > 0 ? settings.threads : std::min<size_t>(collective.cores(), 4);
  job.threads = static_cast<double>(std::max(in_steps, between_steps));
  job.times_engines = times_the_engines(model, (own_rows + in_steps - 1) / in_steps);
  return job;
}

template <class Measure>
RowSizes sizes_of(const TrainedModel& model, const Measure& measure) {
  RowSizes sizes;
  for (const Encoding* array : arrays_to_load(model.schema)) sizes[array->key] = measure(*array);
  return sizes;
}

bool calls_blas(const Job& job) {
  return job.times_engines || job.settings().impute.rows > 0 || !job.settings().evaluate.relevance.empty() ||
         std::ranges::any_of(arrays_to_load(job.model->schema), &Encoding::is_projected);
}

std::vector<Moment> all_needs(const Job& job) {
  // OpenBLAS reserves a buffer at its first call, and each thread of the steps, the loading and the writing a stack.
  constexpr double kBlasBuffer = 136e6;
  constexpr double kStack = 8.5e6;
  constexpr double kSmallThings = 20e6;
  const double inherited = job.settings().init_from.empty() ? 0 : job.parameters();
  const Moment always{{Cause::kProgram, kSmallThings},
                      {Cause::kProgram, (calls_blas(job) ? kBlasBuffer : 0) + 2 * job.threads * kStack,
                       Need::Holder::kEveryRank, false},
                      {Cause::kModel, floats(inherited)}};
  std::vector<Moment> moments;
  for (const Moment& moment : training_needs(job)) moments.push_back(always + moment);
  const Moment reading = always + Moment{{Cause::kWholeArrays, job.whole_arrays}};
  for (const auto needs_of : {loading_needs, imputer_needs, evaluation_needs}) {
    for (const Moment& moment : needs_of(job)) moments.push_back(reading + moment);
  }
  return moments;
}

/// Says how many ranks would do, if any number would.
void require_room(Job job, const MemoryLimits& limits) {
  const auto shortage = limits.shortage(all_needs(job), job.team);
  if (!shortage) return;
  const std::string problem = problem_of(*shortage, static_cast<size_t>(job.ranks));
  while (shortage->cause == Cause::kRows && job.own_lanes() > 1) {
    job.ranks = std::ceil(job.lanes / std::floor(0.9 * job.own_lanes()));
    if (!limits.shortage(all_needs(job), job.team))
      refuse("{} Or else, with that much each, {} ranks would do.", problem, job.ranks);
  }
  refuse("{}", problem);
}

void require_scratch_space(const Job& job, size_t ranks_on_host) {
  double rewritten = 0;  // An array is on the disk twice while it is transformed.
  for (const Encoding* array : arrays_to_load(job.model->schema)) {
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
  const auto memory = static_cast<double>(job.settings().data.memory.bytes);
  const double batch = job.row_bytes() * job.lanes;
  if (memory == 0 || batch * std::ceil(job.training_rows / job.lanes) <= memory) return 0;
  return static_cast<size_t>(std::max(1.0, memory / kBlocksInMemory / batch));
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

void require_room_for_rows(const TrainedModel& model, const TrainingSplits& partition, const Collective& collective) {
  const auto rows = static_cast<double>(partition.whole.rows());
  const double lists = 2 * sizeof(std::uint32_t) * rows;
  // A row that may be sparse, or may lose columns, takes at least one word.
  double row = 3 * sizeof(std::uint32_t);
  for (const Encoding& view : model.schema.views) {
    const bool is_whole = !view.keeps_zeros() && view.exclude.empty() && partition.whole.has(view.array);
    const double bytes =
        is_whole ? floats(static_cast<double>(partition.whole.open(view.array)->columns())) : sizeof(float);
    if (model.settings.data.memory.bytes == 0) row += bytes;
  }
  const MemoryLimits limits(collective, 0);
  const auto shortage_of = [&](double bytes) { return limits.shortage({{{Cause::kRows, bytes}}}, 1); };
  if (const auto shortage = shortage_of(lists); shortage && shortage->cause == Cause::kRows) {
    refuse("{} has {} rows. Their numbers alone take {} on each rank, which has only {}. Train on a sample of them.",
           partition.whole.where(), partition.whole.rows(), format_bytes(lists), format_bytes(shortage->allowed));
  }
  if (const auto shortage = limits.shortage({{{Cause::kWholeArrays, whole_arrays_of(model, partition)}}}, 1))
    refuse("{}", problem_of(*shortage, collective.size()));
  // With fewer rows the survey is quick, and the next check can say more.
  constexpr double kManyRows = 2e7;
  const double own_rows =
      static_cast<double>(partition.assignment.training_rows()) / static_cast<double>(collective.size());
  if (const auto shortage = shortage_of(lists + row * own_rows); shortage && rows > kManyRows)
    refuse("{}", problem_of(*shortage, collective.size()));
}

void require_room_for_model(const TrainedModel& model, const TrainingSplits& partition, const Collective& collective) {
  if (model.settings.impute.rows > 0) require_imputable(model.schema);
  const auto least = [&](const Encoding& array) { return RowSize::least(partition.whole, array); };
  require_room(job_for(model, partition, sizes_of(model, least), collective), MemoryLimits(collective, 0));
}

RowBudget plan_memory(const TrainedModel& model, const TrainingSplits& partition,
                      std::optional<size_t> earlier_block_steps, Collective& collective) {
  const ByteCount limit = model.settings.data.memory;
  double held = 0;
  for (const Parameters* arrays : {&model.parameters, &model.inherited_values}) {
    for (const auto& [path, parameter] : *arrays) held += floats(static_cast<double>(parameter.size()));
  }
  const MemoryLimits limits(collective, held);
  bool may_be_short = false;
  collective.together("checking the memory", [&] {
    const auto most = [&](const Encoding& array) { return RowSize::most(partition.whole, array); };
    const Job worst = job_for(model, partition, sizes_of(model, most), collective);
    may_be_short = limits.shortage(all_needs(worst), worst.team).has_value();
  });
  if (collective.largest(may_be_short ? 1 : 0) == 0 && limit.bytes == 0) return {earlier_block_steps.value_or(0)};

  const auto count = [&](const Encoding& array) { return RowSize::counted(partition.whole, array, collective); };
  const Job job = job_for(model, partition, sizes_of(model, count), collective);
  collective.together("checking the memory", [&] {
    require_room(job, limits);
    if (limit.bytes > 0) require_scratch_folder();  // The evaluation may need it, even if the rows do not.
    if (!job.spills()) return;
    const double two_batches = 2 * job.row_bytes() * job.own_lanes();
    if (two_batches > static_cast<double>(limit.bytes)) {
      refuse("data.memory is \"{}\", but a rank's rows of two batches take {}. Raise it, or lower batch_size.",
             text_of(limit), format_bytes(two_batches));
    }
    require_scratch_space(job, collective.ranks_on_host());
  });
  // The blocks' buffers grow in leaps, and each to its own high mark.
  constexpr size_t kBuffersInMemory = 4;
  return {block_steps_for(job, earlier_block_steps),
          job.spills() ? std::max<size_t>(1, limit.bytes / kBuffersInMemory) : 0, job.sizes};
}

}  // namespace manywing
