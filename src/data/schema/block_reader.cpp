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
    if (!encoding->batches.array.empty()) correctors_.try_emplace(readers_.size() - 1, split, *encoding);
  }
}

OwnedInput BlockReader::read_selected(const FieldReader& reader, size_t first, size_t end) const {
  OwnedInput field = reader.empty_field();
  for (size_t index = first; index < end;) {
    const size_t start = split_->file_row(index);
    size_t stop = index;
    while (stop < end && split_->file_row(stop) < start + block_rows_) ++stop;
    OwnedInput block = reader.read(start, split_->file_row(stop - 1) + 1 - start);
    if (stop - index == end - first && block.values.rows() == end - first) return block;
    for (; index < stop; ++index) field.append(block.window(), split_->file_row(index) - start);
  }
  return field;
}

std::vector<OwnedInput> BlockReader::read(size_t first, size_t count) {
  std::vector<OwnedInput> fields;
  for (size_t i = 0; i < readers_.size(); ++i) {
    if (!readers_[i]) {
      fields.push_back(absent_field(count, encodings_[i]->width()));
      continue;
    }
    OwnedInput& field = fields.emplace_back(read_selected(*readers_[i], first, first + count));
    if (wild_cells_[i]) wild_cells_[i]->replace(field);
    const RowStore marks = encodings_[i]->allows_gaps() ? separate_gaps(field, encodings_[i]->marked) : RowStore();
    transformers_[i].apply(field);
    if (correctors_.contains(i)) correctors_.at(i).apply(field, [&](size_t r) { return split_->file_row(first + r); });
    append_marks(field, marks.window());
  }
  return fields;
}

void for_each_block(const Split& split, const std::vector<const Encoding*>& encodings,
                    const std::function<void(size_t, std::vector<OwnedInput>&)>& visit) {
  BlockReader reader(split, encodings);
  for (size_t first = 0; first < split.rows(); first += reader.block_rows()) {
    std::vector<OwnedInput> fields = reader.read(first, std::min(reader.block_rows(), split.rows() - first));
    visit(first, fields);
  }
}

OwnedInput read_field(const Split& split, const Encoding& encoding) {
  const bool is_sparse = encoding.is_withheld ||
                         (FieldReader(split, encoding).empty_field().values.is_sparse() && !encoding.is_projected());
  OwnedInput all{RowStore(encoding.width(), is_sparse), {}};
  for_each_block(split, {&encoding},
                 [&](size_t /*first*/, std::vector<OwnedInput>& block) { all.append(block[0].window()); });
  return all;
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
