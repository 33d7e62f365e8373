#include "data/sources/read_ahead.h"

#include "storage/array_reader.h"

namespace manywing {

size_t reading_threads() { return hdf5_serves_threads() ? std::min(free_threads(), kMostReaders) : 1; }

size_t row_work(const Array& array) {
  constexpr size_t kForText = 20;
  constexpr size_t kForSparseRow = 200;
  if (array.is_sparse()) return std::min(array.columns(), kForSparseRow);
  return array.columns() * (array.holds_text() ? kForText : 1);
}

std::vector<Stretch> stretches_of(const Split& split, Range indices, size_t most_rows) {
  std::vector<Stretch> stretches;
  for (size_t index = indices.first; index < indices.end;) {
    const size_t first = index;
    while (index < indices.end && split.file_row(index) < split.file_row(first) + most_rows) ++index;
    stretches.push_back({{first, index}, {split.file_row(first), split.file_row(index - 1) + 1}});
  }
  return stretches;
}

}  // namespace manywing
