#pragma once

#include <string>
#include <vector>

#include "core/dates.h"
#include "core/domain.h"
#include "core/names.h"

namespace manywing {

// The values of the settings that choose among a few. Each `names_of` gives their names in the config, in their order.

enum class ModelKind { kNetwork, kDbn, kDwh, kTwh, kMmh, kMmtwh, kGmMix, kGmLda, kCorrLda };
enum class Device { kCpu, kCuda };
enum class Precision { kFloat32, kBfloat16, kAuto };
enum class ViewType {
  kReal,
  kCount,
  kBinary,
  kReplicatedSoftmax,
  kCategorical,
  kOrdinal,
  kRank,
  kBeta,
  kInterval,
  kDate,
  kTags
};
enum class TaskType {
  kRegression,
  kLogistic,
  kPoisson,
  kMulticlass,
  kRanking,
  kMultilabel,
  kMaxMargin,
  kNeighbours,
  kAgreement,
  kOrdinal
};
enum class Missing { kError, kIgnore, kMark };
enum class Activation { kSigmoid, kRelu, kLinear };
enum class Method { kAdamW, kSgd, kConjugateGradients };
enum class Schedule { kConstant, kLinear };
enum class Selector { kLoss, kRetrieval, kLast, kAccuracy };
enum class ThresholdRule { kF1, kBalanced };
enum class VisibleBias { kData, kZero };
enum class Gallery { kOwnSplit, kTraining };
enum class Unlabelled { kZero, kSkip };

inline Words names_of(ModelKind /*any*/) {
  return {"network", "dbn", "dwh", "twh", "mmh", "mmtwh", "gm_mix", "gm_lda", "corr_lda"};
}
inline Words names_of(Device /*any*/) { return {"cpu", "cuda"}; }
inline Words names_of(Precision /*any*/) { return {"float32", "bfloat16", "auto"}; }
Words names_of(ViewType any);
Words names_of(TaskType any);
inline Words names_of(Missing /*any*/) { return {"error", "ignore", "mark"}; }
inline Words names_of(DateOrder /*any*/) { return {"auto", "dmy", "mdy", "ymd"}; }
inline Words names_of(Activation /*any*/) { return {"sigmoid", "relu", "linear"}; }
inline Words names_of(Method /*any*/) { return {"adamw", "sgd", "cg"}; }
inline Words names_of(Schedule /*any*/) { return {"constant", "linear"}; }
inline Words names_of(Selector /*any*/) { return {"loss", "retrieval", "last", "accuracy"}; }
inline Words names_of(ThresholdRule /*any*/) { return {"f1", "balanced"}; }
inline Words names_of(VisibleBias /*any*/) { return {"data", "zero"}; }
inline Words names_of(Gallery /*any*/) { return {"test", "train"}; }
inline Words names_of(Unlabelled /*any*/) { return {"zero", "skip"}; }

template <class Choice>
std::string name_of(Choice choice) {
  return names_of(choice).at(static_cast<std::size_t>(choice));
}

/// The `name` of each entry.
template <class List>
Words names_in(const List& list) {
  Words names;
  for (const auto& entry : list) names.push_back(entry.name);
  return names;
}

/// Refuses a value of --dates that names none.
DateOrder date_order_named(const std::string& name);

/// Likewise for the device that `flag` gave.
Device device_named(const std::string& name, const std::string& flag);

/// What a type of view holds, and its defaults in a DBN.
struct ViewTraits {
  std::string name;
  Domain domain;
  double learning_rate;
  Words transform;
  std::string coding{};  ///< the step that gives its units their inputs, in place of any transform
};

struct TaskTraits {
  std::string name;
  Domain domain;
  Outcome outcome;
  Words transform;  ///< the default, unless the task reconstructs a view
  /// If above 0, the task reads no array. It splits each row's views into so many parts, and learns from those.
  std::size_t parts = 0;
};

const ViewTraits& traits_of(ViewType type);
const TaskTraits& traits_of(TaskType type);

}  // namespace manywing
