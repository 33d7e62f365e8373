#include "run/pretrained.h"

#include "config/write.h"
#include "run/checkpoint.h"
#include "run/start.h"
#include "storage/sealed_file.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

/// A DBN's last stage is fine-tuning, even if that has no epochs.
bool precedes_finetuning(const Record& record, const Plan& plan) {
  return record.finished_stages.size() + 1 < plan.stages.size();
}

bool ends_pretraining(const Record& record, const Plan& plan) {
  const size_t stage = record.finished_stages.size();
  return stage + 2 == plan.stages.size() && lies_on(record, plan) && record.epoch == plan.stages[stage].epochs;
}

/// A model file may have been put into the folder of another run.
bool is_pretrained_alike(const TrainedModel& one, const TrainedModel& other) {
  const auto matters = [](const Difference& difference) {
    const std::string& key = difference.key;
    return key == "seed" || key == "batch_size" || key.starts_with("views.") || key.starts_with("joint.") ||
           key.starts_with("pretrain.");
  };
  return one.schema.fingerprints == other.schema.fingerprints &&
         std::ranges::none_of(differences(one.settings, other.settings), matters);
}

/// The newest first.
std::vector<fs::path> ends_of_joint_stages(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    const std::string name = entry.path().filename();
    if (name.find("-joint") != std::string::npos && name.ends_with("-end.h5")) files.push_back(entry.path());
  }
  std::ranges::sort(files, std::greater());
  return files;
}

Pretrained before_finetuning(Pretrained loaded) {
  loaded.model.settings.finetune.epochs = 0;
  return loaded;
}

}  // namespace

Pretrained load_pretrained(const fs::path& path) {
  const fs::path file = model_path(path);
  const Node root = open_sealed(file);
  Pretrained loaded{read_model(root), file};
  const TrainedModel& model = loaded.model;
  loaded.warnings = warnings_of_loaded(model, path);
  if (!model.settings.is_layered() || model.settings.pretrain.epochs == 0) return loaded;

  const Plan plan = plan_training(model);
  const bool is_checkpoint = root.has("record");
  if (is_checkpoint && precedes_finetuning(read_record(root), plan)) {
    if (!ends_pretraining(read_record(root), plan))
      loaded.warnings.push_back(file.string() +
                                " is from before the end of pretraining. Its later stages have not learnt yet.");
    return before_finetuning(std::move(loaded));
  }
  if (model.settings.finetune.epochs == 0) return loaded;
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  for (const fs::path& candidate : ends_of_joint_stages(is_checkpoint ? folder : folder / "checkpoints")) {
    const Node earlier = open_sealed(candidate);
    if (ends_pretraining(read_record(earlier), plan) && is_pretrained_alike(model, read_description(earlier)))
      return before_finetuning({read_model(earlier), candidate, loaded.warnings});
  }
  return loaded;
}

}  // namespace manywing
