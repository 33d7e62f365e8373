#include "tables/table_array.h"

#include <limits>

#include "core/cells.h"
#include "core/text.h"
#include "tables/survey.h"

namespace manywing {
namespace {

Column::Kind kind_of(const Table& table, const std::vector<size_t>& columns) {
  if (columns.size() == 1) return table.column(columns[0]).kind;
  const auto is_number = [&](size_t c) { return table.column(c).kind == Column::Kind::kNumber; };
  if (std::ranges::all_of(columns, is_number)) return Column::Kind::kNumber;
  if (std::ranges::none_of(columns, is_number)) return Column::Kind::kText;
  refuse(
      "{}: column {} holds text and column {} numbers, so they cannot make one array. Name each after a colon, as in "
      "NAME=FILE:1-9, or see --text.",
      table.where(), table.title(*std::ranges::find_if_not(columns, is_number)),
      table.title(*std::ranges::find_if(columns, is_number)));
}

/// Hands each cell to the array that its column belongs to, if any.
class Router final : public CellSink {
 public:
  using AfterRow = std::function<void(std::vector<TableArray>&)>;

  Router(const Table& table, const std::vector<Table::Part>& parts, bool folds_case, const AfterRow& after_row)
      : table_(&table), parts_(&parts), after_row_(&after_row), slots_(table.width) {
    arrays.reserve(parts.size());
    for (const Table::Part& part : parts) {
      arrays.emplace_back(table, part, folds_case && part.name != "ids");
      for (size_t place = 0; place < part.columns.size(); ++place)
        slots_[part.columns[place]] = {static_cast<std::uint32_t>(arrays.size()), static_cast<std::uint32_t>(place)};
    }
  }

  void put_text(size_t column, std::string_view text) override {
    const auto [array, place] = slots_[column];
    try {
      if (array > 0) arrays[array - 1].put_text(place, text);
    } catch (const InputError& error) {
      refuse("in column {}, {}", table_->title(column), error.what());
    }
  }
  void put_number(size_t column, double value) override {
    const auto [array, place] = slots_.at(column);
    try {
      if (array > 0) arrays[array - 1].put_number(place, value);
    } catch (const InputError& error) {
      refuse("{} row {}, column {}: {}", table_->where(), rows, column, error.what());
    }
  }
  void end_row() override {
    if (++rows > table_->rows) refuse("the file has changed.");
    for (TableArray& array : arrays) array.end_row();
    if (*after_row_) (*after_row_)(arrays);
  }
  void put_row(RowCells cells) override {
    try {
      for (size_t i = 0; i < arrays.size(); ++i) arrays[i].put_cells(cells, (*parts_)[i].columns);
    } catch (const InputError&) {  // This finds the column.
      for (size_t c = 0; c < cells.size(); ++c) put_text(c, cells[c]);
      throw;
    }
    end_row();
  }

  std::vector<TableArray> arrays;
  size_t rows = 0;

 private:
  struct Slot {
    std::uint32_t array = 0;  ///< from 1
    std::uint32_t place = 0;
  };

