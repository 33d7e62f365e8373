#include "tables/records.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/cells.h"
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

constexpr std::size_t kRun = 64;

/// A bit for each of up to kRun letters that is one of two marks. A processor cannot foresee where a cell ends, so
/// this is several times as fast as a search for each end.
std::uint64_t places_of(std::string_view run, char mark, char other) {
  static_assert(std::endian::native == std::endian::little);
  std::array<char, kRun> letters{};
  run.size() == kRun ? std::memcpy(letters.data(), run.data(), kRun)
                     : std::memcpy(letters.data(), run.data(), run.size());
  std::array<std::uint8_t, kRun> flags;
  for (std::size_t i = 0; i < kRun; ++i)
    flags[i] = static_cast<int>(letters[i] == mark) | static_cast<int>(letters[i] == other);
  // The product has the lowest bit of each of a word's bytes in its highest byte.
  constexpr std::uint64_t kGathering = 0x0102040810204080;
  std::uint64_t places = 0;
  const auto words = std::bit_cast<std::array<std::uint64_t, kRun / 8>>(flags);
  for (std::size_t i = 0; i < words.size(); ++i) places |= (words[i] * kGathering >> 56) << (8 * i);
  return places;
}

void require_few_cells(std::size_t cells) {
  if (cells > limits::kTextColumns) refuse("it has over {} cells, which is the limit.", limits::kTextColumns);
}

}  // namespace

bool RecordReader::next() {
  const bool has_quotes = rules_.quotes != "no";
  const auto is_skipped = [&](const auto& range) {
    return lines_.number() >= range.first && lines_.number() <= range.second;
  };
  for (std::string_view line; lines_.next(line);) {
    if (delimiter_ == kBlanks) line = trimmed(line);
    if (without_leading_blanks(line, delimiter_).empty() || std::ranges::any_of(rules_.skipped, is_skipped)) continue;
    is_all_quoted_ = has_quotes && line.find('"') != std::string_view::npos;
    const bool may_have_bare_na = clears_bare_na_ && line.find("NA") != std::string_view::npos;
    is_all_quoted_ || may_have_bare_na ? split_quoted(line) : split_plain(line);
    if (!rules_.stripped.empty()) strip_numbers();
    return true;
  }
  return false;
}

void RecordReader::strip_numbers() {
  stripped_.resize(count_);
  for (std::size_t c = 0; c < count_; ++c) {
    std::string& cell = stripped_[c] = cells_[c];
    for (const std::string& mark : rules_.stripped) {
      for (std::size_t at = cell.find(mark); at != std::string::npos; at = cell.find(mark, at))
        cell.erase(at, mark.size());
    }
    if (const std::string_view rest = trimmed(cell); parse_number(rest) || parse_number(rest, ',')) cells_[c] = rest;
  }
}

// Most lines have no quotes, and their cells need no copy.
void RecordReader::split_plain(std::string_view line) {
  const char other = delimiter_ == kBlanks ? '\t' : delimiter_;
  std::size_t count = 0;
  const char* start = line.data();
  for (std::size_t first = 0; first < line.size(); first += kRun) {
    require_few_cells(count);
    if (cells_.size() <= count + kRun) cells_.resize(2 * (count + kRun));
    std::string_view* cells = cells_.data();
    for (std::uint64_t places = places_of(line.substr(first, kRun), delimiter_, other); places != 0;
         places &= places - 1) {
      const char* end = line.data() + first + std::countr_zero(places);
      cells[count++] = {start, end};
      start = end + 1;
    }
  }
  cells_[count++] = {start, line.data() + line.size()};
  const auto cells = std::span(cells_).first(count);
  const auto has = [&](char blank) { return blank != delimiter_ && line.find(blank) != std::string_view::npos; };
  if (delimiter_ == kBlanks) {
    count -= cells.end() - std::remove(cells.begin(), cells.end(), std::string_view());
  } else if (has(' ') || has('\t')) {
    std::ranges::transform(cells, cells.begin(), [](std::string_view cell) { return trimmed(cell); });
  }
  count_ = count;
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
      if (!clears_bare_na_ || line.substr(0, end) != "NA") unquoted_ += line.substr(0, end);
      is_all_quoted_ = false;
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
  count_ = cells_.size();
}

void RecordReader::take_quoted_cell(std::string_view& line) {
  constexpr std::size_t kMostLines = 1000;
  const std::size_t first_line = lines_.number();
  line.remove_prefix(1);
  // Tab-separated files seldom quote, and a quote that is alone in its cell is a ditto mark.
  const bool is_ditto = rules_.quotes.empty() && delimiter_ != kBlanks && line.starts_with(delimiter_);
  while (true) {
    const std::size_t quote = line.find('"');
    unquoted_ += line.substr(0, quote);
    if (quote == std::string_view::npos) {
      if (is_ditto || (rules_.quotes.empty() && delimiter_ == '\t' && line.find('\t') < line.size())) {
        refuse(
            "a quote that opens in line {} would join several lines and their separators in one cell. Give --quotes "
            "yes if it should, or --quotes no.",
            first_line);
      }
      unquoted_ += '\n';
      if (lines_.number() > first_line + kMostLines || unquoted_.size() > limits::kLineBytes || !lines_.next(line))
        refuse("a quote that opens in line {} is not closed. If quotes are letters like any other, give --quotes no.",
               first_line);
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
