#include "tables/entries.h"

#include <numeric>

#include "core/text.h"
#include "tables/survey.h"
#include "tables/table_array.h"

namespace manywing {
namespace {

std::vector<Entry> transposed_entries(const Table& table, const std::vector<size_t>& columns) {
  std::vector<Entry> entries;
  std::uint32_t row = 0;
  read_parts(table, {{"", columns}}, false, [&](std::vector<TableArray>& arrays) {
    const auto add = [&](size_t c, double value) { entries.push_back({static_cast<std::uint32_t>(c), row, value}); };
    if (arrays[0].is_sparse()) arrays[0].read(0, 1).window().for_each_nonzero(0, add);
    for (size_t c = 0; c < columns.size() && !arrays[0].is_sparse(); ++c) {
      if (arrays[0].numbers()[c] != 0) add(c, arrays[0].numbers()[c]);
    }
    arrays[0].clear();
    ++row;
  });
  return entries;
}

}  // namespace

void put_entries(std::vector<Entry> entries, size_t rows, size_t columns, const Words& ids, CellSink& sink) {
  const auto place_of = [](const Entry& entry) { return std::pair(entry.row, entry.column); };
  if (!std::ranges::is_sorted(entries, {}, place_of)) std::ranges::stable_sort(entries, {}, place_of);
  auto entry = entries.begin();
  for (size_t r = 0; r < rows; ++r, sink.end_row()) {
    while (entry != entries.end() && entry->row == r) {
      Entry total = *entry;
      while (++entry != entries.end() && place_of(*entry) == place_of(total)) total.value += entry->value;
      sink.put_number(total.column, total.value);
    }
    if (!ids.empty()) sink.put_text(columns, ids[r]);
  }
}

Table transposed(const Table& table) {
  const bool has_names = table.id_column == 0 || (table.width > 1 && table.column(0).kind == Column::Kind::kText);
  std::vector<size_t> numbers(table.width - (has_names ? 1 : 0));
  std::iota(numbers.begin(), numbers.end(), has_names ? 1 : 0);
  Table result;
  result.file = table.file;
  result.variable = table.variable;
  result.is_sparse = table.is_sparse;
  result.set_matrix(numbers.size(), table.rows);
  Column& values = result.columns[0];
  values.size = Column::Size::kByte;
  for (const size_t c : numbers) {
    if (table.column(c).kind != Column::Kind::kNumber)
      refuse("{} has text in column {}, and only numbers can be transposed.", table.where(), table.title(c));
    values.size = std::max(values.size, table.column(c).size);
  }
  if (has_names) result.names = result.parts[0].headings = read_column(table, 0);
  const Words ids = table.part("", numbers).headings;
  if (!ids.empty()) {
    result.id_column = result.width++;
    result.columns.push_back(survey_cells(ids, Column::Kind::kText));
    result.columns.back().keeps_marks = true;
    if (has_names) result.names.emplace_back("id");
    result.parts.push_back({"ids", {table.rows}});
  }
  result.read = [table, numbers, ids](CellSink& sink) {
    put_entries(transposed_entries(table, numbers), numbers.size(), table.rows, ids, sink);
  };
  return result;
}

}  // namespace manywing
