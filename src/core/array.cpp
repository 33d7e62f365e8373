#include "core/array.h"

#include <utility>

#include "core/errors.h"
#include "core/limits.h"
#include "core/text.h"

namespace manywing {

std::string Array::form() const { return counted(columns(), "column") + (holds_text() ? " of text" : " of numbers"); }

std::vector<double> Array::read_exact(size_t first, size_t count) const {
  const size_t width = columns();
  std::vector<double> values(count * width);
  const RowStore block = read(first, count);
  for (size_t r = 0; r < count; ++r) {
    block.window().for_each_nonzero(r, [&](size_t column, float value) { values[r * width + column] = value; });
  }
  return values;
}

std::vector<std::string> Array::read_texts(size_t first, size_t count) const {
  std::vector<std::string> texts;
  for (const double value : read_exact(first, count)) texts.push_back(fmt::format("{}", value));
  return texts;
}

std::vector<std::uint8_t> Array::complete_rows(size_t first, size_t count) const {
  std::vector<std::uint8_t> complete;
  in_blocks(first, count, [&](size_t start, size_t rows) {
    const std::vector<std::string> texts = holds_text() ? read_texts(start, rows) : std::vector<std::string>();
    const RowStore numbers = holds_text() ? RowStore() : read(start, rows);
    for (size_t r = 0; r < rows; ++r) {
      const bool lacks_cell =
          texts.empty() ? has_gap(numbers.window().values(r))
                        : std::ranges::any_of(std::span(texts).subspan(r * columns(), columns()), &std::string::empty);
      complete.push_back(lacks_cell ? 0 : 1);
    }
  });
  return complete;
}

void Array::require_column(size_t row, std::int64_t index) const {
  if (index < 0 || std::cmp_greater_equal(index, columns()))
    refuse("{} row {} has the index {}, but there are {} columns.", where(), row, index, columns());
}

void Array::require_size_within_limits() const {
  if (rows() > limits::kRows) refuse("{} has {} rows, and the limit is {}.", where(), rows(), limits::kRows);
  if (columns() == 0 || columns() > limits::kColumns) {
    refuse("{} has {} columns, but must have 1 to {}.", where(), columns(), limits::kColumns);
  }
}

void Array::refuse_text() const {
  refuse(
      "{} must hold numbers. It holds text, which serves only as the classes of a categorical view, of a task or of "
      "evaluate.relevance.",
      where());
}

}  // namespace manywing
