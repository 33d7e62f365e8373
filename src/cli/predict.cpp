#include "cli/model_arguments.h"
#include "inference/outputs.h"

namespace manywing {
namespace {

struct Arguments : ModelArguments {
  std::string out;
  bool force = false;
};

int run(const Arguments& given) {
  TrainedModel model = given.load();
  model.use_views(given.views, "--views");
  const Dataset data = given.open_data(model.settings);
  given.require_not_read(given.out, model.settings, data);
  require_replaceable(given.out, kPredictionFile, given.force);
  const Split rows = model.select(data, given.split).rows;
  write_predictions(model, rows, given.out);
  for (const TaskSettings& task : model.settings.tasks) {
    if (task.has_head()) tell(fmt::format("Wrote {}:/{}, {} rows", given.out, task.name, rows.rows()));
  }
  return 0;
}

}  // namespace

Command predict_command() {
  const auto given = std::make_shared<Arguments>();
  const std::vector<Option> options =
      given->for_rows({{"--out", "OUT.h5", "Gets /<task>/scores, /<task>/prediction and /ids", &given->out, true},
                       force_option(given->force)});
  return {"predict", "Write each task's scores and prediction for each row.", options, [given] { return run(*given); }};
}

}  // namespace manywing
