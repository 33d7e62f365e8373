#include "generative/likelihood.h"

#include "answers/row_warnings.h"
#include "cli/model_arguments.h"
#include "cli/ranks.h"
#include "core/text.h"

namespace manywing {
namespace {

struct LikelihoodArguments : ModelArguments {
  LikelihoodRequest request;
  bool json = false;
};

std::string likelihood_table(const Likelihood& result) {
  const auto line = [](const std::string& name, double value, const std::string& remark) {
    return Words{name, fmt::format("{:10.3f}", value), remark};
  };
  const auto within = [](double error, const char* tendency) { return fmt::format("+- {:.3f}, {}", error, tendency); };
  std::vector<Words> lines;
  if (const auto& annealed = result.annealed) {
    lines.push_back(
        line("log-likelihood", result.log_likelihood, within(annealed->standard_error, "tends to be too high")));
    lines.push_back(
        line("in reverse", annealed->reverse.value, within(annealed->reverse.standard_error, "tends to be too low")));
  } else {
    lines.push_back(line("log-likelihood", result.log_likelihood, "exact"));
  }
  lines.push_back(line("baseline", result.baseline, "with independent columns"));
  lines.push_back(line("log partition", result.log_partition, "log Z"));
  return fmt::format("The RBM of {} on {} ({}), in nats for a row\n", printable(result.view),
                     counted(result.rows, "row"), printable(result.split)) +
         aligned(lines);
}

int run_likelihood(LikelihoodArguments& given, const SharedWork& work) {
  given.gives_warnings = work.is_root();
  std::optional<TrainedModel> model;
  std::optional<Selection> selection;
  work.on_all("opening the model and the data", [&] {
    model = given.load_pretrained().model;
    model->use_views({model->settings.views[given.request.check(*model)].name}, "--view");
    const Dataset data = given.open(given.data, *model, Purpose::kApply);
    selection = model->select(data, given.split, Purpose::kMeasure);
    if (!selection->training)
      selection->training = training_rows_elsewhere(selection->rows, model->settings, model->schema);
    if (given.gives_warnings) check_rows(*model, *selection, Purpose::kApply, warn);
  });
  const Likelihood result = measure_likelihood(model.value(), selection.value(), given.request, work);
  if (!work.is_root()) return 0;
  for (const std::string& text : result.warnings()) warn(text);
  print(given.json ? likelihood_json(result) : likelihood_table(result));
  return 0;
}

}  // namespace

Command likelihood_command() {
  const auto given = std::make_shared<LikelihoodArguments>();
  LikelihoodRequest& request = given->request;
  const std::vector<Option> options =
      given->around({{"--view", "NAME", "The view, if the model has several", &request.view},
                     {"--json", "", "Print JSON in place of a table", &given->json},
                     {"--anneal", "", "Estimate by annealing even where the exact sum is cheap", &request.anneals},
                     {"--chains", "N", "How many chains anneal in each direction", &request.annealing.chains},
                     {"--steps", "N", "The steps of each chain", &request.annealing.steps},
                     {"--seed", "N", "Draws the chains", &request.annealing.seed}});
  return {"likelihood", "Measure the log-likelihood of rows under a view's RBM.", options,
          [given] { return run_shared([&](const SharedWork& work) { return run_likelihood(*given, work); }); }};
}

}  // namespace manywing
