#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace manywing {

/// Named measurements, in the order in which they are shown.
using Figures = std::vector<std::pair<std::string, double>>;

inline std::optional<double> find_figure(const Figures& figures, std::string_view name) {
  for (const auto& [key, value] : figures) {
    if (key == name) return value;
  }
  return std::nullopt;
}

}  // namespace manywing
