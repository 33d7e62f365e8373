#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace manywing {

// docs/configuration.md explains each setting. An empty optional is a default that depends on the types or the data;
// it is filled in before training, unless the kind of model has no use for it.

using std::size_t;
using Words = std::vector<std::string>;

struct DataSettings {
  std::string file;
  size_t split_seed = 0;
  std::optional<double> test_fraction;
  double validation_fraction = 0.1;
  size_t max_validation_rows = 5000;
};

/// What views and tasks have in common: where their values come from.
struct ArraySettings {
  std::string name;
  std::string type;
  std::string array;
  std::optional<Words> transform;
  std::optional<std::string> mask;
};

struct ViewSettings : ArraySettings {
  std::vector<size_t> hidden{200};
  std::optional<double> learning_rate;
  double dropout = 0.2;
  double drop_view = 0;
};

struct TaskSettings : ArraySettings {
  double weight = 1;
  std::optional<double> temperature;
  std::optional<double> target_temperature;
};

struct JointSettings {
  std::optional<std::vector<size_t>> hidden;
  std::optional<double> learning_rate;
};

struct PretrainSettings {
  std::optional<size_t> epochs;
  std::optional<size_t> cd_steps;
  bool persistent = false;
  std::optional<double> momentum;
  std::optional<double> weight_decay;
  double sparsity_target = 0.2;
  double sparsity_weight = 0.1;
  std::string visible_bias = "data";
};

struct FinetuneSettings {
  std::optional<size_t> epochs;
  std::string activation = "sigmoid";
  std::string optimizer = "adamw";
  std::string schedule = "constant";
  std::optional<double> learning_rate;
  double momentum = 0.9;
  std::optional<double> weight_decay;
  double dropout = 0.2;
  std::string select = "loss";
  Words freeze;
};

struct HarmoniumSettings {
  std::vector<double> c1{0.02};
  std::vector<double> c2{10};
  std::string select = "accuracy";
};

struct EvaluateSettings {
  std::string relevance;
  std::optional<std::string> gallery;
  std::string unlabelled = "zero";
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
  std::string rate_scaling = "none";
  size_t warmup_steps = 0;
};

struct Settings {
  std::string model = "dbn";
  size_t seed = 1;
  size_t batch_size = 100;
  size_t threads = 0;
  bool reproducible = false;
  std::string init_from;
  DataSettings data;
  std::vector<ViewSettings> views;  ///< by name, in byte order
  JointSettings joint;
  PretrainSettings pretrain;
  FinetuneSettings finetune;
  HarmoniumSettings harmonium;
  std::vector<TaskSettings> tasks;  ///< by name, in byte order
  EvaluateSettings evaluate;
  CheckpointSettings checkpoint;
  ParallelSettings parallel;

  /// Whether the relevance labels can affect the model.
  bool selects_by_retrieval() const { return finetune.select == "retrieval" || harmonium.select == "retrieval"; }
};

}  // namespace manywing
