#pragma once

#include <optional>

#include "report/html.h"

namespace manywing {

struct Series {
  std::string name;
  std::vector<std::pair<double, double>> points;
  std::string colour;
  bool is_dashed = false;
};

struct Axes {
  std::string title;
  std::string x;
  bool starts_at_zero = false;
  std::optional<double> marked_x{};  ///< gets a line that says "kept"
};

/// A figure with its legend, or nothing if no series has a point.
Html line_chart(const Axes& axes, const std::vector<Series>& series);

/// The colours repeat after kColours.
inline constexpr std::size_t kColours = 10;
std::string colour(std::size_t index);
inline constexpr const char* kGrey = "#9aa0a8";

Html legend_entry(const std::string& name, const std::string& colour);
/// `share` of its container's width.
Html bar(double share, const std::string& colour);

}  // namespace manywing
