#pragma once

#include "core/matrix.h"

namespace manywing {

/// What a stage needs besides the model's parameters to go on exactly where it was. Nothing in it belongs to a rank.
struct State {
  std::map<std::string, Window> replicated;
  std::map<std::string, Window> per_lane{};  ///< a row for each of this rank's lanes
  std::map<std::string, double*> numbers{};
};

}  // namespace manywing
