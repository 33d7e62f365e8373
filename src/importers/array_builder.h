#pragma once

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
  const std::vector<std::uint8_t>& present() const { return present_; }

 private:
  void put_other_text(size_t place, std::string_view text);
  void require_one_spelling(size_t place, const std::string& text);
  void flush_texts();

  Node group_;
  std::string name_;
  Table::Kind kind_;
  bool has_decimal_comma_;
  size_t width_;
  std::vector<std::string> ranked_;
  std::string letter_case_;
  std::map<std::pair<size_t, std::string>, std::string> spellings_;  ///< by column and lower case
  std::vector<std::uint8_t> present_;
  bool row_is_present_ = true;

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