  const Table* table_;
  const std::vector<Table::Part>* parts_;
  const AfterRow* after_row_;
  std::vector<Slot> slots_;
};

}  // namespace

TableArray::TableArray(const Table& table, const Table::Part& part, bool folds_case)
    : where_(table.where()),
      headings_(part.headings),
      synonyms_(part.synonyms),
      kind_(kind_of(table, part.columns)),
      width_(kind_ == Column::Kind::kRanking ? part.headings.size() : part.columns.size()),
      decimal_mark_(table.decimal_mark),
      folds_case_(folds_case),
      sparse_(width_, table.is_sparse && kind_ == Column::Kind::kNumber && width_ > 1) {
  for (size_t i = 0; i < width_ && holds_text(); ++i) text_columns_.push_back(table.column(part.columns[i]));
  clear();
}

void TableArray::clear() {
  rows_ = 0;
  sparse_.clear();
  letters_.clear();
  starts_.clear();
  numbers_.assign(holds_text() || is_sparse() ? 0 : width_, 0);
}

TableArray TableArray::without_rows() const {
  TableArray empty = *this;
  empty.clear();
  return empty;
}

double TableArray::number_of(std::string_view text) const {
  if (const auto value = parse_number(text, decimal_mark_)) return *value;
  if (is_missing_number(text)) return std::nan("");
  refuse("{} is not a number. {}", shown(text),
         looks_numeric(text)
             ? "Give --strip for each thousands mark or unit, as in --strip , --strip %, or see --decimal."
             : "Give --missing if it marks a missing value, --text if the column holds categories, or --skip if the "
               "line is no row.");
}

void TableArray::put_cells(RowCells cells, std::span<const size_t> columns) {
  if (kind_ != Column::Kind::kNumber) {
    for (size_t place = 0; place < columns.size(); ++place) put_text(place, cells[columns[place]]);
    return;
  }
  double* row = &numbers_[rows_ * width_];
  for (size_t place = 0; place < columns.size(); ++place) {
    const std::string_view cell = cells[columns[place]];
    if (cell.size() == 1 && cell[0] >= '0' && cell[0] <= '9') {  // Most values of tags, labels and counts.
      row[place] = cell[0] - '0';
    } else if (const auto plain = parse_plain_number(cell, decimal_mark_)) {
      row[place] = plain->value;
    } else {
      put_number(place, number_of(cell));
    }
  }
}

void TableArray::put_text(size_t place, std::string_view text) {
  if (kind_ == Column::Kind::kText) return put_category(text_columns_[place], text);
  if (kind_ == Column::Kind::kRanking) return put_ranking(text);
  const auto plain = parse_plain_number(text, decimal_mark_);
  put_number(place, plain ? plain->value : number_of(text));
}

void TableArray::put_category(const Column& column, std::string_view text) {
  starts_.push_back(letters_.size());
  if (text.starts_with('\'')) text = without_formula_escape(text);
  if (!column.has_missing || column.keeps_marks || !is_missing_text(text) ||
      std::ranges::count(column.kept_marks, text) > 0) {
    if (folds_case_ || column.needs_composing) {
      letters_ += folds_case_ ? folded(text) : composed(text);
    } else {
      letters_ += text;
    }
  }
  letters_ += '\0';
}

void TableArray::put_ranking(std::string_view text) {
  if (is_missing_text(text)) {
    for (size_t c = 0; c < width_; ++c) put_number(c, std::nan(""));
    return;
  }
  for (const auto& [label, place] : parse_ranking(folds_case_ ? folded(text) : text)) {
    const auto found = std::ranges::find(headings_, label);
    if (found == headings_.end())
      refuse("the label {} is not among those that training has for this ranking. Import all splits in one command.",
             shown(label));
    put_number(found - headings_.begin(), place);
  }
}

void TableArray::put_number(size_t place, double value) {
  if (holds_text()) return put_text(place, std::isnan(value) ? "" : fmt::format("{}", value));
  if (std::abs(value) > std::numeric_limits<float>::max()) refuse("{} is beyond the range of float32.", value);
  if (!is_sparse()) {
    numbers_[rows_ * width_ + place] = value;
  } else if (value != 0) {
    entries_.emplace_back(place, static_cast<float>(value));
  }
}

void TableArray::end_row() {
  ++rows_;
  if (is_sparse()) {
    sparse_.append_unsorted(entries_);
    entries_.clear();
  } else if (!holds_text()) {
    numbers_.resize((rows_ + 1) * width_);
  }
}

void TableArray::append(const TableArray& other, size_t row) {
  if (is_sparse()) {
    row == kLackingRow ? sparse_.append_blank() : sparse_.append(other.read(row, 1).window(), 0);
    ++rows_;
    return;
  }
  if (holds_text()) {
    for (const std::string& text : row == kLackingRow ? Words(width_) : other.read_texts(row, 1)) {
      starts_.push_back(letters_.size());
      letters_.append(text).push_back('\0');
    }
  } else {
    std::ranges::copy(row == kLackingRow ? std::vector(width_, std::nan("")) : other.read_exact(row, 1),
                      &numbers_[rows_ * width_]);
  }
  end_row();
}

RowStore TableArray::read(size_t first, size_t count) const {
  if (holds_text()) refuse_text();
  if (is_sparse()) {
    RowStore block(width_, true);
    block.append(sparse_.window().slice(first, count));
    return block;
  }
  Matrix block(count, width_);
  std::ranges::copy(numbers().subspan(first * width_, count * width_), block.flat().begin());
  return RowStore(std::move(block));
}

std::vector<double> TableArray::read_exact(size_t first, size_t count) const {
  if (holds_text() || is_sparse()) return Array::read_exact(first, count);
  return {numbers_.data() + first * width_, numbers_.data() + (first + count) * width_};
}

Words TableArray::read_texts(size_t first, size_t count) const {
  if (!holds_text()) return Array::read_texts(first, count);
  Words cells;
  for (size_t i = first * width_; i < (first + count) * width_; ++i) cells.emplace_back(&letters_[starts_[i]]);
  return cells;
}

std::vector<const char*> TableArray::texts() const {
  std::vector<const char*> all(starts_.size());
  std::ranges::transform(starts_, all.begin(), [&](size_t start) { return &letters_[start]; });
  return all;
}

std::vector<TableArray> read_parts(const Table& table, const std::vector<Table::Part>& parts, bool folds_case,
                                   const std::function<void(std::vector<TableArray>&)>& after_row) {
  Router router(table, parts, folds_case, after_row);
  table.read(router);
  if (router.rows != table.rows) refuse("{} has changed.", table.where());
  return std::move(router.arrays);
}

Words read_column(const Table& table, size_t column) {
  Table as_text = table;
  Column& description = as_text.columns[table.description_of(column)];
  if (description.kind == Column::Kind::kRanking) description.kind = Column::Kind::kText;
  return read_parts(as_text, {{"ids", {column}}}, false)[0].read_texts(0, table.rows);
}

}  // namespace manywing
