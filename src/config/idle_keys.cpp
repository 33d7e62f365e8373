#include "config/defaults.h"
#include "core/errors.h"

namespace manywing {
namespace {

class IdleKeys {
 public:
  explicit IdleKeys(const Settings& settings) : settings_(settings) {
    const bool has_relus = settings.is_layered() && settings.finetune.activation == Activation::kRelu;
    if (settings.is_network()) add_for_pretraining("a network is not pretrained, as model = \"dbn\" is");
    if (has_relus) add_for_pretraining("ReLU units are not pretrained, as sigmoid units are");
    if (settings.parallel.average_every == 1) add("parallel", {"outer_momentum"}, "parallel.average_every is 1");
    if (settings.is_layered()) add_for_layers();
    if (!settings.is_layered()) add_for_topics();
    for (const ViewSettings& view : settings.views) {
      if (view.type != ViewType::kDate) add("views." + view.name, {"dates"}, "only the type \"date\" takes it");
      if (view.domain() != Domain::kCount) add("views." + view.name, {"word_pairs"}, "only free text has words");
    }
    for (const TaskSettings& task : settings.tasks) add_for(task);
    if (!settings.is_network()) add_for_papers_models();
    if (settings.has_heads()) add("joint", {"direct"}, "the tasks decide what the embedding keeps");
    if (!settings.has_direct_path()) add_to_views({"weight"}, "only a network without labels weighs its views");
    if (std::ranges::none_of(settings.tasks, &TaskSettings::reads_array))
      add("data", {"weights"}, "the weights are those of the rows' targets, and no task has any");
  }

  std::map<std::string, std::string> reasons;

 private:
  void add(const std::string& table, const Words& keys, const std::string& reason) {
    for (const std::string& key : keys) reasons.try_emplace(table + "." + key, reason);
  }
  void add_to_views(const Words& keys, const std::string& reason) {
    for (const ViewSettings& view : settings_.views) add("views." + view.name, keys, reason);
  }

  void add_for_pretraining(const std::string& reason) {
    add("pretrain",
        {"epochs", "cd_steps", "persistent", "temperatures", "schedule", "momentum", "weight_decay", "sparsity_target",
         "sparsity_weight", "visible_bias"},
        reason);
    add("joint", {"learning_rate"}, reason + ". Its rate is finetune.learning_rate");
    add_to_views({"learning_rate"}, reason + ". Its rate is finetune.learning_rate");
  }

  void add_for_papers_models() {
    const std::string reason = "only model = \"network\" takes it";
    reasons.try_emplace("members", reason);
    add("data", {"batch_key"}, reason);
    add("joint", {"direct"}, reason);
    add_to_views({"bins"}, reason);
    for (const TaskSettings& task : settings_.tasks) add("tasks." + task.name, {"calibrate"}, reason);
  }

  void add_for_layers() {
    add("harmonium", {"c1", "c2", "select"}, "only harmoniums and topic models have an SVM");
    const Method optimizer = settings_.finetune.optimizer;
    if (optimizer != Method::kSgd) add("finetune", {"momentum"}, "only finetune.optimizer = \"sgd\" takes it");
    if (optimizer == Method::kConjugateGradients) {
      const std::string reason = "finetune.optimizer = \"cg\" searches the exact loss of all rows";
      add("finetune", {"learning_rate", "schedule", "dropout", "sparse_updates"}, reason);
      add_to_views({"dropout", "drop_view"}, reason);
    }
    if (settings_.finetune.select == Selector::kLast)
      add("finetune", {"patience"}, "finetune.select = \"last\" keeps the last epoch, whatever validation says");
    if (settings_.tasks.size() == 1 && settings_.has_agreement())
      add_to_views({"drop_view"}, "an agreement task deals out the views by itself");
  }

  void add_for_topics() {
    const std::string model = fmt::format("model = \"{}\" ", name_of(settings_.model));
    add("finetune",
        {"epochs", "activation", "optimizer", "schedule", "learning_rate", "momentum", "weight_decay", "dropout",
         "select", "patience", "freeze", "sparse_updates"},
        model + "is trained in one stage, by [pretrain]");
    add("data", {"weights"}, model + "counts every row once");
    for (const TaskSettings& task : settings_.tasks)
      add("tasks." + task.name, {"class_weight"}, model + "counts every row once");
    add_to_views({"hidden", "drop_view"}, model + "has one layer over all views, which is joint.hidden");
    add("pretrain", {"persistent", "temperatures", "schedule", "sparsity_target", "sparsity_weight"},
        model + "has no RBMs");
    if (settings_.is_topic_model()) {
      const std::string reason = model + "is trained by EM";
      add("pretrain", {"cd_steps", "momentum", "weight_decay", "visible_bias"}, reason);
      add("parallel", {"rate_factor", "warmup_steps"}, reason);
      add_to_views({"learning_rate"}, reason);
    }
    if (!settings_.has_label_wing()) add("joint", {"learning_rate"}, model + "has no wing for the labels");
    if (settings_.model == ModelKind::kTwh) add("harmonium", {"c1", "c2", "select"}, model + "has no SVM");
    if (settings_.has_hinge()) return;
    const std::string reason = model + "does not learn its topics by the hinge loss";
    add_to_views({"dropout"}, reason);
    for (const TaskSettings& task : settings_.tasks) add("tasks." + task.name, {"weight"}, reason);
  }

  void add_for(const TaskSettings& task) {
    const std::string table = "tasks." + task.name;
    if (task.is_agreement()) {
      add(table, {"array", "transform", "mask", "exclude", "words", "missing"},
          "the type \"agreement\" learns from the views");
    }
    if (task.type != TaskType::kMultilabel) add(table, {"threshold"}, "only the type \"multilabel\" takes it");
    if (task.outcome() != Outcome::kClass)
      add(table, {"class_weight"}, "only a task with one class for each row takes it");
    if (!task.has_logits() && task.type != TaskType::kRegression)
      add(table, {"calibrate"}, "only a softmax, sigmoids and a regression are calibrated");
    if (task.has_head()) add(table, {"temperature"}, "only the types \"neighbours\" and \"agreement\" take it");
    if (task.type != TaskType::kNeighbours) add(table, {"target_temperature"}, "only the type \"neighbours\" takes it");
  }

  const Settings& settings_;
};

}  // namespace

std::map<std::string, std::string> idle_keys(const Settings& settings) { return IdleKeys(settings).reasons; }

}  // namespace manywing
