#include "run/after_training.h"

#include "data/batches/held_out.h"
#include "data/schema/field_reader.h"
#include "explanation/attributor.h"
#include "imputation/cells.h"
#include "imputation/committee.h"
#include "imputation/imputer.h"
#include "kernels/engine_choice.h"
#include "report/row_map.h"
#include "similarity/similarity.h"

namespace manywing {
namespace {

/// As in the settings, 0 is no limit.
double up_to(size_t most, size_t rows) { return static_cast<double>(most == 0 ? rows : std::min(most, rows)); }

struct ViewSizes {
  ViewSizes(const std::vector<Encoding>& views, const Split& split) {
    for (const Encoding& view : views) {
      const FieldReader reader(split, view);
      row += reader.bytes_per_row();
      searched_row +=
          reader.bytes_per_row() * (reader.empty_field().values.is_sparse() ? Similarity::kSparseCopies : 1);
      columns += static_cast<double>(view.width());
    }
  }

  double row = 0;
  double searched_row = 0;
  double columns = 0;
};

/// Its sample with the copies that the principal axes take, or its points with those of the committee.
double imputer_bytes(const TrainedModel& model, const TrainingSplits& splits) {
  const std::vector<Encoding> views = plain_views(model.schema);
  const ViewSizes sizes(views, splits.whole);
  const double rows = up_to(model.settings.impute.rows, splits.whole.rows());
  double coordinates = 0;
  for (const size_t count : coordinates_of(views)) coordinates += static_cast<double>(count);
  const double axes =
      coordinates < sizes.columns ? 3 * rows * sizes.row + floats(6 * coordinates * (sizes.columns + rows)) : 0;
  const double committee = floats(8 * rows * coordinates + 2 * kMostGaussians * coordinates * coordinates);
  const double block =
      floats(8 * sizes.columns + 24 * coordinates) * up_to(cell_block_rows(views), splits.whole.rows());
  return rows * sizes.row + std::max(axes, committee) + block;
}

/// The largest of its parts, which run one after another. Other ranks help the root only if they have room.
double evaluation_bytes(const TrainedModel& model, const TrainingSplits& splits) {
  const EvaluateSettings& settings = model.settings.evaluate;
  const ViewSizes sizes(model.schema.unwhitened_views(), splits.whole);
  const HeldOut held_out = held_out_by(splits);
  const size_t training_rows = splits.assignment.training_rows();
  const size_t rows = std::max(held_out.test, held_out.validation);
  const auto limit = static_cast<double>(model.settings.data.memory.bytes);
  const auto vectors = [&](double count, double row) {
    return limit > 0 ? std::min(2 * count * row, limit / 3) : count * row;
  };
  const double embedding = floats(static_cast<double>(model.dimensions()));
  const double embeddings = vectors(static_cast<double>(rows), embedding);

  // Each task scores blocks of rows against its baselines' rows. The report reads the model again.
  constexpr double kScoredRows = 7000;
  constexpr size_t kBlockRows = 1024;
  constexpr double kClusteredRow = 2400;
  const auto blocks_at_once = static_cast<double>(2 * reading_threads() + 1);
  double tasks = embeddings + blocks_at_once * std::min(up_to(kBlockRows, rows) * sizes.row,
                                                        8e6 * static_cast<double>(model.schema.views.size()));
  for (size_t t = 0; t < model.settings.tasks.size(); ++t) {
    if (!model.settings.tasks[t].has_head()) continue;
    tasks += vectors(up_to(settings.baseline_rows, training_rows), sizes.searched_row) +
             floats(kScoredRows * static_cast<double>(model.schema.tasks[t].width()));
  }
  const double mapped = up_to(RowMap::kMostRows, splits.whole.rows() + rows);
  const double of_map = mapped * (3 * embedding + kClusteredRow / 2);
  const double report = parameter_bytes(model) + 2 * mapped * embedding +
                        std::max(of_map, Attributor::working_memory(model, splits.whole.rows()));
  const double without_search = std::max(tasks, report);
  if (settings.relevance.empty()) return without_search;

  const size_t gallery = settings.gallery == Gallery::kTraining ? training_rows : 0;
  const auto searched = static_cast<double>(rows + gallery);
  const double ranking = Similarity::working_memory(std::max(rows, gallery)) + Similarity::kLabelBytes * searched;
  const size_t clustered = splits.assignment.test_rows() > 0 ? splits.whole.rows() : rows;
  const double clustering = up_to(settings.max_queries, clustered) * (6 * embedding + kClusteredRow);
  const double by_model = embeddings + vectors(searched, embedding) + std::max(ranking, clustering);
  if (held_out.test == 0) return std::max(without_search, by_model);
  // The linear baseline has a sample of the rows, and some copies of its axes.
  constexpr size_t kSampleRows = 5000;
  constexpr double kAxisValues = 6 * 144;
  const bool has_axes = std::ranges::max(model.view_widths()) <= 100'000;
  const double axes =
      has_axes ? 4 * up_to(kSampleRows, training_rows) * sizes.row + floats(kAxisValues * sizes.columns) : 0;
  return std::max({without_search, by_model + axes, 2 * vectors(searched / 2, sizes.searched_row) + ranking});
}

/// They are yet to be fitted. The baselines take copies of them.
Need projections_of(const Schema& schema) {
  constexpr size_t kCopies = 3;
  size_t values = 0;
  for (const Encoding* array : arrays_to_load(schema)) {
    for (const Transform& step : array->transforms) values += kCopies * array->read_width() * step.columns;
  }
  return {Need::Cause::kProjection, floats(static_cast<double>(values))};
}

/// Apart from a choice of the user, only principal axes take OpenBLAS.
bool calls_blas_up_to_imputer(const TrainedModel& model) {
  const std::vector<Encoding> views = plain_views(model.schema);
  const bool shortens_a_view = !std::ranges::equal(coordinates_of(views), views, {}, {}, &Encoding::width);
  return shortens_a_view || model.settings.has_direct_path() || !model.settings.evaluate.relevance.empty() ||
         std::ranges::any_of(arrays_to_load(model.schema), &Encoding::is_projected) ||
         requested_engine() == Engine::kBlas;
}

}  // namespace

void require_room_after_training(const TrainedModel& model, const TrainingSplits& splits, bool evaluates,
                                 Collective& collective) {
  collective.together("checking the memory", [&] {
    const bool imputes = model.settings.impute.rows > 0;
    if (imputes) require_imputable(model.schema);
    const auto beside = [&](bool calls_blas) {
      return standing_needs(model, collective, calls_blas) +
             Needs{whole_arrays_of(model, splits), projections_of(model.schema)};
    };
    const MemoryLimits limits(collective);
    if (imputes)
      limits.require(beside(calls_blas_up_to_imputer(model)) +
                     Needs{{Need::Cause::kImputer, imputer_bytes(model, splits), Need::Holder::kRoot}});
    // The report's map starts from principal components.
    if (evaluates)
      limits.require(beside(true) +
                     Needs{{Need::Cause::kEvaluation, evaluation_bytes(model, splits), Need::Holder::kRoot}});
  });
}

void add_imputer(TrainedModel& model, const TrainingSplits& splits, Collective& collective) {
  if (model.settings.impute.rows == 0) return;
  const BlasThreads threads = model.threads(collective.cores());
  const FlushSubnormals flush;
  MemoryLimits(collective).watch(Need::Cause::kImputer, {}, 0, [&] {
    model.imputer = collective.from_root("fitting the imputer",
                                         [&] { return fit_imputer(model.settings, model.schema, splits.training()); });
  });
}

void add_row_marks(TrainedModel& model, const TrainingSplits& splits, Collective& collective) {
  if (splits.assignment.test_rows() == 0) return;
  model.schema.row_marks = collective.from_root("marking the training rows",
                                                [&] { return mark_some_rows(splits.training(), model.schema); });
}

}  // namespace manywing
