#include "data/batches/shard_rows.h"

namespace manywing {

ShardRows::ShardRows(size_t blocks, bool on_disk)
    : file_(on_disk ? std::make_shared<ScratchFile>() : nullptr), blocks_(blocks) {}

size_t ShardRows::most_values(size_t count) const {
  size_t total = 0;
  for (const auto& [length, rows] : rows_by_length_) {
    total += length * std::min(rows, count);
    count -= std::min(rows, count);
  }
  return total;
}

void ShardRows::take(size_t block, OwnedInput& rows) {
  const Input input = rows.window();
  columns_ = input.values.columns();
  is_sparse_ = input.values.is_sparse();
  has_gaps_ = has_gaps_ || input.gaps.is_sparse();
  for (size_t r = 0; r < input.values.rows(); ++r) ++rows_by_length_[input.values.values(r).size()];
  Block& target = blocks_[block];
  target.rows += input.values.rows();
  if (!is_on_disk()) {
    target.held = std::move(rows);
    return;
  }
  if (!target.values) target.values.emplace(file_, input.values);
  if (!target.gaps) target.gaps.emplace(file_, rows.gaps.window());
  target.values->append(input.values);
  target.gaps->append(rows.gaps.window());
  target.held.present.insert(target.held.present.end(), input.present.begin(), input.present.end());
  rows.clear();
}

void ShardRows::change(const std::function<void(size_t, OwnedInput&)>& change) {
  ShardRows changed(blocks(), is_on_disk());
  OwnedInput space;
  for (size_t block = 0; block < blocks(); ++block) {
    if (is_on_disk()) {
      read(block, space);
      space.present = std::move(blocks_[block].held.present);
    }
    OwnedInput& rows = is_on_disk() ? space : blocks_[block].held;
    change(block, rows);
    changed.take(block, rows);
  }
  *this = std::move(changed);
}

Input ShardRows::read(size_t block, OwnedInput& space) const {
  const Block& source = blocks_[block];
  if (!source.values || !source.gaps) return source.held.window();
  source.values->read(space.values);
  source.gaps->read(space.gaps);
  Input rows = space.window();
  rows.present = source.held.present;
  return rows;
}

OwnedInput ShardRows::pick(std::span<const std::uint32_t> places) const {
  OwnedInput picked{RowStore(columns_, is_sparse_), {}};
  picked.values.reserve(places.size(), 0);
  OwnedInput space;
  for (size_t block = 0, first = 0; !places.empty(); first += blocks_[block++].rows) {
    const size_t count = std::ranges::lower_bound(places, first + blocks_[block].rows) - places.begin();
    if (count == 0) continue;
    const Input rows = read(block, space);
    for (const std::uint32_t place : places.first(count)) picked.append(rows, place - first);
    places = places.subspan(count);
  }
  return picked;
}

size_t Scan::threads_for(const Rows& block) {
  // A thread must be worth its start, and its sums for all columns must be small beside its rows.
  const size_t least_values = 200'000 + 200 * block.columns();
  const SparseWindow sparse = block.sparse();
  const size_t values =
      block.is_sparse() ? sparse.starts[sparse.rows] - sparse.starts[0] : block.rows() * block.columns();
  return std::clamp<size_t>(values / least_values, 1, free_threads());
}

void Scan::for_each_block(const std::function<void(const Input&)>& visit) const {
  if (shard_ == nullptr) return visit(only_block_);
  OwnedInput space;
  for (size_t block = 0; block < shard_->blocks(); ++block) visit(shard_->read(block, space));
}

}  // namespace manywing
