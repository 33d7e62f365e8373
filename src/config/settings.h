#pragma once

#include <algorithm>
#include <set>

#include "config/choices.h"
#include "config/layer_id.h"

namespace manywing {

// docs/configuration.md explains each setting. A default that depends on other settings or on the data is not given
// here: `resolve` fills it in.

using std::size_t;

/// An amount of memory. 0 stands for no limit.
struct ByteCount {
  size_t bytes = 0;
};

struct DataSettings {
  std::string file;
  std::string groups;     ///< the array by whose values rows are held out together; empty if none
  std::string weights;    ///< the array that says how much each row counts; empty if none
  std::string batch_key;  ///< the array of categories whose effect is taken out of the views; empty if none
  size_t split_seed = 0;
  double test_fraction{};
  double validation_fraction = 0.1;
  size_t max_validation_rows = 5000;
  ByteCount memory;
};

/// What views and tasks have in common: where their values come from.
struct ArraySettings {
  std::string name;
  std::string array;
  Words transform;
  std::string mask;  ///< empty if none
  Missing missing = Missing::kIgnore;
  Words exclude;
  size_t words = 0;
};

struct ViewSettings : ArraySettings {
  ViewType type{};
  std::vector<size_t> hidden{200};
  double learning_rate{};
  double dropout = 0.2;
  double drop_view = 0;
  double weight = 0;  ///< in the direct path; 0 if it is measured
  size_t bins = 0;
  bool word_pairs = false;
  DateOrder dates = DateOrder::kUnknown;

  Domain domain() const { return traits_of(type).domain; }
};

struct TaskSettings : ArraySettings {
  TaskType type{};
  double weight = 1;
  double temperature = 0.3;
  double target_temperature = 0.1;
  ThresholdRule threshold = ThresholdRule::kBalanced;
  Words class_weight;
  bool calibrate = false;

  Domain domain() const { return traits_of(type).domain; }
  Outcome outcome() const { return traits_of(type).outcome; }
  /// If not, it has no weights and predicts nothing.
  bool has_head() const { return outcome() != Outcome::kNone; }
  size_t parts() const { return traits_of(type).parts; }
  bool reads_array() const { return parts() == 0; }
  /// Whether a network's head gives probabilities by a softmax or by sigmoids.
  bool has_logits() const {
    return outcome() == Outcome::kFlags || outcome() == Outcome::kLabelSet ||
           (outcome() == Outcome::kClass && type != TaskType::kOrdinal);
  }
  bool is_agreement() const { return type == TaskType::kAgreement; }
};

struct JointSettings {
  std::vector<size_t> hidden;
  double direct = 0;  ///< the share of the embedding that comes straight from the views' components
  double learning_rate{};
};

struct PretrainSettings {
  size_t epochs{};
  size_t cd_steps = 1;
  bool persistent = false;
  size_t temperatures = 1;
  Schedule schedule = Schedule::kConstant;
  double momentum{};
  double weight_decay{};
  double sparsity_target = 0.2;
  double sparsity_weight = 0.1;
  VisibleBias visible_bias = VisibleBias::kData;
};

struct FinetuneSettings {
  size_t epochs{};
  Activation activation = Activation::kSigmoid;
  Method optimizer = Method::kAdamW;
  Schedule schedule = Schedule::kConstant;
  double learning_rate{};
  double momentum = 0.9;
  double weight_decay{};
  double dropout = 0.2;
  Selector select = Selector::kLoss;
  double patience = 0;  ///< as a share of the epochs; 0 for no early end
  Words freeze;
  bool sparse_updates = false;

  bool freezes(const LayerId& layer) const {
    return std::ranges::any_of(freeze,
                               [&](const std::string& part) { return (layer.part() + "/").starts_with(part + "/"); });
  }
};

struct HarmoniumSettings {
  std::vector<double> c1{0.02};
  std::vector<double> c2{10};
  Selector select = Selector::kAccuracy;
};

struct ImputeSettings {
  size_t rows = 0;  ///< 0 for no imputer

