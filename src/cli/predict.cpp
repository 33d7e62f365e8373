#include "cli/model_command.h"
#include "inference/model_file.h"
#include "inference/outputs.h"

namespace manywing {
namespace {

class Predict final : public ModelCommand {
 public:
  std::string name() const override { return "predict"; }
  std::string summary() const override { return "Write each task's scores and prediction for each row."; }

  std::vector<Option> options() override {
    return with_model_options({{"--out", "OUT.h5", "Gets /<task>/scores, /<task>/prediction and /ids", &out_, true},
                               {"--views", "A,B", "Use only these views; the file need not have the others", &views_}});
  }

  int run() override {
    const TrainedModel model = load().with_views(views_, "--views");
    require_distinct(out_, files_read(model.settings));
    const Split split = open_split(model.open(data_), split_);
    write_predictions(model, split, out_);
    for (const TaskSettings& task : model.settings.tasks) {
      if (type_of(task).has_head()) fmt::print(stderr, "Wrote {}:/{}, {} rows\n", out_, task.name, split.rows());
    }
    return 0;
  }

 private:
  std::string out_;
  Words views_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace manywing
