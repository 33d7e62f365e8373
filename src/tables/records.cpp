#include "tables/records.h"

#include <algorithm>

#include "core/errors.h"
#include "core/limits.h"
#include "core/text.h"

namespace manywing {
namespace {

/// From the first letter that is the delimiter or no blank.
std::string_view without_leading_blanks(std::string_view text, char delimiter) {
  while (!text.empty() && text[0] != delimiter && (text[0] == ' ' || text[0] == '\t')) text.remove_prefix(1);
  return text;
}

void require_few_cells(std::size_t cells) {
  if (cells > limits::kTextColumns) refuse("it has over {} cells, which is the limit.", limits::kTextColumns);
}

}  // namespace

bool RecordReader::next(bool has_quotes) {
  for (std::string_view line; lines_.next(line);) {
    if (delimiter_ == kBlanks) line = trimmed(line);
    if (without_leading_blanks(line, delimiter_).empty()) continue;
    const bool is_quoted = has_quotes && line.find('"') != std::string_view::npos;
    is_quoted ? split_quoted(line) : split_plain(line);
    return true;
  }
  return false;
}

// Most lines have no quotes, and their cells need no copy.
void RecordReader::split_plain(std::string_view line) {
  if (ends_.size() <= line.size()) ends_.resize(line.size() + 1);
  const char delimiter = delimiter_;
  const char other = delimiter == kBlanks ? '\t' : delimiter;
  std::uint32_t* ends = ends_.data();
  std::size_t count = 0;
  // Without a branch, because the processor cannot foresee where a cell ends.
  for (std::uint32_t i = 0; i < line.size(); ++i) {
    ends[count] = i;
    count += static_cast<std::size_t>(line[i] == delimiter) | static_cast<std::size_t>(line[i] == other);
  }
  ends[count++] = static_cast<std::uint32_t>(line.size());
  require_few_cells(count);
  cells_.resize(count);
  std::size_t first = 0;
  for (std::size_t c = 0; c < count; ++c) {
    cells_[c] = trimmed({line.data() + first, ends[c] - first});
    first = ends[c] + 1;
  }
  if (delimiter == kBlanks) std::erase(cells_, std::string_view());
}

void RecordReader::split_quoted(std::string_view line) {
  unquoted_.clear();
  ends_.clear();
  for (;; line.remove_prefix(1)) {
    line = without_leading_blanks(line, delimiter_ == kBlanks ? '\n' : delimiter_);
    if (line.starts_with('"')) {
      take_quoted_cell(line);
    } else {
      const std::size_t end = delimiter_ == kBlanks ? line.find_first_of(" \t") : line.find(delimiter_);
      unquoted_ += line.substr(0, end);
      line.remove_prefix(std::min(end, line.size()));
    }
    ends_.push_back(static_cast<std::uint32_t>(unquoted_.size()));
    require_few_cells(ends_.size());
    if (line.empty()) break;
  }
  cells_.clear();
  std::size_t first = 0;
  for (const std::size_t end : ends_) {
    cells_.push_back(trimmed({unquoted_.data() + first, end - first}));
    first = end;
  }
}

void RecordReader::take_quoted_cell(std::string_view& line) {
  constexpr std::size_t kMostLines = 1000;
  const std::size_t first_line = lines_.number();
  line.remove_prefix(1);
  while (true) {
    const std::size_t quote = line.find('"');
    unquoted_ += line.substr(0, quote);
    if (quote == std::string_view::npos) {
      unquoted_ += '\n';
      if (lines_.number() > first_line + kMostLines || unquoted_.size() > limits::kLineBytes || !lines_.next(line))
        refuse("a quote that opens in line {} is not closed.", first_line);
      continue;
    }
    line.remove_prefix(quote + 1);
    if (delimiter_ == kBlanks && line.starts_with('\t')) return;
    if (const auto rest = without_leading_blanks(line, delimiter_); rest.empty() || rest[0] == delimiter_) {
      line = rest;
      return;
    }
    // Any other quote is a letter, whether or not it is doubled as it should be.
    unquoted_ += '"';
    if (line.starts_with('"')) line.remove_prefix(1);
  }
}

}  // namespace manywing
