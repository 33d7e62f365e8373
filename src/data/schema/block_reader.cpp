#include "data/schema/block_reader.h"

#include "data/schema/gaps.h"

namespace manywing {

BlockReader::BlockReader(const Split& split, std::vector<const Encoding*> encodings)
    : split_(&split), encodings_(std::move(encodings)) {
  for (const Encoding* encoding : encodings_) {
    std::optional<FieldReader>& reader = readers_.emplace_back();
    wild_cells_.push_back(encoding->ranges.is_known() ? std::optional(WildCells(*encoding)) : std::nullopt);
    transformers_.emplace_back(encoding->transforms);
    if (encoding->is_withheld) continue;
    block_rows_ = std::min(block_rows_, reader.emplace(split, *encoding, FieldReader::Use::kApplying).block_rows());
    work_in_row_ += reader->work_in_row();
    if (!encoding->batches.array.empty()) correctors_.try_emplace(readers_.size() - 1, split, *encoding);
  }
}

OwnedInput BlockReader::read_selected(const FieldReader& reader, Range indices) const {
  OwnedInput field = reader.empty_field();
  for (const auto& [own, rows] : stretches_of(*split_, indices, block_rows_)) {
    OwnedInput block = reader.read(rows.first, rows.count());
    if (own == indices && rows.count() == own.count()) return block;
    field.values.reserve(indices.count(), 0);
    for (size_t index = own.first; index < own.end; ++index)
      field.append(block.window(), split_->file_row(index) - rows.first);
  }
  return field;
}

OwnedInput BlockReader::read_one(size_t i, Range indices) const {
  const std::optional<FieldReader>& reader = readers_[i];
  if (!reader) return absent_field(indices.count(), encodings_[i]->width());
  OwnedInput field = read_selected(*reader, indices);
  if (const std::optional<WildCells>& wild = wild_cells_[i]) wild->replace(field);
  const RowStore marks = encodings_[i]->allows_gaps() ? separate_gaps(field, encodings_[i]->marked) : RowStore();
  transformers_[i].apply(field);
  if (correctors_.contains(i))
    correctors_.at(i).apply(field, [&](size_t r) { return split_->file_row(indices.first + r); });
  append_marks(field, marks.window());
  return field;
}

std::vector<OwnedInput> BlockReader::read(size_t first, size_t count) const {
  const size_t file_rows = count == 0 ? 0 : split_->file_row(first + count - 1) + 1 - split_->file_row(first);
  std::vector<OwnedInput> fields(readers_.size());
  in_parallel(fields.size(), std::min(reading_threads(), 1 + file_rows * work_in_row_ / kCellsForThread),
              [&](size_t /*worker*/, size_t i) {
                fields[i] = read_one(i, {first, first + count});
              });
  return fields;
}

void for_each_block(const Split& split, const std::vector<const Encoding*>& encodings,
                    const std::function<void(size_t, std::vector<OwnedInput>&)>& visit) {
  const BlockReader reader(split, encodings);
  const size_t block = reader.block_rows();
  const size_t spread = split.file_rows() / std::max<size_t>(1, split.rows());
  ReadAhead<std::vector<OwnedInput>> ahead(
      divided_up(split.rows(), block), block * spread * reader.work_in_row(),
      [&](size_t index) { return reader.read(index * block, std::min(block, split.rows() - index * block)); });
  for (size_t first = 0; first < split.rows(); first += block) {
    std::vector<OwnedInput> fields = ahead.next();
    visit(first, fields);
  }
}

static std::vector<OwnedInput> read_whole(const Split& split, const std::vector<const Encoding*>& encodings) {
  std::vector<OwnedInput> all;
  for (const Encoding* encoding : encodings) {
    const bool is_sparse = encoding->is_withheld || (FieldReader(split, *encoding).empty_field().values.is_sparse() &&
                                                     !encoding->is_projected());
    all.push_back({RowStore(encoding->width(), is_sparse), {}});
    all.back().values.reserve(split.rows(), 0);
  }
  for_each_block(split, encodings, [&](size_t /*first*/, std::vector<OwnedInput>& block) {
    for (size_t i = 0; i < all.size(); ++i) all[i].append(block[i].window());
  });
  return all;
}

OwnedInput read_field(const Split& split, const Encoding& encoding) {
  return std::move(read_whole(split, {&encoding}).front());
}

std::vector<OwnedInput> read_fields(const Split& split, const std::vector<Encoding>& encodings) {
  return read_whole(split, pointers_to(encodings));
}

OwnedInput absent_field(size_t rows, size_t columns) {
  OwnedInput absent{RowStore(columns, true), std::vector<float>(rows)};
  for (size_t r = 0; r < rows; ++r) absent.values.append_entries({}, {});
  return absent;
}

std::vector<const Encoding*> pointers_to(const std::vector<Encoding>& encodings) {
  std::vector<const Encoding*> pointers;
  for (const Encoding& encoding : encodings) pointers.push_back(&encoding);
  return pointers;
}

std::vector<Input> inputs_of(std::span<const OwnedInput> fields) {
  std::vector<Input> inputs;
  for (const OwnedInput& field : fields) inputs.push_back(field.window());
  return inputs;
}

}  // namespace manywing
