#include "training/trainer.h"

#include "models/harmonium/topics.h"
#include "training/harmonium/stage.h"

namespace manywing {
namespace {

void check(const Settings& settings) {
  const HarmoniumVariant variant = variant_of(settings);
  const bool needs_labels = variant.has_hinge || variant.has_label_wing;
  const bool has_one_class_task = settings.tasks.size() == 1 && type_of(settings.tasks[0]).outcome == Outcome::kClass;
  if (!has_one_class_task && (needs_labels || !settings.tasks.empty())) {
    refuse(
        "model = \"{}\" takes {} task, with type = \"multiclass\". Keep or add one such as [tasks.class], and set "
        "enabled = false on any other.",
        settings.model, needs_labels ? "exactly one" : "at most one");
  }
  if (settings.joint.hidden->size() != 1)
    refuse("A harmonium has one layer: joint.hidden must be its number of topics, such as [20].");
  if (!settings.finetune.freeze.empty())
    refuse("finetune.freeze is for a DBN: a harmonium trains all its weights. Remove it.");
  if (settings.pretrain.epochs == 0)
    refuse("pretrain.epochs is a harmonium's number of epochs, and must be at least 1.");
  if (settings.harmonium.c1.empty() || settings.harmonium.c2.empty())
    refuse("harmonium.c1 and harmonium.c2 each need a value.");
}

void complete(Settings& settings, size_t steps_per_epoch) {
  constexpr double kRate = 0.02;
  PretrainSettings& pretrain = settings.pretrain;
  if (!settings.joint.hidden) settings.joint.hidden.emplace(1, 20);
  if (!settings.joint.learning_rate) settings.joint.learning_rate = kRate;
  if (!pretrain.epochs) pretrain.epochs = default_epochs(20, 700, steps_per_epoch);
  if (!pretrain.cd_steps) pretrain.cd_steps = 3;
  if (!pretrain.momentum) pretrain.momentum = 0.9;
  // The hinge needs heavy decay to generalise. The likelihood alone is too weak a force to bear it.
  if (!pretrain.weight_decay) pretrain.weight_decay = variant_of(settings).has_hinge ? 1 : 0.001;
  if (!settings.evaluate.gallery) settings.evaluate.gallery = "train";
  for (ViewSettings& view : settings.views) {
    if (!view.learning_rate) view.learning_rate = kRate;
    if (!view.transform && type_of(view).domain == Domain::kReal) view.transform = Words{"standardize", "balance"};
    // The likelihood of a row grows with its total, and with hundreds of words it would drown every other term.
    if (!view.transform && type_of(view).domain == Domain::kCount) view.transform = Words{"sqrt", "unit"};
  }
  if (variant_of(settings).has_label_wing && !variant_of(settings).has_hinge)
    settings.harmonium = {};  // It has no SVM.
  check(settings);
}

/// A stage for each pair of C1 and C2. Each starts afresh, and the validation rows choose among their last epochs.
Plan plan(const Context& context) {
  const Settings& settings = context.settings();
  const HarmoniumSettings& search = settings.harmonium;
  const bool searches = search.c1.size() * search.c2.size() > 1;
  Plan plan{{}, "harmonium.select", searches ? search.select : "last"};
  for (const double c1 : search.c1) {
    for (const double c2 : search.c2) {
      StagePlan stage{"harmonium", 0, settings.pretrain.epochs.value(), StagePlan::Validation::kSelection,
                      [=] { return make_harmonium_stage(context, c1, c2); }};
      stage.anneals = true;
      stage.predicts_midway = variant_of(settings).has_hinge || variant_of(settings).has_label_wing;
      if (searches) stage.candidate = {{"c1", c1}, {"c2", c2}};
      plan.stages.push_back(std::move(stage));
    }
  }
  return plan;
}

size_t kept_floats_per_row(const Settings& settings) {
  return settings.tasks.empty() ? 0 : settings.joint.hidden->front();
}

}  // namespace

const Trainer kHarmoniumTrainer{complete, plan, kept_floats_per_row};

}  // namespace manywing
