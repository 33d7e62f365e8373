#include "data/sources/row_values.h"

#include <bit>
#include <numeric>

#include "core/random.h"
#include "data/sources/read_ahead.h"

namespace manywing {
namespace {

/// A whole number, and never 0.
double hash_as_number(std::uint64_t hash) { return static_cast<double>(hash >> 12) + 1; }

std::vector<double> dense_values(const Array& array, size_t first, size_t count) {
  if (!array.holds_text()) return array.read_exact(first, count);
  std::vector<double> values;
  for (const std::string& text : array.read_texts(first, count))
    values.push_back(text.empty() ? std::nan("") : hash_as_number(std::hash<std::string>()(text)));
  return values;
}

/// The cells other than 0 of the rows that are not missing as a whole.
struct KnownRows {
  KnownRows(const Split& rows, const Array& array, const Stretch& own) {
    const size_t columns = array.columns();
    const bool is_exact_in_floats = array.is_sparse() || (!array.holds_text() && !array.holds_doubles());
    const RowStore floats = is_exact_in_floats ? array.read(own.rows.first, own.rows.count()) : RowStore();
    const auto doubles =
        is_exact_in_floats ? std::vector<double>() : dense_values(array, own.rows.first, own.rows.count());
    const auto add = [&](size_t column, double value) {
      if (value != 0) cells.push_back({static_cast<std::uint32_t>(column), value});
    };
    for (size_t index = own.indices.first; index < own.indices.end; ++index) {
      const size_t r = rows.file_row(index) - own.rows.first;
      const size_t first = cells.size();
      if (is_exact_in_floats) floats.window().for_each_nonzero(r, add);
      for (size_t c = 0; c < columns && !is_exact_in_floats; ++c) add(c, doubles[r * columns + c]);
      const std::span row = std::span(cells).subspan(first);
      const bool has_zeros = array.is_sparse() ? row.empty() : row.size() < columns;
      if (has_zeros || std::ranges::any_of(row, [](const CellValue& cell) { return !std::isnan(cell.value); }))
        places.emplace_back(index, Range{first, cells.size()});
    }
  }

  std::vector<CellValue> cells;
  std::vector<std::pair<size_t, Range>> places;  ///< each row's index, and where its cells are
};

}  // namespace

void for_each_known_row(const Split& rows, const std::string& array,
                        const std::function<void(size_t, std::span<const CellValue>)>& visit) {
  const std::shared_ptr<const Array> opened = rows.open(array);
  for_each_stretch(
      rows, opened->block_rows(), row_work(*opened), [&](const Stretch& own) { return KnownRows(rows, *opened, own); },
      [&](const Stretch& /*own*/, const KnownRows& known) {
        for (const auto& [index, place] : known.places) visit(index, place.of(known.cells));
      });
}

double summary_of_row(std::span<const CellValue> cells, size_t columns) {
  if (columns == 1) return cells.empty() ? 0 : cells.front().value;
  std::uint64_t hash = 0;
  for (const auto& [column, value] : cells) {
    if (std::isnan(value)) return value;
    hash = mix(mix(hash + column + 1) + std::bit_cast<std::uint64_t>(value));
  }
  return hash_as_number(hash);
}

RowNumbering::RowNumbering(std::span<const double> summaries) : of_row(summaries.size()) {
  // Sorting takes far less memory than a table of all values would.
  std::iota(of_row.begin(), of_row.end(), 0);
  std::vector<std::uint32_t> known = of_row;
  std::erase_if(known, [&](std::uint32_t row) { return std::isnan(summaries[row]); });
  std::ranges::stable_sort(known, {}, [&](std::uint32_t row) { return summaries[row]; });
  for (size_t i = 1; i < known.size(); ++i) {
    if (summaries[known[i]] == summaries[known[i - 1]]) of_row[known[i]] = of_row[known[i - 1]];
  }
  // So far, each row has the first row with its value.
  for (size_t row = 0; row < of_row.size(); ++row) of_row[row] = of_row[row] == row ? count++ : of_row[of_row[row]];
}

}  // namespace manywing
