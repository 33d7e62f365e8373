#include "run/train.h"

#include "cli/command.h"
#include "cli/ranks.h"
#include "cli/stop_request.h"
#include "cli/texts.h"
#include "config/write.h"
#include "report/run.h"

namespace manywing {
namespace {

struct TrainArguments {
  std::string config;
  std::string out;
  std::string data;
  std::string init_from;
  Words overrides;
  std::string time_limit;
  std::string stall_timeout = "300";
  bool quiet = false;
};

void print_results(const FinishedRun& finished) {
  print(result_table(finished.metrics));
  if (!finished.model.imputer.empty() && !Json::parse(finished.metrics).contains("imputation"))
    print("`manywing evaluate` can score the imputer on the training rows.\n");
}

int run_train(const TrainArguments& given) {
  std::optional<StopRequest> stop;
  double stall_seconds = 0;
  try {
    stop.emplace(given.time_limit);
    stall_seconds = parse_duration(given.stall_timeout, "--stall-timeout");
  } catch (const InputError& error) {
    return is_first_process() ? report(error) : 0;
  }
  World world(stall_seconds);
  Collective& collective = world.collective();
  return run_on_ranks(world, [&] {
    Config config;
    collective.on_root("reading the config", [&] { config = Config::from_file(given.config); });
    config.overrides = given.overrides;
    if (!given.data.empty()) config.overrides.push_back(text_override("data.file", given.data));
    if (!given.init_from.empty()) config.overrides.push_back(text_override("init_from", given.init_from));
    const auto finished = train_in_folder({config, std::nullopt, !given.quiet, *stop}, given.out, collective);
    if (finished && collective.is_root()) print_results(*finished);
    return finished ? 0 : kExitStopped;
  });
}

}  // namespace

Command train_command() {
  const auto given = std::make_shared<TrainArguments>();
  const std::vector<Option> options{
      {"CONFIG", "FILE.toml", "The views, tasks and settings", &given->config, true},
      {"--out", "RUN", "The folder for the model, checkpoints, log and metrics", &given->out, true},
      {"--data", "FILE.h5", "The data file, in place of the config's data.file", &given->data},
      {"--set", "KEY=VALUE", "Change a setting, such as finetune.epochs=10; may be repeated", &given->overrides},
      {"--init-from", "MODEL.h5", "Start from this model's layers, and pretrain only those that it lacks",
       &given->init_from},
      {"--time-limit", "TIME",
       "Stop with a checkpoint after this long, such as 3600, 90m or 03:50:00; so do USR1, TERM, INT and HUP",
       &given->time_limit},
      {"--stall-timeout", "TIME", "End the job when a rank has not been heard from for this long; 0 for never",
       &given->stall_timeout},
      {"--quiet", "", "Show no progress", &given->quiet}};
  return {"train", "Train a model, alone or under mpirun or srun. The same command resumes it.", options,
          [given] { return run_train(*given); }};
}

}  // namespace manywing
