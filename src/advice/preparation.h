#pragma once

#include "advice/roles.h"

namespace manywing {

/// How a view's values are to reach the network.
struct Preparation {
  std::string type;
  Words transform{};  ///< empty for the type's default
  std::string reason{};

  bool is_whitened() const { return !transform.empty() && transform.back().starts_with("whiten"); }
};

enum class Learning { kAsInPaper, kFromLabels, kWithoutLabels };

Preparation prepare(const Part& view, Learning learning, const Dataset& data, const FileProfile& file);

}  // namespace manywing
