#include "data/shard.h"

#include <bit>
#include <cmath>

#include "core/row_exchange.h"
#include "data/field_reader.h"

namespace manywing {

void read_in_rounds(const Split& split, const Encoding& encoding, Collective& collective,
                    const std::function<void(size_t, const Field&)>& use) {
  const std::string what = "reading " + split.where() + "/" + encoding.array;
  std::optional<FieldReader> reader;
  collective.together(what, [&] { reader.emplace(split, encoding); });
  const size_t rows = split.file_rows();
  size_t round = 0;
  do {
    const size_t first = std::min(rows, round + collective.rank() * reader->block_rows());
    Field block;
    collective.together(what, [&] { block = reader->read(first, std::min(reader->block_rows(), rows - first)); });
    use(first, block);
    round += collective.size() * reader->block_rows();
  } while (round < rows);
}

std::uint64_t fingerprint(const Input& block, size_t first_row) {
  std::uint64_t total = 0;
  for (size_t r = 0; r < block.values.rows(); ++r) {
    std::uint64_t row = block.has(r) ? 1 : 2;
    block.values.for_each_nonzero(r, [&](size_t column, float value) {
      // NaN has many patterns of bits.
      row += mix(column << 32 | (std::isnan(value) ? ~0U : std::bit_cast<std::uint32_t>(value)));
    });
    total += mix(row ^ mix(first_row + r));
  }
  return total;
}

std::uint64_t fingerprint(const Split& split, const Encoding& encoding) {
  SingleProcess alone;
  std::uint64_t total = 0;
  read_in_rounds(split, encoding, alone,
                 [&](size_t first, const Field& block) { total += fingerprint(block.window(), first); });
  return total;
}

Shard load_shard(const Split& split, const Encoding& encoding, const ShardPlan& plan, Collective& collective) {
  const Stream& stream = plan.stream;
  const bool on_disk = plan.buffer_bytes > 0;
  Shard shard{ShardRows(0, false)};
  std::vector<Field> arrived;  // for each block of the stream
  const auto start = [&](const Rows& like) {
    shard.training = ShardRows(stream.blocks(), on_disk);
    shard.validation.values = RowStore(like.columns(), like.is_sparse());
    arrived.assign(stream.blocks(), shard.validation);
    shard.validation.values.reserve(plan.validation_rows, 0);
    for (size_t b = 0; b < arrived.size() && !on_disk; ++b) {
      const size_t rows = stream.rows_in(b).size();
      arrived[b].values.reserve(rows, static_cast<size_t>(plan.size.room_for(static_cast<double>(rows))));
    }
  };
  const auto put_away = [&] {
    for (size_t b = 0; b < arrived.size(); ++b) shard.training.take(b, arrived[b]);
  };
  read_in_rounds(split, encoding, collective, [&](size_t first, const Field& block) {
    if (shard.validation.values.columns() == 0)
      collective.together("making room for the rows", [&] { start(block.values.window()); });
    RowExchange exchange(collective);
    for (size_t r = 0; r < block.values.rows(); ++r) {
      const RowAssignment::Entry entry = stream.assignment().of(first + r);
      if (entry.use != RowAssignment::Use::kTest) exchange.post(entry.owner, first + r, block.window(), r);
    }
    shard.fingerprint += fingerprint(block.window(), first);
    exchange.deliver(block.values.window(), encoding.may_lack_rows(), [&](std::uint32_t number, const Input& row) {
      const RowAssignment::Entry entry = stream.assignment().of(number);
      (entry.use == RowAssignment::Use::kTraining ? arrived[stream.block_of(entry)] : shard.validation).append(row);
    });
    if (!on_disk) return;
    size_t bytes = 0;
    for (const Field& rows : arrived) bytes += rows.values.bytes();
    if (collective.largest(bytes) >= plan.buffer_bytes) collective.together("writing rows to the disk", put_away);
  });
  collective.together("writing rows to the disk", put_away);
  // In halves, so that the sum over the ranks cannot overflow.
  std::array halves{static_cast<std::int64_t>(shard.fingerprint >> 32),
                    static_cast<std::int64_t>(shard.fingerprint & 0xffffffff)};
  collective.sum(std::span<std::int64_t>(halves));
  shard.fingerprint = (static_cast<std::uint64_t>(halves[0]) << 32) + static_cast<std::uint64_t>(halves[1]);
  return shard;
}

void check_values(const Split& split, const Encoding& encoding, Collective& collective) {
  read_in_rounds(split, encoding, collective, [](size_t /*first*/, const Field& /*block*/) {});
}

std::string fingerprint_name(const std::string& split, const Encoding& encoding) {
  return fmt::format("/{}/{} ({})", split, encoding.array, encoding.key);
}

}  // namespace manywing
