#include "kernels/cuda/gathered_rows.h"

namespace manywing {
namespace {

rules::Gather gathering_from(const Rows& rows) {
  if (!rows.is_sparse()) return {{}, rows.dense(), {}, {}, {}};
  const SparseWindow sparse = rows.sparse();
  const Range entries{sparse.starts[0], sparse.starts[sparse.rows]};
  return {{},
          as_row(std::span(sparse.values + entries.first, entries.count())),
          as_row(std::span(sparse.starts, sparse.rows + 1)),
          as_row(std::span(sparse.indices + entries.first, entries.count())),
          {}};
}

/// Only the places of gaps count.
rules::Gather gathering_of_gaps(const Rows& gaps) {
  rules::Gather rule = gathering_from(gaps);
  rule.values = {};
  return rule;
}

}  // namespace

GatheredRows::GatheredRows(size_t most_rows, size_t columns)
    : most_rows_(most_rows), names_{RowStore(columns, false), {}, RowStore(columns, false)} {
  names_.values.reserve(most_rows, 0);
  names_.present.reserve(most_rows);
}

bool GatheredRows::hold(Tape& tape, const Input& rows) {
  std::vector<std::span<const std::byte>> parts{std::as_bytes(rows.present)};
  for (const rules::Gather& source : {gathering_from(rows.values), gathering_of_gaps(rows.gaps)}) {
    parts.insert(parts.end(), {std::as_bytes(source.values.flat()), std::as_bytes(source.starts.flat()),
                               std::as_bytes(source.indices.flat())});
  }
  return tape.hold(parts);
}

OwnedInput& GatheredRows::pick(Tape& tape, const Input& held, std::span<const std::uint32_t> places) {
  return gather(tape, held, places, places.size());
}

OwnedInput& GatheredRows::gather(Tape& tape, const Input& source, std::span<const std::uint32_t> places, size_t count) {
  const auto add = [&](rules::Gather rule, std::span<float> to, size_t columns) {
    rule.places = as_column(places);
    rule.to = {to.data(), count, columns, columns};
    if (!to.empty()) tape.add(count, rule);
  };
  const size_t columns = names_.values.columns();
  add(gathering_from(source.values), names_.values.resize(count, 0).values, columns);
  names_.present.resize(source.present.empty() ? 0 : count);
  add(gathering_from(as_column(source.present)), names_.present, 1);
  if (source.gaps.is_sparse()) names_.gaps.reserve(most_rows_, 0);
  add(gathering_of_gaps(source.gaps), names_.gaps.resize(source.gaps.is_sparse() ? count : 0, 0).values, columns);
  return names_;
}

}  // namespace manywing
