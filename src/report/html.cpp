#include "report/html.h"

#include <fmt/format.h>

#include "core/text.h"

namespace manywing {

Html::Html(std::string_view text) {
  for (const char letter : printable(text)) {
    const bool is_special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    markup_ += is_special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
}

Html Html::raw(std::string markup) {
  Html html;
  html.markup_ = std::move(markup);
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html tag(std::string_view opening, const Html& content) {
  return Html::raw(fmt::format("<{}>{}</{}>", opening, content.markup(), opening.substr(0, opening.find(' '))));
}

Html table_of(const std::vector<std::vector<Html>>& rows) {
  Html all;
  for (const auto& row : rows) {
    Html cells;
    for (const Html& cell : row) cells += tag(&row == rows.data() ? "th" : "td", cell);
    all += tag("tr", cells) + Html::raw("\n");
  }
  return tag("div class='scroll'", tag("table", all));
}

Html section(const Html& title, const Html& explanation, const Html& content) {
  if (content.empty()) return {};
  return tag("section", tag("h2", title) + tag("p class='note'", explanation) + content) + Html::raw("\n");
}

}  // namespace manywing