  static constexpr size_t kUsualRows = 10'000;
  /// Fewer, where so many would take much memory.
  static size_t rows_for(double row_bytes) {
    constexpr double kBytes = 64e6;
    constexpr size_t kStep = 500;
    return std::clamp(static_cast<size_t>(kBytes / std::max(1.0, row_bytes)) / kStep * kStep, kStep, kUsualRows);
  }
};

struct EvaluateSettings {
  std::string relevance;
  Gallery gallery{};
  Unlabelled unlabelled = Unlabelled::kSkip;
  size_t max_queries = 10'000;
  size_t baseline_rows = 20'000;
};

struct CheckpointSettings {
  double every_seconds = 60;
  size_t every_steps = 0;
  size_t keep = 3;
};

struct ParallelSettings {
  bool shared_memory = true;
  size_t average_every = 1;
  double rate_factor = 1;
  size_t warmup_steps = 0;
  double epoch_factor = 1;
  double outer_momentum = 0;
  Precision wire = Precision::kFloat32;
};

struct Settings {
  ModelKind model = ModelKind::kNetwork;
  size_t members = 1;
  size_t seed = 1;
  size_t batch_size = 100;
  size_t threads = 0;
  Device device = Device::kCpu;
  Precision precision = Precision::kAuto;
  bool reproducible = false;
  std::string init_from;
  DataSettings data;
  std::vector<ViewSettings> views;  ///< by name, in byte order
  JointSettings joint;
  PretrainSettings pretrain;
  FinetuneSettings finetune;
  HarmoniumSettings harmonium;
  std::vector<TaskSettings> tasks;  ///< by name, in byte order
  ImputeSettings impute;
  EvaluateSettings evaluate;
  CheckpointSettings checkpoint;
  ParallelSettings parallel;
  /// The tasks that a network would add by itself, and that the config has switched off.
  std::set<std::string> disabled_tasks;
  /// The keys that the user's config had. A run that resumes without one of them has been changed.
  std::set<std::string> config_keys;

  bool is_network() const { return model == ModelKind::kNetwork; }
  /// The network or the DBN: layers for each view, and joint layers over them.
  bool is_layered() const { return is_network() || model == ModelKind::kDbn; }
  /// Members that come from `init_from` have been merged, and go on as one network.
  bool trains_members_apart() const { return members > 1 && init_from.empty(); }
  /// The name of a layer below the heads, in one member.
  LayerId layer_of(size_t member, const LayerId& layer) const { return members > 1 ? layer.in_member(member) : layer; }
  /// One of the directed models of Blei and Jordan.
  bool is_topic_model() const {
    return model == ModelKind::kGmMix || model == ModelKind::kGmLda || model == ModelKind::kCorrLda;
  }
  bool is_harmonium() const { return !is_layered() && !is_topic_model(); }
  bool has_label_wing() const { return model == ModelKind::kTwh || model == ModelKind::kMmtwh; }
  bool has_hinge() const { return model == ModelKind::kMmh || model == ModelKind::kMmtwh; }
  /// How many epochs a stage takes for so many in its table.
  size_t stretched(size_t epochs) const {
    return static_cast<size_t>(static_cast<double>(epochs) * parallel.epoch_factor + 1e-6);
  }
  bool has_agreement() const { return std::ranges::any_of(tasks, &TaskSettings::is_agreement); }
  bool has_heads() const { return std::ranges::any_of(tasks, &TaskSettings::has_head); }
  bool has_direct_path() const { return joint.direct > 0; }
  bool drops_views() const {
    return std::ranges::any_of(views, [](const ViewSettings& view) { return view.drop_view > 0; });
  }
  /// Whether the relevance labels can affect the model.
  bool selects_by_retrieval() const {
    return finetune.select == Selector::kRetrieval || harmonium.select == Selector::kRetrieval;
  }
};

}  // namespace manywing
