#pragma once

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

}  // namespace manywing
