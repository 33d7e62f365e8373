#include "training/harmonium/stage.h"

namespace manywing {

/// A stage for each pair of C1 and C2. Each starts afresh, and the validation rows choose among their last epochs.
Plan plan_harmonium(const TrainedModel& model) {
  const Settings& settings = model.settings;
  const HarmoniumSettings& search = settings.harmonium;
  const bool searches = search.c1.size() * search.c2.size() > 1;
  Plan plan{{}, "harmonium.select", searches ? search.select : Selector::kLast};
  if (!settings.tasks.empty()) plan.kept_floats_per_row = model.dimensions();
  for (const double c1 : search.c1) {
    for (const double c2 : search.c2) {
      StagePlan stage{"harmonium", 0, settings.pretrain.epochs, StagePlan::Validation::kSelection,
                      [=](const Context& context) { return make_harmonium_stage(context, c1, c2); }};
      stage.anneals = true;
      stage.predicts_midway = settings.has_hinge() || settings.has_label_wing();
      if (searches) stage.candidate = {{"c1", c1}, {"c2", c2}};
      plan.stages.push_back(std::move(stage));
    }
  }
  return plan;
}

}  // namespace manywing
