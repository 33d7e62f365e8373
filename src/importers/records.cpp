#include "importers/records.h"

#include <algorithm>

#include "core/errors.h"
#include "core/text.h"

namespace manywing {
namespace {

std::size_t length_of_cell(std::string_view text, char delimiter) {
  if (delimiter == kBlanks)
    return std::ranges::find_if(text, [](char letter) { return letter == kBlanks || letter == '\t'; }) - text.begin();
  // A search is faster than a loop, except for the single digits of tags and counts.
  if (text.size() > 1 && text[1] == delimiter && text[0] != delimiter) return 1;
  return std::min(text.find(delimiter), text.size());
}

/// From the first letter that is the delimiter or no blank.
std::string_view without_leading_blanks(std::string_view text, char delimiter) {
  while (!text.empty() && text[0] != delimiter && trimmed(text.substr(0, 1)).empty()) text.remove_prefix(1);
  return text;
}

}  // namespace

bool RecordReader::next() {
  for (std::string_view line; lines_.next(line);) {
    cells_.clear();
    if (trimmed(line).empty() && line.find(delimiter_ == kBlanks ? '\n' : delimiter_) == std::string_view::npos)
      continue;
    if (delimiter_ == kBlanks) line = trimmed(line);
    starts_quoted_ = line.starts_with('"');
    if (line.find('"') != std::string_view::npos) {
      split_quoted(line);
    } else {
      split_plain(line);
      if (marks_bare_na_) std::ranges::replace(cells_, std::string_view("NA"), std::string_view("?"));
    }
    written_ = cells_.size();
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    return true;
  }
  return false;
}

bool RecordReader::next_without_quotes() {
  std::string_view line;
  if (!lines_.next(line)) return false;
  cells_.clear();
  split_plain(line);
  return true;
}

// Lines of numbers have no quotes, and their cells need no copy.
void RecordReader::split_plain(std::string_view line) {
  for (std::size_t first = 0; first <= line.size();) {
    const std::size_t length = length_of_cell(line.substr(first), delimiter_);
    const std::string_view cell = trimmed(line.substr(first, length));
    if (length > 0 || delimiter_ != kBlanks) cells_.emplace_back(cell.data(), cell.size());
    first += length + 1;
  }
}

void RecordReader::split_quoted(std::string_view line) {
  const std::size_t first_line = lines_.number();
  unquoted_.clear();
  for (;; line.remove_prefix(1)) {
    line = without_leading_blanks(line, delimiter_);
    if (line.starts_with('"')) {
      unquoted_.emplace_back(trimmed(take_quoted_cell(line, first_line)));
    } else {
      const std::size_t length = std::min(line.find(delimiter_), line.size());
      const std::string_view cell = trimmed(line.substr(0, length));
      if (!cell.empty() || delimiter_ != kBlanks) unquoted_.emplace_back(marks_bare_na_ && cell == "NA" ? "?" : cell);
      line.remove_prefix(length);
    }
    if (line.empty()) break;
  }
  cells_.assign(unquoted_.begin(), unquoted_.end());
}

std::string RecordReader::take_quoted_cell(std::string_view& line, std::size_t first_line) {
  constexpr std::size_t kMostLines = 1000;
  std::string cell;
  line.remove_prefix(1);
  while (true) {
    const std::size_t quote = line.find('"');
    cell += line.substr(0, quote);
    if (quote == std::string_view::npos) {
      cell += '\n';
      if (lines_.number() > first_line + kMostLines || !lines_.next(line))
        refuse("a quote that opens in line {} is not closed.", first_line);
      continue;
    }
    line.remove_prefix(quote + 1);
    if (const auto rest = without_leading_blanks(line, delimiter_); rest.empty() || rest[0] == delimiter_) {
      line = rest;
      return cell;
    }
    // Any other quote is a letter, whether or not it is doubled as it should be.
    cell += '"';
    if (line.starts_with('"')) line.remove_prefix(1);
  }
}

}  // namespace manywing
