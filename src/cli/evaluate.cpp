#include "cli/model_command.h"
#include "cli/result_table.h"
#include "config/read.h"
#include "config/write.h"
#include "inference/model_file.h"
#include "training/results.h"

namespace manywing {
namespace {

class Evaluate final : public ModelCommand {
 public:
  std::string name() const override { return "evaluate"; }
  std::string summary() const override { return "Measure a model's retrieval and predictions beside the baselines."; }

  std::vector<Option> options() override {
    return with_model_options(
        {{"--json", "", "Print JSON in place of a table", &json_},
         {"--set", "KEY=VALUE", "Change an [evaluate] setting, such as evaluate.gallery=train", &overrides_}});
  }

  int run() override {
    TrainedModel model = load_model(model_);
    const Settings changed = read_settings({to_toml(model.settings), {}, overrides_});
    for (const Difference& difference : differences(model.settings, changed)) {
      if (!difference.key.starts_with("evaluate."))
        refuse("--set: {} is fixed by training. Only evaluate.* can change here.", difference.key);
    }
    const bool names_labels =
        changed.evaluate.relevance != model.settings.evaluate.relevance && !changed.evaluate.relevance.empty();
    model.settings = changed;
    const DataFile file = model.open(data_);
    if (names_labels) file.split(split_).open(changed.evaluate.relevance);

    const Evaluation result = evaluate_split(model, file, split_);
    if (!result.retrieval && result.tasks.empty()) {
      refuse(
          "{} has nothing to measure against: no task's targets, and no relevance labels. Name those with --set "
          "evaluate.relevance=ARRAY.",
          file.split(split_).group().where());
    }
    const std::string json = metrics_json(result);
    fmt::print("{}", json_ ? json : result_table(json));
    return 0;
  }

 private:
  bool json_ = false;
  std::vector<std::string> overrides_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace manywing
