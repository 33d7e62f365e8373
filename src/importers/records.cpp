#include "importers/records.h"

#include <csv.h>

#include <algorithm>
#include <memory>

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

// Lines of numbers have no quotes, and libcsv would copy each of their bytes.
void RecordReader::split_plain(std::string_view line) {
  for (std::size_t first = 0; first <= line.size();) {
    const std::size_t length = length_of_cell(line.substr(first), delimiter_);
    const std::string_view cell = trimmed(line.substr(first, length));
    if (length > 0 || delimiter_ != kBlanks) cells_.emplace_back(cell.data(), cell.size());
    first += length + 1;
  }
}

std::string RecordReader::with_bare_na_marked(std::string_view line, bool& in_quotes) const {
  std::string marked(line);
  for (std::size_t i = 0; i < marked.size(); ++i) {
    if (marked[i] == '"') in_quotes = !in_quotes;
    if (in_quotes || marked[i] != 'N' || (i > 0 && marked[i - 1] != delimiter_)) continue;
    if (std::string_view(marked).substr(i, marked.find(delimiter_, i) - i) == "NA") marked.replace(i, 2, "?");
  }
  return marked;
}

void RecordReader::split_quoted(std::string_view line) {
  constexpr std::size_t kMostLines = 1000;
  struct Progress {
    std::vector<std::string>* cells;
    bool skips_empty;
    bool has_ended = false;
  } progress{&unquoted_, delimiter_ == kBlanks};
  const auto add_cell = [](void* text, std::size_t length, void* state) {
    const Progress& own = *static_cast<Progress*>(state);
    if (text == nullptr && own.skips_empty) return;
    own.cells->emplace_back(text == nullptr ? std::string_view() : trimmed({static_cast<const char*>(text), length}));
  };
  const auto end_record = [](int /*terminator*/, void* state) { static_cast<Progress*>(state)->has_ended = true; };

  unquoted_.clear();
  csv_parser parser{};
  csv_init(&parser, CSV_EMPTY_IS_NULL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> cleanup(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter_));
  bool in_quotes = false;
  for (const std::size_t first = lines_.number();;) {
    const std::string marked = marks_bare_na_ ? with_bare_na_marked(line, in_quotes) : "";
    if (marks_bare_na_) line = marked;
    for (const std::string_view piece : {line, std::string_view("\n")})
      csv_parse(&parser, piece.data(), piece.size(), add_cell, end_record, &progress);
    if (progress.has_ended) break;
    if (lines_.number() > first + kMostLines || !lines_.next(line))
      refuse("a quote that opens in line {} is not closed.", first);
  }
  cells_.assign(unquoted_.begin(), unquoted_.end());
}

}  // namespace manywing
