#include "data/batches/row_size.h"

#include <cmath>

#include "data/batches/shard.h"
#include "data/schema/field_reader.h"

namespace manywing {

RowSize RowSize::least(const Split& split, const Encoding& encoding) {
  RowSize size;
  size.rows = static_cast<double>(split.file_rows());
  size.read_width = static_cast<double>(encoding.read_width());
  size.width = static_cast<double>(encoding.width());
  size.is_read_sparse = FieldReader(split, encoding).empty_field().values.is_sparse();
  size.is_sparse = size.is_read_sparse && !encoding.is_projected();
  size.has_mask = encoding.may_lack_rows();
  if (encoding.allows_gaps()) size.gaps = 0;
  return size;
}

RowSize RowSize::most(const Split& split, const Encoding& encoding) {
  RowSize size = least(split, encoding);
  size.values = size.longest = static_cast<double>(encoding.columns);
  if (size.gaps) size.gaps = size.values;
  return size;
}

RowSize RowSize::counted(const Split& split, const Encoding& encoding, Collective& collective) {
  RowSize size;
  collective.together("opening " + split.where() + "/" + encoding.array, [&] { size = least(split, encoding); });
  if (!size.is_read_sparse && !size.gaps) return size;
  std::int64_t values = 0;
  std::int64_t gaps = 0;
  size_t longest = 0;
  read_in_rounds(split, encoding, collective, [&](size_t /*first*/, const OwnedInput& block) {
    const Rows some = block.values.window();
    for (size_t r = 0; r < some.rows(); ++r) {
      longest = std::max(longest, some.values(r).size());
      some.for_each_nonzero(r, [&](size_t /*column*/, float value) {
        ++values;
        gaps += std::isnan(value) ? 1 : 0;
      });
    }
  });
  const auto per_row = [&](std::int64_t total) {
    collective.sum(std::span(&total, 1));
    return static_cast<double>(total) / std::max(1.0, size.rows);
  };
  size.values = per_row(values);
  size.longest = static_cast<double>(collective.largest(longest));
  if (size.gaps) size.gaps = per_row(gaps);
  return size;
}

}  // namespace manywing
