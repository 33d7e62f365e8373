#pragma once

#include <vector>

#include "importers/line_reader.h"

namespace manywing {

/// Stands for any run of blanks and tabs between cells.
inline constexpr char kBlanks = ' ';

/// The rows of cells of a delimited text file. Blank lines are passed over. A line of nothing but separators has no
/// cells.
class RecordReader {
 public:
  RecordReader(const std::string& path, char delimiter) : lines_(path), delimiter_(delimiter) {}

  /// False at the end.
  bool next();
  /// The same, for a format in which a quote is a letter like any other.
  bool next_without_quotes();
  /// Trimmed and unquoted, without the empty ones at the end. Valid until the next call.
  const std::vector<std::string_view>& cells() const { return cells_; }
  /// How many cells were written, with those empty ones.
  std::size_t written() const { return written_; }
  const LineReader& lines() const { return lines_; }
  /// Whether the row's line starts with a quote.
  bool starts_quoted() const { return starts_quoted_; }
  /// From now on, an NA without quotes comes as "?". So R marks a missing text, among texts that all have quotes.
  void mark_bare_na() { marks_bare_na_ = true; }

 private:
  void split_plain(std::string_view line);
  void split_quoted(std::string_view line);
  /// `line` starts with the opening quote, and is left at the delimiter or the end, which may lie in a later line.
  std::string take_quoted_cell(std::string_view& line, std::size_t first_line);

  LineReader lines_;
  char delimiter_;
  std::vector<std::string_view> cells_;
  std::vector<std::string> unquoted_;
  std::size_t written_ = 0;
  bool starts_quoted_ = false;
  bool marks_bare_na_ = false;
};

}  // namespace manywing
