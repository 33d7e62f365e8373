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
  /// Trimmed and unquoted, without the empty ones at the end. Valid until the next call.
  const std::vector<std::string_view>& cells() const { return cells_; }
  /// How many cells were written, with those empty ones.
  std::size_t written() const { return written_; }
  const LineReader& lines() const { return lines_; }

 private:
  void split_plain(std::string_view line);
  void split_quoted(std::string_view line);

  LineReader lines_;
  char delimiter_;
  std::vector<std::string_view> cells_;
  std::vector<std::string> unquoted_;
  std::size_t written_ = 0;
};

}  // namespace manywing
