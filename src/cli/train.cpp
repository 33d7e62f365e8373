#include "run/train.h"

#include "cli/ranks.h"
#include "cli/stop_request.h"
#include "cli/table_options.h"
#include "cli/texts.h"
#include "config/write.h"
#include "core/text.h"
#include "report/run.h"
#include "run/run_folder.h"
#include "storage/foreign_formats.h"
#include "tables/formats.h"
#include "tables/import.h"

namespace manywing {
namespace {

struct TrainArguments {
  ImportRequest files;  ///< or the config alone
  Wishes wishes;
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

/// Also one that comes through a pipe.
bool names_config(const std::string& name) {
  return plain_extension(name) == ".toml" || name == "/dev/stdin" || name.starts_with("/dev/fd/");
}

void refuse_given(const std::vector<Option>& options, const std::string& reason) {
  for (const Option& option : options) {
    const bool is_given =
        std::visit([](auto* value) { return *value != std::decay_t<decltype(*value)>(); }, option.target);
    if (is_given) refuse("{} has no use here: {}.", option.name, reason);
  }
}

/// As `import` and then `init` would give it.
Config config_for_files(TrainArguments given) {
  if (!given.data.empty()) refuse("--data goes with a config, whose name ends in .toml. Give the data files alone.");
  const Words& sources = given.files.sources;
  fs::path data = sources.front();
  if (sources.size() == 1 && is_data_file(data)) {
    refuse_given(import_options(given.files), data.string() + " needs no import");
  } else {
    const ImportRequest request = checked(given.files);
    for (const std::string& source : sources) file_of_source(source);  // A mistyped name leaves no folder behind.
    data = RunFolder(given.out, warn).take_data([&](const fs::path& file, Format format) {
      import_files(request, file, format);
    });
  }
  given.wishes.overrides = given.overrides;
  Config config;
  config.toml =
      propose_config(Dataset::open(data), given.wishes, [](const std::string& text) { tell(printable(text)); });
  if (!given.quiet) tell(config.toml);
  return config;
}

Words date_overrides(const Config& config, const std::string& order) {
  const Settings settings = read_draft(config).settings;
  Words overrides;
  for (const ViewSettings& view : settings.views) {
    if (view.type == ViewType::kDate)
      overrides.push_back(text_override("views." + toml_key(view.name) + ".dates", order));
  }
  return overrides;
}

Config config_of(TrainArguments given) {
  const Words& sources = given.files.sources;
  if (std::ranges::none_of(sources, names_config)) return config_for_files(given);
  if (sources.size() > 1) refuse("Give either one config or data files. A config takes its data by --data FILE.h5.");
  refuse_given(import_options(given.files), "a config reads a data file, which `manywing import` makes");
  const std::string dates = std::exchange(given.wishes.dates, "");
  refuse_given(role_options(given.wishes), "a config names its own views, tasks and model");
  Config config = Config::from_file(sources.front());
  if (!dates.empty()) config.overrides = date_overrides({config.toml, config.path, given.overrides}, dates);
  return config;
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
    collective.on_root("reading the config or the files", [&] { config = config_of(given); });
    std::ranges::copy(given.overrides, std::back_inserter(config.overrides));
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
  std::vector<Option> options{
      {"INPUT", "CONFIG.toml | FILE",
       "A config; or a data file, or any sources that import reads, for the config of init", &given->files.sources,
       true},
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
  std::ranges::copy(role_options(given->wishes), std::back_inserter(options));
  std::ranges::copy(import_options(given->files), std::back_inserter(options));
  return {"train", "Train a model, alone or under mpirun or srun. The same command resumes it.", options,
          [given] { return run_train(*given); }};
}

}  // namespace manywing
