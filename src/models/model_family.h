#pragma once

#include "config/settings.h"
#include "models/network/network.h"
#include "models/units/unit_type.h"

namespace manywing {

/// The columns of each view and each task's target, in the order of the settings.
struct Widths {
  std::vector<size_t> views;
  std::vector<size_t> tasks;
  std::vector<const Arrays*> codings{};  ///< the statistics of each view's coding, or null
};

/// What it takes to hold and use the models that have one form. `plan_training` says how they are trained.
struct ModelFamily {
  /// From the bottom up.
  std::vector<ParameterShape> (*shapes)(const Settings& settings, const Widths& widths);
  std::unique_ptr<Embedder> (*embedder)(const Settings& settings, const Parameters& parameters, Compute compute);
};

extern const ModelFamily kLayeredModels;
extern const ModelFamily kHarmoniums;
extern const ModelFamily kTopicModels;

inline const ModelFamily& family_of(const Settings& settings) {
  if (settings.is_topic_model()) return kTopicModels;
  return settings.is_harmonium() ? kHarmoniums : kLayeredModels;
}

/// The layers of a DBN, or of one member of a network.
Architecture layered_architecture(const Settings& settings, const Parameters& parameters, Compute compute,
                                  size_t member = 0);
/// Those of all members.
std::vector<Architecture> member_architectures(const Settings& settings, const Parameters& parameters, Compute compute);

}  // namespace manywing
