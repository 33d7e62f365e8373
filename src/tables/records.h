#pragma once

#include <span>
#include <vector>

#include "tables/line_reader.h"

namespace manywing {

/// Stands for any run of blanks and tabs between cells.
inline constexpr char kBlanks = ' ';

using RowCells = std::span<const std::string_view>;

/// What the user has said of the lines of a text table.
struct RecordRules {
  std::string quotes;  ///< "yes", "no", or empty to refuse quotes that may swallow rows
  std::vector<std::pair<std::size_t, std::size_t>> skipped;  ///< the first and the last of some lines
  std::vector<std::string> stripped;  ///< marks to take out of cells that are numbers without them
};

/// The rows of cells of a delimited text file. Blank lines are passed over.
class RecordReader {
 public:
  RecordReader(const TextFile& file, char delimiter, RecordRules rules = {})
      : lines_(file), delimiter_(delimiter), rules_(std::move(rules)) {}

  /// False at the end.
  bool next();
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
  void strip_numbers();

  LineReader lines_;
  char delimiter_;
  RecordRules rules_;
  std::vector<std::string> stripped_;    ///< by cell
  std::vector<std::string_view> cells_;  ///< of which `count_` are in use
  std::size_t count_ = 0;
  std::vector<std::uint32_t> ends_;  ///< of the cells in `unquoted_`
  std::string unquoted_;
  bool is_all_quoted_ = false;
  bool clears_bare_na_ = false;
};

}  // namespace manywing
