#pragma once

#include "core/array.h"
#include "tables/table.h"

namespace manywing {

/// Stands for a row that a table has not.
inline constexpr size_t kLackingRow = -1;

/// One part of a table in memory: numbers, texts, or the places of a column of rankings. It grows by a row at a time.
class TableArray final : public Array {
 public:
  TableArray(const Table& table, const Table::Part& part, bool folds_case);

  std::string where() const override { return where_; }
  size_t rows() const override { return rows_; }
  size_t columns() const override { return width_; }
  bool is_sparse() const override { return sparse_.is_sparse(); }
  bool holds_text() const override { return kind_ == Column::Kind::kText; }
  bool holds_doubles() const override { return !holds_text() && !is_sparse(); }
  const Words& headings() const override { return headings_; }
  const Words& synonyms() const override { return synonyms_; }
  RowStore read(size_t first, size_t count) const override;
  std::vector<double> read_exact(size_t first, size_t count) const override;
  Words read_texts(size_t first, size_t count) const override;

  /// The same without a copy. They are valid until the array changes.
  std::span<const double> numbers() const { return {numbers_.data(), rows_ * width_}; }
  std::vector<const char*> texts() const;

  /// `place` counts the part's columns.
  void put_text(size_t place, std::string_view text);
  void put_number(size_t place, double value);
  /// The part's `columns` among the cells of a row.
  void put_cells(RowCells cells, std::span<const size_t> columns);
  void end_row();
  /// A row of an array of the same form, or with kLackingRow one that is missing.
  void append(const TableArray& other, size_t row);
  /// Roughly, what its rows take.
  size_t bytes() const {
    return sizeof(double) * (numbers_.size() + starts_.size()) + letters_.size() + sparse_.bytes();
  }
  void clear();
  TableArray without_rows() const;

 private:
  double number_of(std::string_view text) const;
  void put_category(const Column& column, std::string_view text);
  void put_ranking(std::string_view text);

  std::string where_;
  Words headings_;
  Words synonyms_;
  Column::Kind kind_;
  size_t width_;
  char decimal_mark_;
  bool folds_case_;
  std::vector<Column> text_columns_;
  size_t rows_ = 0;

  std::vector<double> numbers_;  ///< with room for the current row
  RowStore sparse_;
  std::vector<std::pair<std::uint32_t, float>> entries_;  ///< of the current row
  std::string letters_;                                   ///< a zero ends each text
  std::vector<size_t> starts_;
};

/// Reads a table once, into an array for each of the `parts`. `after_row` may take their rows away.
std::vector<TableArray> read_parts(const Table& table, const std::vector<Table::Part>& parts, bool folds_case,
                                   const std::function<void(std::vector<TableArray>&)>& after_row = {});

/// One column, as text.
Words read_column(const Table& table, size_t column);

}  // namespace manywing
