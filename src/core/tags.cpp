#include "core/tags.h"

#include <algorithm>

#include "core/text.h"

namespace manywing {
namespace {

bool is_between(std::string_view text, char opening, char closing) {
  return text.size() >= 2 && text.front() == opening && text.back() == closing;
}

std::string_view inside_of(std::string_view text) { return text.substr(1, text.size() - 2); }

/// Such as 12,5 or $1,250,000.
bool has_commas_of_number(std::string_view cell) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const bool has_one = std::ranges::count(cell, ',') == 1;
  for (size_t at = cell.find(','); at != std::string_view::npos; at = cell.find(',', at + 1)) {
    const std::string_view after = cell.substr(at + 1);
    const auto digits = std::ranges::find_if_not(after, is_digit) - after.begin();
    if (at == 0 || !is_digit(cell[at - 1]) || (has_one ? digits == 0 : digits != 3)) return false;
  }
  return true;
}

/// Tags repeat, and turn up at different places of their lists. The parts of "Portland, OR" keep their places, and
/// those of sentences hardly repeat.
bool are_lists(const TextCounts& cells, char separator) {
  struct Tag {
    size_t place;
    bool moves = false;
    size_t after_another = 0;  ///< how often
  };
  std::unordered_map<std::string_view, Tag> tags;
  size_t rows = 0;
  size_t lists = 0;
  size_t uses = 0;
  size_t blanks = 0;  // within the tags
  for (const auto& [cell, count] : cells) {
    const bool is_whole = separator == ',' && has_commas_of_number(cell) && !cell.starts_with('[');
    const std::vector<std::string_view> own = tags_in(cell, is_whole ? kTagSeparators.front() : separator);
    rows += count;
    lists += own.size() > 1 ? count : 0;
    uses += own.size() * count;
    for (size_t place = 0; place < own.size(); ++place) {
      Tag& tag = tags.try_emplace(own[place], Tag{place}).first->second;
      tag.moves = tag.moves || tag.place != place;
      blanks += std::ranges::count(own[place], ' ') * count;
      tag.after_another += place > 0 ? count : 0;
    }
  }
  const bool repeat = 2 * tags.size() <= uses;
  // Bars in many cells have no other use, unless they follow a headline. Names, as in a film's cast, repeat but little.
  if (separator == '|' && 4 * lists > rows) return repeat || (10 * tags.size() <= 9 * uses && blanks < 2 * uses);
  size_t later = 0;
  size_t moving = 0;
  for (const auto& [name, tag] : tags) {
    later += tag.after_another;
    moving += tag.moves ? tag.after_another : 0;
  }
  return 2 * moving > later && repeat;
}

}  // namespace

std::vector<std::string_view> tags_in(std::string_view cell, char separator) {
  const std::string_view separators = kTagSeparators.substr(0, kTagSeparators.find(separator) + 1);
  cell = trimmed(cell);
  const bool is_printed_list = separator == ',' && (is_between(cell, '[', ']') || is_between(cell, '{', '}'));
  if (is_printed_list) cell = inside_of(cell);
  std::vector<std::string_view> tags;
  while (!cell.empty()) {
    const size_t length = std::min(cell.find_first_of(separators), cell.size());
    std::string_view tag = trimmed(cell.substr(0, length));
    if (is_printed_list && (is_between(tag, '\'', '\'') || is_between(tag, '"', '"'))) tag = inside_of(tag);
    if (!tag.empty()) tags.push_back(tag);
    cell.remove_prefix(std::min(length + 1, cell.size()));
  }
  return tags;
}

char find_tag_separator(const TextCounts& cells) {
  // A stray bar must not hide that the lists have commas.
  char best = 0;
  size_t most = 0;
  for (const char separator : kTagSeparators) {
    size_t rows = 0;
    for (const auto& [cell, count] : cells) rows += cell.find(separator) == std::string::npos ? 0 : count;
    if (rows <= 2 * most || !are_lists(cells, separator)) continue;
    best = separator;
    most = rows;
  }
  return best;
}

}  // namespace manywing
