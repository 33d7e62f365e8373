#include "config/defaults.h"
#include "core/errors.h"
#include "core/limits.h"

namespace manywing {
namespace {

void check_freeze(const Settings& settings) {
  Words parts{"views", "joint"};
  for (const ViewSettings& view : settings.views) {
    parts.push_back("views/" + view.name);
    for (size_t depth = 0; depth < view.hidden.size(); ++depth)
      parts.push_back(LayerId::of_view(view.name, depth).path());
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) parts.push_back(LayerId::joint(depth).path());
  const bool top_is_frozen = settings.finetune.freezes(LayerId::joint(settings.joint.hidden.size() - 1));
  if (top_is_frozen && !settings.tasks.empty() && !settings.has_heads()) {
    refuse("finetune.freeze must leave the last joint layer free: the task {} has no weights of its own.",
           settings.tasks.front().name);
  }
  for (const std::string& part : settings.finetune.freeze) {
    if (std::ranges::count(parts, part) == 0)
      refuse("finetune.freeze: the model has no \"{}\". {}", part, suggest(part, parts));
  }
}

/// For the models with one layer of topics.
void check_topics(const Settings& settings) {
  const bool needs_labels = settings.has_hinge() || settings.has_label_wing();
  const bool has_one_class_task = settings.tasks.size() == 1 && settings.tasks[0].outcome() == Outcome::kClass &&
                                  settings.tasks[0].type != TaskType::kOrdinal;
  if (!has_one_class_task && (needs_labels || !settings.tasks.empty())) {
    refuse(
        "model = \"{}\" takes {} task, with type = \"multiclass\". Keep or add one such as [tasks.class], and set "
        "enabled = false on any other.",
        name_of(settings.model), needs_labels ? "exactly one" : "at most one");
  }
  const char* const kind = settings.is_harmonium() ? "harmonium" : "topic model";
  for (const ViewSettings& view : settings.views) {
    if (!traits_of(view.type).coding.empty())
      refuse("views.{} has the type \"{}\", which a {} has no units for. Use \"real\".", view.name, name_of(view.type),
             kind);
  }
  if (settings.joint.hidden.size() != 1)
    refuse("A {} has one layer: joint.hidden must be its number of topics, such as [20].", kind);
  if (settings.pretrain.epochs == 0)
    refuse("pretrain.epochs is a {}'s number of epochs, and must be at least 1.", kind);
  if (settings.harmonium.c1.empty() || settings.harmonium.c2.empty())
    refuse("harmonium.c1 and harmonium.c2 each need a value.");
}

void check_topic_model(const Settings& settings) {
  check_topics(settings);
  if (settings.joint.hidden.front() > limits::kClusters)
    refuse("joint.hidden asks for {} topics, and a topic model has at most {}.", settings.joint.hidden.front(),
           limits::kClusters);
  for (const ViewSettings& view : settings.views) {
    if (view.type == ViewType::kDate)
      refuse("views.{} holds dates, which a topic model has no use for. Set enabled = false on it.", view.name);
  }
  if (!settings.init_from.empty()) refuse("A topic model cannot start from another model. Remove init_from.");
  if (settings.model == ModelKind::kCorrLda &&
      std::ranges::count(settings.views, ViewType::kReal, &ViewSettings::type) == 0)
    refuse("model = \"corr_lda\" needs a view with type = \"real\", whose regions give the words their topics.");
}

void check_layers(const Settings& settings) {
  const PretrainSettings& pretrain = settings.pretrain;
  if (pretrain.temperatures > 1 && !pretrain.persistent)
    refuse("pretrain.temperatures above 1 needs chains that live on. Set pretrain.persistent = true.");
  if (settings.finetune.activation == Activation::kRelu && pretrain.epochs > 0)
    refuse("finetune.activation = \"relu\" needs pretrain.epochs = 0: the RBMs have sigmoid units.");
  if (settings.tasks.empty() && (settings.is_network() || settings.finetune.activation == Activation::kRelu))
    refuse("Nothing is pretrained, so the model needs a task. Add one, such as an \"agreement\" of its views.");
  if (std::ranges::count_if(settings.tasks, &TaskSettings::is_agreement) > 1)
    refuse("A model takes one task of the type \"agreement\", which covers all views. Remove the others.");
  check_freeze(settings);
}

void check_members(const Settings& settings) {
  const auto refuse_with = [&](const char* setting) {
    refuse("members = {} cannot go with {}. Remove one.", settings.members, setting);
  };
  if (!settings.has_heads()) refuse("members = {} needs a task that predicts something. Remove it.", settings.members);
  if (settings.finetune.optimizer == Method::kConjugateGradients) refuse_with("finetune.optimizer = \"cg\"");
  if (settings.finetune.select == Selector::kRetrieval) refuse_with("finetune.select = \"retrieval\"");
  if (settings.parallel.average_every > 1) refuse_with("parallel.average_every above 1");
  if (settings.finetune.freezes(LayerId::joint(settings.joint.hidden.size() - 1)))
    refuse_with("a last joint layer that is frozen");
}

void check_reproducible(const ParallelSettings& parallel) {
  const auto refuse_with = [](const char* setting) {
    refuse("With {} the result depends on the ranks, so it cannot go with reproducible = true. Remove one.", setting);
  };
  if (parallel.average_every > 1) refuse_with("parallel.average_every above 1");
  if (parallel.wire == Precision::kBfloat16) refuse_with("parallel.wire = \"bfloat16\"");
}

void check_gpu(const Settings& settings) {
  const auto refuse_with = [](const std::string& what) {
    refuse("device = \"cuda\" cannot train {}. Change that, or use device = \"cpu\".", what);
  };
  if (!settings.is_layered()) refuse_with(fmt::format("model = \"{}\"", name_of(settings.model)));
  if (settings.reproducible) refuse_with("with reproducible = true");
  if (settings.parallel.wire == Precision::kBfloat16) refuse_with("with parallel.wire = \"bfloat16\"");
  if (settings.finetune.optimizer == Method::kConjugateGradients) refuse_with("with finetune.optimizer = \"cg\"");
  if (settings.pretrain.epochs == 0) return;
  if (settings.pretrain.persistent) refuse_with("with pretrain.persistent = true");
  for (const ViewSettings& view : settings.views) {
    if (!traits_of(view.type).coding.empty())
      refuse_with(fmt::format("the RBM of views.{}, whose type is \"{}\"", view.name, name_of(view.type)));
  }
}

}  // namespace

void check_settings(const Settings& settings) {
  if (settings.parallel.wire == Precision::kAuto) refuse(R"(parallel.wire must be "float32" or "bfloat16".)");
  if (settings.reproducible) check_reproducible(settings.parallel);
  if (settings.device == Device::kCuda) check_gpu(settings);
  if (settings.is_layered()) check_layers(settings);
  if (settings.trains_members_apart()) check_members(settings);
  if (settings.is_harmonium()) check_topics(settings);
  if (settings.is_topic_model()) check_topic_model(settings);
}

}  // namespace manywing
