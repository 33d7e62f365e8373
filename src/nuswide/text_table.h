#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <span>

#include "core/errors.h"

namespace manywing {

/// A text file with a row on each line, which can be read in any order. Only the lines' positions stay in memory.
/// Blank lines, a byte-order mark, and blanks or a carriage return around a line are passed over.
class TextTable {
 public:
  explicit TextTable(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  std::size_t rows() const { return lines_.size(); }
  /// Such as "Labels_sky.txt line 17".
  std::string where(std::size_t row) const;

  /// Valid until the next call.
  std::string_view text(std::size_t row);
  std::vector<std::string> texts();
  /// Refuses a row that is not exactly `values.size()` finite numbers with blanks or tabs between them.
  void read_numbers(std::size_t row, std::span<float> values);

 private:
  struct Line {
    std::uint64_t offset;
    std::uint64_t number;
  };

  std::string name_;
  std::ifstream file_;
  std::vector<Line> lines_;
  std::string line_;
  std::optional<std::uint64_t> position_;
};

}  // namespace manywing
