#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace manywing {

/// Markup. Whatever is given as text is escaped, so users' names can only ever show as text.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  /// For markup of our own.
  static Html raw(std::string markup);

  Html& operator+=(const Html& more);
  friend Html operator+(Html first, const Html& second) { return first += second; }
  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

/// `opening` is the element's name, and any attributes of our own: "div class='row'".
Html tag(std::string_view opening, const Html& content);
/// The first row is the header.
Html table_of(const std::vector<std::vector<Html>>& rows);
/// Nothing if there is no content.
Html section(const Html& title, const Html& explanation, const Html& content);

struct Series {
  enum class Style { kSolid, kDashes, kDots };

  std::string name;
  std::vector<std::pair<double, double>> points;
  std::string colour;
  Style style = Style::kSolid;
};

struct Axes {
  std::string title;
  std::string x;
  bool starts_at_zero = false;
  std::optional<double> marked_x{};  ///< gets a line that says "kept"
};

/// A figure with its legend, or nothing if no series has a point.
Html line_chart(const Axes& axes, const std::vector<Series>& series);

/// Beyond twenty, they get harder to tell apart.
std::string colour(std::size_t index);
/// From dark blue at 0 to yellow at 1.
std::string shade(double share);
inline constexpr const char* kGrey = "#9aa0a8";

Html legend_entry(const std::string& name, const std::string& colour);
/// `share` of its container's width.
Html bar(double share, const std::string& colour);

}  // namespace manywing
