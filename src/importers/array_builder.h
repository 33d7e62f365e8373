#pragma once

#include <map>
#include <unordered_map>

#include "importers/table.h"
#include "storage/array_writer.h"

namespace manywing {

/// Writes some columns of a table as one array: numbers, texts, or the places of a column of rankings.
class ArrayBuilder {
 public:
  /// `ranked` are the labels of a ranking, in the order of the array's columns.
  ArrayBuilder(const Table& table, const std::vector<size_t>& columns, const Node& group, std::string name,
               std::vector<std::string> ranked, std::string letter_case);

  static Table::Kind kind_of(const Table& table, const std::vector<size_t>& columns);

  /// `place` counts this array's columns.
  void put_text(size_t place, std::string_view text);
  void put_number(size_t place, double value);
  void end_row();
  void finish();

  /// 0 for each row that has a missing value, else 1.
  const std::vector<std::uint8_t>& complete() const { return complete_; }
  /// The places that are missing in every row.
  std::vector<size_t> empty_places() const;
  /// A place and a value there that float32 cannot tell from the next whole number, if there is one.
  const std::optional<std::pair<size_t, double>>& too_fine() const { return too_fine_; }
  /// How many texts were "NA", and were kept as that.
  size_t kept_marks() const { return kept_marks_; }

 private:
  void put_other_text(size_t place, std::string_view text);
  void require_one_spelling(size_t place, const std::string& text);
  void count_gap(size_t place);
  void flush_texts();

  Node group_;
  std::string name_;
  Table::Kind kind_;
  bool has_decimal_comma_;
  size_t width_;
  std::vector<std::string> ranked_;
  std::string letter_case_;
  std::map<size_t, std::unordered_map<std::string, std::string>> spellings_;  ///< by column and lower case
  bool is_declared_;
  size_t blanks_ = 0;  ///< in all texts so far
  std::vector<std::uint8_t> complete_;
  bool row_is_complete_ = true;
  std::map<size_t, size_t> gaps_;  ///< by place
  std::optional<std::pair<size_t, double>> too_fine_;
  size_t kept_marks_ = 0;

  std::optional<ArrayWriter> matrix_;
  std::vector<std::uint32_t> places_;  ///< of the row's values, if sparse
  std::vector<float> values_;
  bool is_sparse_;
  /// A single column stays in double until it is known whether it holds whole numbers, which must stay exact.
  std::vector<double> vector_;
  std::optional<Node> text_array_;
  std::vector<std::string> texts_;  ///< not yet written, and the current row
};

}  // namespace manywing
