#pragma once

#include <cstdint>
#include <limits>

#include "config/settings.h"
#include "core/limits.h"

// Every key with its allowed values, stated once. The reader and the writer are the two visitors.
namespace manywing::schema {

inline constexpr size_t kFormatVersion = 5;

struct Whole {
  size_t least = 0;
  size_t most = std::numeric_limits<std::int64_t>::max();
};

/// The text "auto" is read as 0.
struct WholeOrAuto {
  Whole range;
};

struct Real {
  double least;
  double most;
};

/// The text "auto" stands for 0, which the range leaves out.
struct RealOrAuto {
  Real range;
};

/// Text that is a path, and is made absolute.
struct Path {};

inline constexpr Real kRate{0, 1000};
inline constexpr Real kShare{0, 0.999};
inline constexpr Real kWeight{0, 1e9};
inline constexpr Whole kEpochs{0, limits::kEpochs};
inline constexpr Whole kUnits{1, limits::kHiddenUnits};

template <class Visitor>
void describe(Visitor& v, DataSettings& s) {
  v.key("file", s.file, Path{});
  v.key("groups", s.groups);
  v.key("weights", s.weights);
  v.key("batch_key", s.batch_key);
  v.key("split_seed", s.split_seed, Whole{});
  v.key("test_fraction", s.test_fraction, Real{0, 0.9});
  v.key("validation_fraction", s.validation_fraction, Real{0, 0.9});
  v.key("max_validation_rows", s.max_validation_rows, Whole{1, limits::kRows});
  v.key("memory", s.memory);
}

template <class Visitor>
void describe(Visitor& v, ArraySettings& s) {
  v.key("array", s.array);
  v.key("transform", s.transform);
  v.key("mask", s.mask);
  v.key("exclude", s.exclude);
  v.key("words", s.words, Whole{0, limits::kColumns});
}

template <class Visitor>
void describe(Visitor& v, ViewSettings& s) {
  v.key("type", s.type);
  describe(v, static_cast<ArraySettings&>(s));
  v.key("missing", s.missing);
  v.key("word_pairs", s.word_pairs);
  v.key("dates", s.dates);
  v.key("bins", s.bins, Whole{0, limits::kHiddenUnits});
  v.key("hidden", s.hidden, kUnits);
  v.key("learning_rate", s.learning_rate, kRate);
  v.key("dropout", s.dropout, kShare);
  v.key("drop_view", s.drop_view, kShare);
  v.key("weight", s.weight, RealOrAuto{{0.001, 1000}});
}

template <class Visitor>
void describe(Visitor& v, TaskSettings& s) {
  v.key("type", s.type);
  describe(v, static_cast<ArraySettings&>(s));
  v.key("missing", s.missing, std::vector{Missing::kError, Missing::kIgnore});
  v.key("weight", s.weight, kWeight);
  v.key("temperature", s.temperature, Real{0.01, 100});
  v.key("target_temperature", s.target_temperature, Real{0.01, 100});
  v.key("threshold", s.threshold);
  v.key("class_weight", s.class_weight);
  v.key("calibrate", s.calibrate);
}

template <class Visitor>
void describe(Visitor& v, JointSettings& s) {
  v.key("hidden", s.hidden, kUnits);
  v.key("direct", s.direct, Real{0, 1});
  v.key("learning_rate", s.learning_rate, kRate);
}

template <class Visitor>
void describe(Visitor& v, PretrainSettings& s) {
  v.key("epochs", s.epochs, kEpochs);
  v.key("cd_steps", s.cd_steps, Whole{1, 10'000});
  v.key("persistent", s.persistent);
  v.key("temperatures", s.temperatures, Whole{1, 1000});
  v.key("schedule", s.schedule);
  v.key("momentum", s.momentum, kShare);
  v.key("weight_decay", s.weight_decay, kRate);
  v.key("sparsity_target", s.sparsity_target, Real{0, 1});
  v.key("sparsity_weight", s.sparsity_weight, kRate);
  v.key("visible_bias", s.visible_bias);
}

template <class Visitor>
void describe(Visitor& v, FinetuneSettings& s) {
  v.key("epochs", s.epochs, kEpochs);
  v.key("activation", s.activation, std::vector{Activation::kSigmoid, Activation::kRelu});
  v.key("optimizer", s.optimizer);
  v.key("schedule", s.schedule);
  v.key("learning_rate", s.learning_rate, kRate);
  v.key("momentum", s.momentum, kShare);
  v.key("weight_decay", s.weight_decay, kRate);
  v.key("dropout", s.dropout, kShare);
  v.key("select", s.select, std::vector{Selector::kLoss, Selector::kRetrieval, Selector::kLast});
  v.key("patience", s.patience, Real{0, 1});
  v.key("freeze", s.freeze);
  v.key("sparse_updates", s.sparse_updates);
}

template <class Visitor>
void describe(Visitor& v, HarmoniumSettings& s) {
  v.key("c1", s.c1, Real{1e-9, 1e9});
  v.key("c2", s.c2, Real{1e-9, 1e9});
  v.key("select", s.select, std::vector{Selector::kAccuracy, Selector::kRetrieval});
}

template <class Visitor>
void describe(Visitor& v, ImputeSettings& s) {
  v.key("rows", s.rows, Whole{0, limits::kImputerRows});
}

template <class Visitor>
void describe(Visitor& v, EvaluateSettings& s) {
  v.key("relevance", s.relevance);
  v.key("gallery", s.gallery);
  v.key("unlabelled", s.unlabelled);
  v.key("max_queries", s.max_queries, Whole{0, limits::kRows});
  v.key("baseline_rows", s.baseline_rows, Whole{0, limits::kRows});
}

template <class Visitor>
void describe(Visitor& v, CheckpointSettings& s) {
  v.key("every_seconds", s.every_seconds, Real{0, 1e9});
  v.key("every_steps", s.every_steps, Whole{});
  v.key("keep", s.keep, Whole{1, 1'000'000});
}

template <class Visitor>
void describe(Visitor& v, ParallelSettings& s) {
  v.key("shared_memory", s.shared_memory);
  v.key("average_every", s.average_every, Whole{1, limits::kRows});
  v.key("rate_factor", s.rate_factor, kRate);
  v.key("warmup_steps", s.warmup_steps, Whole{});
  v.key("epoch_factor", s.epoch_factor, Real{1, 100});
  v.key("outer_momentum", s.outer_momentum, kShare);
  v.key("wire", s.wire);
}

template <class Visitor>
void describe(Visitor& v, Settings& s) {
  v.key("model", s.model);
  v.key("members", s.members, Whole{1, limits::kMembers});
  v.key("seed", s.seed, Whole{});
  v.key("batch_size", s.batch_size, WholeOrAuto{{1, limits::kBatchSize}});
  v.key("threads", s.threads, Whole{0, 1024});
  v.key("device", s.device);
  v.key("precision", s.precision);
  v.key("reproducible", s.reproducible);
  v.key("init_from", s.init_from, Path{});
  v.table("data", s.data);
  v.tables("views", s.views);
  v.table("joint", s.joint);
  v.table("pretrain", s.pretrain);
  v.table("finetune", s.finetune);
  v.table("harmonium", s.harmonium);
  v.tables("tasks", s.tasks);
  v.table("impute", s.impute);
  v.table("evaluate", s.evaluate);
  v.table("checkpoint", s.checkpoint);
  v.table("parallel", s.parallel);
}

}  // namespace manywing::schema
