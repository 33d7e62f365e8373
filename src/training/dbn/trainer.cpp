#include "training/trainer.h"

#include "training/dbn/finetune_stage.h"
#include "training/dbn/rbm_stage.h"
#include "training/dbn/task_loss.h"

namespace manywing {
namespace {

void check_freeze(const Settings& settings) {
  Words parts{"views", "joint"};
  const auto add_layers = [&](const std::string& stack, size_t count) {
    for (size_t depth = 0; depth < count; ++depth) parts.push_back(fmt::format("{}/{}", stack, depth));
  };
  for (const ViewSettings& view : settings.views) {
    parts.push_back("views/" + view.name);
    add_layers("views/" + view.name, view.hidden.size());
  }
  add_layers("joint", settings.joint.hidden->size());
  const bool has_head =
      std::ranges::any_of(settings.tasks, [](const TaskSettings& task) { return type_of(task).has_head(); });
  if (!has_head && is_frozen(fmt::format("joint/{}", settings.joint.hidden->size() - 1), settings.finetune.freeze) &&
      !settings.tasks.empty()) {
    refuse("finetune.freeze must leave the last joint layer free: a neighbours task has no weights of its own.");
  }
  for (const std::string& part : settings.finetune.freeze) {
    if (std::ranges::count(parts, part) == 0)
      refuse("finetune.freeze: the model has no \"{}\". {}", part, suggest(part, parts));
  }
}

void complete(Settings& settings, size_t steps_per_epoch) {
  FinetuneSettings& finetune = settings.finetune;
  const bool adamw = finetune.optimizer == "adamw";
  if (!settings.joint.hidden) settings.joint.hidden.emplace(1, 200);
  if (finetune.activation == "relu") {
    if (settings.pretrain.epochs > 0 || settings.tasks.empty()) {
      refuse("finetune.activation = \"relu\" needs a task, and pretrain.epochs = 0: the RBMs have sigmoid units.");
    }
    settings.pretrain.epochs = 0;
  }
  if (!settings.pretrain.epochs) settings.pretrain.epochs = default_epochs(50, 1500, steps_per_epoch);
  if (!settings.joint.learning_rate) settings.joint.learning_rate = kBinaryUnits.learning_rate;
  if (!settings.pretrain.cd_steps) settings.pretrain.cd_steps = 1;
  if (!settings.pretrain.momentum) settings.pretrain.momentum = 0.5;
  if (!settings.pretrain.weight_decay) settings.pretrain.weight_decay = 0.0002;
  if (!finetune.epochs) finetune.epochs = finetune.optimizer == "cg" ? 100 : default_epochs(20, 1000, steps_per_epoch);
  if (settings.tasks.empty()) finetune.epochs = 0;
  if (!finetune.learning_rate) finetune.learning_rate = adamw ? 0.001 : 0.01;
  if (!finetune.weight_decay) finetune.weight_decay = adamw ? 0.01 : 0.0001;
  if (!settings.evaluate.gallery) settings.evaluate.gallery = "test";
  check_freeze(settings);
}

Plan plan(const Context& context) {
  using Validation = StagePlan::Validation;
  const Settings& settings = context.settings();
  const size_t epochs = settings.pretrain.epochs.value();
  Plan plan{{}, "finetune.select", settings.finetune.select};
  const auto is_new = [&](const std::string& stack, size_t depth) {
    return !context.is_inherited(fmt::format("{}/{}", stack, depth));
  };

  size_t deepest = 0;
  for (const ViewSettings& view : settings.views) deepest = std::max(deepest, view.hidden.size());
  for (size_t depth = 0; depth < deepest; ++depth) {
    std::vector<size_t> views;
    for (size_t v = 0; v < settings.views.size(); ++v) {
      if (depth < settings.views[v].hidden.size() && is_new("views/" + settings.views[v].name, depth))
        views.push_back(v);
    }
    if (views.empty()) continue;
    plan.stages.push_back(
        {"views", depth, epochs, Validation::kNone, [=] { return make_view_stage(context, views, depth); }});
  }
  for (size_t depth = 0; depth < settings.joint.hidden->size(); ++depth) {
    if (!is_new("joint", depth)) continue;
    const Validation validation =
        depth + 1 == settings.joint.hidden->size() ? Validation::kRetrieval : Validation::kNone;
    plan.stages.push_back({"joint", depth, epochs, validation, [=] { return make_joint_stage(context, depth); }});
  }
  plan.stages.push_back({"finetune", 0, settings.finetune.epochs.value(), Validation::kSelection,
                         [=] { return make_finetune_stage(context); }});
  plan.stages.back().anneals = settings.finetune.schedule == "linear" && settings.finetune.optimizer != "cg";
  return plan;
}

size_t kept_floats_per_row(const Settings& settings) {
  size_t joined = 0;
  for (const ViewSettings& view : settings.views) joined += view.hidden.back();
  return settings.pretrain.epochs > 0 && settings.init_from.empty() ? joined : 0;
}

}  // namespace

const Trainer kDbnTrainer{complete, plan, kept_floats_per_row};

}  // namespace manywing
