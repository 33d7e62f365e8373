#include "cli/command.h"
#include "cli/result_table.h"
#include "cli/stop_request.h"
#include "config/write.h"
#include "parallel/world.h"
#include "storage/files.h"
#include "training/job.h"

namespace manywing {
namespace {

class Train final : public Command {
 public:
  std::string name() const override { return "train"; }
  std::string summary() const override {
    return "Train a model, alone or under mpirun or srun. The same command resumes it.";
  }

  std::vector<Option> options() override {
    return {{"CONFIG", "FILE.toml", "The views, tasks and settings", &config_, true},
            {"--out", "RUN", "The folder for the model, checkpoints, log and metrics", &out_, true},
            {"--data", "FILE.h5", "The data file, in place of the config's data.file", &data_},
            {"--set", "KEY=VALUE", "Change a setting, such as finetune.epochs=10; may be repeated", &overrides_},
            {"--init-from", "MODEL.h5", "Start from this model's layers, and pretrain only those that it lacks",
             &init_from_},
            {"--time-limit", "TIME",
             "Stop with a checkpoint after this long, such as 3600, 90m or 03:50:00; so do USR1, TERM and INT",
             &time_limit_},
            {"--stall-timeout", "TIME", "End the job when a rank has not been heard from for this long; 0 for never",
             &stall_timeout_},
            {"--quiet", "", "Show no progress", &quiet_}};
  }

  int run() override {
    std::optional<StopRequest> stop;
    double stall_seconds = 0;
    try {
      stop.emplace(time_limit_);
      stall_seconds = parse_duration(stall_timeout_, "--stall-timeout");
    } catch (const InputError& error) {
      return is_first_process() ? report(error) : 0;
    }
    World world(stall_seconds);
    Collective& collective = world.collective();
    try {
      Config config;
      collective.on_root("reading the config", [&] { config = Config::from_file(config_); });
      config.overrides = overrides_;
      if (!data_.empty()) config.overrides.push_back(text_override("data.file", data_));
      if (!init_from_.empty()) config.overrides.push_back(text_override("init_from", init_from_));
      if (train(config, {out_, !quiet_, *stop}, collective) == TrainResult::kStopped) return kExitStopped;
      if (collective.is_root()) fmt::print("{}", result_table(read_file(fs::path(out_) / "metrics.json")));
      return 0;
    } catch (const std::exception& error) {
      if (!collective.failed_together() && collective.size() > 1) world.abort(report(error));
      return collective.is_root() ? report(error) : exit_code_of(error);
    }
  }

 private:
  std::string config_;
  std::string out_;
  std::string data_;
  std::string init_from_;
  std::vector<std::string> overrides_;
  std::string time_limit_;
  std::string stall_timeout_ = "300";
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<Train>(); }

}  // namespace manywing
