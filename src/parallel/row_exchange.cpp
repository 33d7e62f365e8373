#include "parallel/row_exchange.h"

namespace manywing {
namespace {

struct RowHeader {
  std::uint32_t number;
  std::uint32_t stored_values;
  float present;
};

}  // namespace

void pack_rows(Bytes& bytes, const Rows& rows) {
  pack(bytes, rows.is_sparse());
  pack(bytes, rows.rows());
  pack(bytes, rows.columns());
  for (size_t r = 0; r < rows.rows(); ++r) {
    if (rows.is_sparse()) pack(bytes, rows.indices(r).size());
    pack_values(bytes, rows.indices(r));
    pack_values(bytes, rows.values(r));
  }
}

RowStore take_rows(Unpacker& unpacker) {
  if (!unpacker.take<bool>()) return RowStore(unpacker.take<Matrix>());
  const auto count = unpacker.take<size_t>();
  RowStore rows(unpacker.take<size_t>(), true);
  for (size_t r = 0; r < count; ++r) {
    const auto indices = unpacker.take<std::vector<std::uint32_t>>();
    std::vector<float> values(indices.size());
    unpacker.take_values<float>(values);
    rows.append_entries(indices, values);
  }
  return rows;
}

void pack_input(Bytes& bytes, const Input& input) {
  pack_rows(bytes, input.values);
  pack(bytes, std::vector(input.present.begin(), input.present.end()));
  pack_rows(bytes, input.gaps);
}

OwnedInput take_field(Unpacker& unpacker) {
  return {take_rows(unpacker), unpacker.take<std::vector<float>>(), take_rows(unpacker)};
}

void RowExchange::post(size_t rank, std::uint32_t number, const Input& rows, size_t r) {
  const auto values = rows.values.values(r);
  pack(outgoing_[rank], RowHeader{number, static_cast<std::uint32_t>(values.size()), rows.has(r) ? 1.0F : 0.0F});
  pack_values(outgoing_[rank], rows.values.indices(r));
  pack_values(outgoing_[rank], values);
}

void RowExchange::deliver(const Rows& like, bool has_mask,
                          const std::function<void(std::uint32_t, const Input&)>& receive) {
  std::vector<Bytes> incoming(outgoing_.size());
  collective_->exchange(outgoing_, incoming);
  outgoing_ = std::vector<Bytes>(incoming.size());
  std::vector<std::uint32_t> indices;
  std::vector<float> values;
  for (const Bytes& message : incoming) {
    for (Unpacker unpacker(message); !unpacker.done();) {
      const auto header = unpacker.take<RowHeader>();
      indices.resize(like.is_sparse() ? header.stored_values : 0);
      values.resize(header.stored_values);
      unpacker.take_values<std::uint32_t>(indices);
      unpacker.take_values<float>(values);
      const std::array<size_t, 2> starts{0, values.size()};
      const Rows row = like.is_sparse()
                           ? Rows(SparseWindow{starts.data(), indices.data(), values.data(), 1, like.columns()})
                           : Rows(as_row(std::span(values)));
      receive(header.number, {row, {&header.present, has_mask ? size_t{1} : 0}});
    }
  }
}

RowStore gather_rows(const Rows& local, std::span<const std::uint32_t> numbers, Collective& collective) {
  RowGatherer gatherer(collective);
  gatherer.add(local, numbers);
  return std::move(gatherer).sorted();
}

void RowGatherer::add(const Rows& local, std::span<const std::uint32_t> numbers) {
  // In rounds of a bounded size, so that the messages are no further copy of all rows.
  constexpr size_t kRoundValues = size_t{1} << 20;
  size_t r = 0;
  do {
    RowExchange exchange(*collective_);
    for (size_t values = 0; r < local.rows() && values < kRoundValues; ++r) {
      if (numbers[r] == kLeftOut) continue;
      exchange.post(0, numbers[r], {local, {}}, r);
      values += local.values(r).size();
    }
    RowStore arrived(local.columns(), local.is_sparse());
    exchange.deliver(local, false, [&](std::uint32_t number, const Input& row) {
      arrivals_.push_back({number, blocks_.size(), arrived.rows()});
      arrived.append(row.values);
    });
    blocks_.push_back(arrived);  // A copy has no room to spare.
  } while (collective_->largest(local.rows() - r) > 0);
}

RowStore RowGatherer::sorted() && {
  const std::vector<RowStore> blocks = std::move(blocks_);
  size_t values = 0;
  for (const RowStore& block : blocks) values += block.stored_values();
  RowStore all(blocks.front().columns(), blocks.front().is_sparse());
  all.reserve(arrivals_.size(), values);
  std::ranges::stable_sort(arrivals_, {}, &Arrival::number);
  for (const Arrival& arrival : arrivals_) all.append(blocks[arrival.block].window(), arrival.row);
  return all;
}

OwnedInput gather_input(const Input& local, std::span<const std::uint32_t> numbers, Collective& collective) {
  Matrix own(local.values.rows(), 1);
  for (size_t r = 0; r < own.rows(); ++r) own(r, 0) = local.weight(r);
  const RowStore marks = gather_rows(own.window(), numbers, collective);
  const std::span present = marks.window().dense().flat();
  return {gather_rows(local.values, numbers, collective), {present.begin(), present.end()}};
}

}  // namespace manywing
