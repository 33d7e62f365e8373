#include "similarity/unit_vectors.h"

#include <array>
#include <cmath>

#include "kernels/cpu/vectors.h"
#include "parallel/row_exchange.h"

namespace manywing {

void Vectors::add_part(const Rows& like, size_t expected_rows) {
  parts_.emplace_back(like.columns(), like.is_sparse()).reserve(most_bytes_ == 0 ? expected_rows : 0, 0);
}

void Vectors::append(std::span<const Input> parts, size_t expected_rows) {
  for (size_t p = parts_.size(); p < parts.size(); ++p) add_part(parts[p].values, expected_rows);
  for (size_t r = 0; r < parts[0].values.rows(); ++r) {
    const size_t row = held_rows();
    float filled = 0;
    for (size_t p = 0; p < parts.size(); ++p) {
      parts_[p].append(parts[p].values, r);
      normalize(parts_[p].values(row));
      filled += all_within(parts_[p].values(row), 0) ? 0 : 1;
    }
    if (filled <= 1) continue;
    for (RowStore& part : parts_) scale(part.values(row), 1 / std::sqrt(filled));
  }
  spill_if_due();
}

void Vectors::append(ConstWindow embedding, size_t expected_rows) {
  append(std::array{Input{embedding, {}}}, expected_rows);
}

void Vectors::append_packed(Unpacker& unpacker, size_t expected_rows) {
  for (size_t p = 0, count = unpacker.take<size_t>(); p < count; ++p) {
    const RowStore rows = take_rows(unpacker);
    if (p == parts_.size()) add_part(rows.window(), expected_rows);
    parts_[p].append(rows.window());
  }
  spill_if_due();
}

void Vectors::pack(Bytes& bytes) const {
  manywing::pack(bytes, parts_.size());
  for (const RowStore& part : parts_) pack_rows(bytes, part.window());
}

void Vectors::spill_if_due() {
  // A tile stays in the cache between its reading and its use.
  constexpr size_t kTileBytes = size_t{2} << 20;
  size_t bytes = 0;
  size_t tile_bytes = std::min(kTileBytes, most_bytes_);
  for (const RowStore& part : parts_) {
    bytes += part.bytes();
    // Transposed, even an empty tile takes that much.
    if (part.is_sparse()) tile_bytes += sizeof(size_t) * part.columns();
  }
  if (most_bytes_ == 0 || bytes < (tiles_.empty() ? std::max(most_bytes_, tile_bytes) : tile_bytes)) return;

  if (!file_) file_ = std::make_shared<ScratchFile>();
  const size_t count = std::min(bytes / tile_bytes, held_rows());
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * held_rows() / count;
    Tile tile{spilled_rows_ + first, (i + 1) * held_rows() / count - first};
    for (const RowStore& part : parts_) {
      const Rows rows = part.window().slice(first, tile.rows);
      tile.by_row.emplace_back(file_, rows).append(rows);
      tile.for_search.push_back(tile.by_row.back());
      if (!rows.is_sparse()) continue;
      const RowStore by_column = transposed_sparse(rows);
      tile.for_search.back() = SpilledRows(file_, by_column.window());
      tile.for_search.back().append(by_column.window());
    }
    tiles_.push_back(std::move(tile));
  }
  spilled_rows_ += held_rows();
  for (RowStore& part : parts_) part = RowStore(part.columns(), part.is_sparse());
}

std::vector<RowStore> Vectors::select(std::span<const std::uint32_t> which, const Vectors& like) const {
  std::vector<RowStore> selected;
  for (size_t p = 0; p < like.parts_.size(); ++p) {
    RowStore& rows = selected.emplace_back(like.parts_[p].columns(), like.parts_[p].is_sparse());
    rows.reserve(which.size(), 0);
    for (const size_t row : which) {
      if (row >= spilled_rows_) {
        rows.append(parts_[p].window(), row - spilled_rows_);
        continue;
      }
      const Tile& tile = *std::prev(std::ranges::upper_bound(tiles_, row, {}, &Tile::first));
      tile.by_row[p].fetch(row - tile.first, rows);
    }
  }
  return selected;
}

}  // namespace manywing
