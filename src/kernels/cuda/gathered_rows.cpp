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

/// Each of the targets has no rows if there is nothing for it.
void gather_into(Tape& tape, const Input& source, std::span<const std::uint32_t> places, Window values, Window present,
                 Window gaps) {
  const auto add = [&](rules::Gather rule, Window to) {
    rule.places = as_column(places);
    rule.to = to;
    tape.add(to.rows, rule);
  };
  add(gathering_from(source.values), values);
  add(gathering_from(as_column(source.present)), present);
  add(gathering_of_gaps(source.gaps), gaps);
}

}  // namespace

Input send_rows(Tape& tape, const Input& rows) {
  const Window values = tape.temporary<float>(rows.values.rows(), rows.values.columns());
  const Window present = tape.temporary<float>(rows.present.size(), 1);
  const Window gaps = tape.temporary<float>(rows.gaps.rows(), values.columns);
  gather_into(tape, rows, {}, values, present, gaps);
  return {values, present.flat(), gaps};
}

GatheredRows::GatheredRows(size_t most_rows, size_t columns)
    : most_rows_(most_rows), names_{RowStore(columns, false), {}, RowStore(columns, false)} {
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
  const auto sized = [&](RowStore& names, size_t rows) {
    if (rows > 0) names.reserve(most_rows_, 0);
    return Window{names.resize(rows, 0).values.data(), rows, names.columns(), names.columns()};
  };
  names_.present.resize(source.present.empty() ? 0 : count);
  gather_into(tape, source, places, sized(names_.values, count), as_column(std::span(names_.present)),
              sized(names_.gaps, source.gaps.is_sparse() ? count : 0));
  return names_;
}

}  // namespace manywing
