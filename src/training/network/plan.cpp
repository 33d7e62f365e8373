#include <cmath>

#include "training/network/stages.h"

namespace manywing {

Plan plan_layers(const TrainedModel& model) {
  using Validation = StagePlan::Validation;
  const Settings& settings = model.settings;
  const size_t epochs = settings.stretched(settings.pretrain.epochs);
  Plan plan{{}, "finetune.select", settings.finetune.select};

  size_t deepest = 0;
  for (const ViewSettings& view : settings.views) deepest = std::max(deepest, view.hidden.size());
  for (size_t depth = 0; depth < deepest; ++depth) {
    std::vector<size_t> views;
    for (size_t v = 0; v < settings.views.size(); ++v) {
      const ViewSettings& view = settings.views[v];
      if (depth < view.hidden.size() && !model.is_inherited(LayerId::of_view(view.name, depth))) views.push_back(v);
    }
    const auto make = [=](const Context& context) { return make_view_stage(context, views, depth); };
    if (!views.empty()) plan.stages.push_back({"views", depth, epochs, Validation::kNone, make});
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) {
    if (model.is_inherited(LayerId::joint(depth))) continue;
    const bool is_top = depth + 1 == settings.joint.hidden.size();
    const auto make = [=](const Context& context) { return make_joint_stage(context, depth); };
    plan.stages.push_back({"joint", depth, epochs, is_top ? Validation::kRetrieval : Validation::kNone, make});
  }
  for (StagePlan& stage : plan.stages) stage.anneals = settings.pretrain.schedule == Schedule::kLinear;
  const FinetuneSettings& finetune = settings.finetune;
  const bool takes_batches = finetune.optimizer != Method::kConjugateGradients;
  plan.stages.push_back({"finetune", 0, takes_batches ? settings.stretched(finetune.epochs) : finetune.epochs,
                         Validation::kSelection,
                         settings.trains_members_apart() ? make_members_stage : make_finetune_stage});
  plan.stages.back().anneals = finetune.schedule == Schedule::kLinear && takes_batches;
  plan.patience = static_cast<size_t>(std::ceil(finetune.patience * static_cast<double>(plan.stages.back().epochs)));
  return plan;
}

}  // namespace manywing
