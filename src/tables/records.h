#pragma once

#include <span>
#include <vector>

#include "tables/line_reader.h"

namespace manywing {

/// Stands for any run of blanks and tabs between cells.
inline constexpr char kBlanks = ' ';

using RowCells = std::span<const std::string_view>;

/// The rows of cells of a delimited text file. Blank lines are passed over.
class RecordReader {
 public:
  RecordReader(const TextFile& file, char delimiter) : lines_(file), delimiter_(delimiter) {}

  /// False at the end. Unless the format `has_quotes`, a quote is a letter like any other.
  bool next(bool has_quotes = true);
  /// Trimmed and unquoted. Valid until the next call.
  RowCells cells() const { return {cells_.data(), count_}; }
  const LineReader& lines() const { return lines_; }
  /// If the last row had quotes around all its cells, as R's header has, an NA without them comes as empty from now on.
  void note_header() { clears_bare_na_ = is_all_quoted_; }

 private:
  void split_plain(std::string_view line);
  void split_quoted(std::string_view line);
  /// `line` starts with the opening quote, and is left at the delimiter or the end, which may lie in a later line.
  void take_quoted_cell(std::string_view& line);

  LineReader lines_;
  char delimiter_;
  std::vector<std::string_view> cells_;  ///< of which `count_` are in use
  std::size_t count_ = 0;
  std::vector<std::uint32_t> ends_;  ///< of the cells in `unquoted_`
  std::string unquoted_;
  bool is_all_quoted_ = false;
  bool clears_bare_na_ = false;
};

}  // namespace manywing
