// The verbs that write something for each row.
#include "answers/clusters.h"
#include "answers/embeddings.h"
#include "answers/outputs.h"
#include "cli/model_arguments.h"
#include "cli/ranks.h"
#include "core/text.h"

namespace manywing {
namespace {

struct OutputArguments : ModelArguments {
  std::string out;
  ClusterRequest request;
  bool normalize = false;
  bool force = false;
};

using OutputKind = FileKind (*)(const TrainedModel& model);

/// The model and its rows, if --out may be written.
std::pair<TrainedModel, Split> open_inputs(OutputArguments& given, OutputKind output) {
  require_fitting_name(given.out);
  TrainedModel model = given.load();
  model.use_views(given.views, "--views");
  const Dataset data = given.open(given.data, model, Purpose::kApply);
  given.require_not_read(given.out, model.settings, data);
  require_replaceable(given.out, output(model), given.force);
  const Split rows = given.select(model, data, given.split).rows;
  return {std::move(model), rows};
}

std::pair<TrainedModel, Split> open_on_all_ranks(OutputArguments& given, OutputKind output, const SharedWork& work) {
  given.gives_warnings = work.is_root();
  given.place_on_host = work.collective().place_on_host();
  std::optional<std::pair<TrainedModel, Split>> inputs;
  work.on_all("opening the model and the data", [&] { inputs = open_inputs(given, output); });
  return std::move(*inputs);
}

int embed(OutputArguments& given, const SharedWork& work) {
  const auto [model, rows] = open_on_all_ranks(
      given, [](const TrainedModel&) { return kEmbeddingFile; }, work);
  write_embedding(model, rows, work, given.normalize, given.out);
  if (!work.is_root()) return 0;
  tell(fmt::format("Wrote {}{}, {} x {}", given.out, names_table(given.out) ? "" : ":/embedding", rows.rows(),
                   model.dimensions()));
  return 0;
}

int predict(OutputArguments& given, const SharedWork& work) {
  const auto [model, rows] = open_on_all_ranks(given, prediction_file, work);
  write_predictions(model, rows, work, given.out, warn);
  if (!work.is_root()) return 0;
  for (const TaskSettings& task : model.settings.tasks) {
    if (task.has_head() && !names_table(given.out))
      tell(fmt::format("Wrote {}:/{}, {} rows", given.out, task.name, rows.rows()));
  }
  if (names_table(given.out)) tell(fmt::format("Wrote {}, {} rows", given.out, rows.rows()));
  return 0;
}

int cluster(OutputArguments& given) {
  given.request.check();
  const auto [model, rows] = open_inputs(given, [](const TrainedModel&) { return kClusterFile; });
  const Groups clusters = cluster_rows(model, rows, given.request, warn);
  write_clusters(clusters, rows, given.out);
  const std::uint32_t last = std::ranges::max(clusters);
  tell(fmt::format("Wrote {}{}, {} in {} of {} to {} rows", given.out, names_table(given.out) ? "" : ":/cluster",
                   counted(rows.rows(), "row"), counted(last + 1, "cluster"), std::ranges::count(clusters, last),
                   std::ranges::count(clusters, 0U)));
  return 0;
}

}  // namespace

Command embed_command() {
  const auto given = std::make_shared<OutputArguments>();
  const std::vector<Option> options = given->for_rows(
      {{"--out", "FILE", "A .csv or .tsv table; or HDF5, with /embedding (rows x dimensions, float32) and /ids",
        &given->out, true},
       {"--normalize", "", "Scale each row to length 1, so that inner products, as in faiss's IndexFlatIP, are cosines",
        &given->normalize},
       given->device_option(),
       force_option(given->force)});
  return {"embed", "Write the embedding of each row.", options,
          [given] { return run_shared([&](const SharedWork& work) { return embed(*given, work); }); }};
}

Command predict_command() {
  const auto given = std::make_shared<OutputArguments>();
  const std::vector<Option> options = given->for_rows(
      {{"--out", "FILE", "A .csv or .tsv table; or HDF5, with /<task>/scores, /<task>/prediction and /ids", &given->out,
        true},
       given->device_option(),
       force_option(given->force)});
  return {"predict", "Write each task's scores and prediction for each row.", options,
          [given] { return run_shared([&](const SharedWork& work) { return predict(*given, work); }); }};
}

Command cluster_command() {
  const auto given = std::make_shared<OutputArguments>();
  const std::vector<Option> options = given->for_rows(
      {{"--clusters", "K", "How many clusters to find. By default, as many as the rows show", &given->request.clusters},
       {"--resolution", "R", "In place of that: about 1, and higher for more clusters", &given->request.resolution},
       {"--out", "FILE", "A .csv or .tsv table; or HDF5, with /cluster (a number from 0 for each row) and /ids",
        &given->out, true},
       {"--method", "NAME", "graph, which follows chains of neighbours, or kmeans, which is faster",
        &given->request.method},
       {"--seed", "N", "Draws the starts and the samples", &given->request.seed},
       given->device_option(),
       force_option(given->force)});
  return {"cluster", "Divide the rows into groups by their embeddings.", options, [given] { return cluster(*given); }};
}

}  // namespace manywing
