#include "training/fit.h"

#include <numeric>

#include "data/schema/block_reader.h"
#include "kernels/engine_choice.h"
#include "similarity/similarity.h"
#include "training/memory/check.h"
#include "training/network/stages.h"
#include "training/resources.h"

namespace manywing {
namespace {

void check_selection(const Plan& plan, const Validator& validator, const Settings& settings) {
  if (plan.select == Selector::kAccuracy && (validator.rows() == 0 || settings.tasks.empty())) {
    refuse("{} = \"accuracy\" needs validation rows and a multiclass task to choose among several settings.",
           plan.select_key);
  }
  if (plan.select != Selector::kRetrieval || validator.has_relevance()) return;
  refuse(
      "{} = \"retrieval\" needs at least two validation rows, and their labels in the array that evaluate.relevance "
      "names.",
      plan.select_key);
}

void warn(const Context& context, const Observers& observers, const std::string& text) {
  if (!context.collective.is_root()) return;
  for (Observer* observer : observers) observer->on_warning(text);
}

/// A warning for each setting that does less than it seems to.
Words idle_settings(const TrainedModel& model) {
  Words warnings;
  for (const Encoding* array : arrays_to_load(model.schema)) {
    size_t inputs = array->read_width();
    for (const Transform& step : array->transforms) {
      if (step.type->projection == &kPrincipalComponents && step.columns > inputs) {
        warnings.push_back(
            fmt::format("{}.transform asks for {} principal components of {} columns. The rest are zeros.", array->key,
                        step.columns, inputs));
      }
      if (step.columns > 0) inputs = step.columns;
    }
  }
  return warnings;
}

std::optional<size_t> block_steps_of(const Record& record) {
  if (!record.numbers.contains(Record::kBlockMark)) return std::nullopt;
  return static_cast<size_t>(record.numbers.at(Record::kBlockMark));
}

bool has_collapsed(const Context& context) {
  std::vector<std::uint32_t> places(std::min(kEmbeddingBlock, context.data.stream.shard_rows().size()));
  std::iota(places.begin(), places.end(), 0);
  return embeddings_coincide(context.model.embedder()->embed(inputs_of(pick_all(context.data.training.views, places))));
}

}  // namespace

std::optional<TrainedModel> fit(TrainedModel model, Progress progress, const TrainingSplits& data,
                                Collective& collective, const Observers& observers) {
  const GpuUse steps_on = choose_gpu(model, collective);
  const std::optional<size_t> earlier_block_steps = block_steps_of(progress.record);
  const RowBudget budget = plan_memory(model, data, earlier_block_steps, collective);
  progress.record.numbers[Record::kBlockMark] = static_cast<double>(budget.block_steps);
  const size_t threads = choose_threads(model, data.assignment, blas_threads(), collective);
  const Engine engine = choose_engine(model, progress.record, collective);
  const BlasThreads between_steps = model.threads(collective.cores());
  const FlushSubnormals flush;

  const Stopwatch loading;
  const bool projects = std::ranges::any_of(arrays_to_load(model.schema), &Encoding::is_projected);
  if (projects && collective.is_root()) map_blas_buffer();  // Before rows fill the room.
  std::optional<TrainingData> shards;
  MemoryLimits(collective)
      .watch(projects ? Need::Cause::kProjection : Need::Cause::kRows,
             projects ? standing_needs(model, collective, false) : Needs(), budget.loaded_bytes,
             [&] { shards.emplace(data, model.settings, model.schema, collective, budget); });
  const Context context{model, *shards, collective, threads, engine, steps_on};
  const Plan plan = plan_training(model);
  fit_view_bins(context);
  start_direct_path(context);
  Validator validator(context, &data);
  require_room_for_stages(context, plan, progress.record, budget, validator);
  if (plan.select == Selector::kRetrieval)
    model.schema.fingerprints[model.settings.evaluate.relevance + " (evaluate.relevance)"] = validator.fingerprint();
  if (const auto warning = slow_kernel_warning(blas_kernel(), processor_has_avx2())) warn(context, observers, *warning);
  if (const auto warning = crowding_warning(threads, collective)) warn(context, observers, *warning);
  if (const auto warning = model.precision_warning()) warn(context, observers, *warning);
  for (const std::string& text : idle_settings(model)) warn(context, observers, text);
  for (const std::string& text : shards->warnings) warn(context, observers, text);
  if (earlier_block_steps && *earlier_block_steps != budget.block_steps) {
    warn(context, observers,
         "To fit data.memory, the rows now come in another order. Any further training differs from an unbroken run.");
  }
  collective.on_root("starting the run", [&] {
    check_selection(plan, validator, model.settings);
    const Overview overview{data.assignment.training_rows(),
                            validator.rows(),
                            collective.size(),
                            threads,
                            data.whole.source().is_synthetic(),
                            steps_on.gpu ? describe(steps_on) : describe(engine)};
    for (Observer* observer : observers) observer->on_start(model, overview);
  });

  if (!Loop(context, plan, validator, observers, std::move(progress)).run(loading.seconds())) return std::nullopt;
  finish_direct_path(context);
  fit_decisions(context);
  if (has_collapsed(context)) {
    warn(context, observers,
         "The embeddings of different rows coincide: the hidden units are saturated, or the views are constant. "
         "Standardise real views, or lower the learning rates.");
  }
  return model;
}

}  // namespace manywing
