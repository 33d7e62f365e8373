#pragma once

#include "data/schema/batch_corrector.h"
#include "data/schema/field_reader.h"

namespace manywing {

/// Reads some of a split's selected rows at a time, as one transformed field for each encoding. The split and the
/// encodings must outlive it.
class BlockReader {
 public:
  BlockReader(const Split& split, std::vector<const Encoding*> encodings);

  /// How many rows to read at a time.
  size_t block_rows() const { return block_rows_; }
  /// As `row_work`, for all arrays.
  size_t work_in_row() const { return work_in_row_; }
  /// `first` counts selected rows.
  std::vector<OwnedInput> read(size_t first, size_t count) const;

 private:
  OwnedInput read_selected(const FieldReader& reader, Range indices) const;
  OwnedInput read_one(size_t i, Range indices) const;

  const Split* split_;
  std::vector<const Encoding*> encodings_;
  std::vector<std::optional<FieldReader>> readers_;   ///< empty for a view that is withheld
  std::vector<std::optional<WildCells>> wild_cells_;  ///< empty for an array without ranges
  std::vector<Transformer> transformers_;
  std::map<size_t, BatchCorrector> correctors_;  ///< by the place of their encoding
  size_t work_in_row_ = 0;
  size_t block_rows_ = FieldReader::kMostBlockRows;
};

/// Calls `visit(first, fields)` on blocks of the split's selected rows, in order, with one transformed field for each
/// encoding. `first` counts selected rows.
void for_each_block(const Split& split, const std::vector<const Encoding*>& encodings,
                    const std::function<void(size_t, std::vector<OwnedInput>&)>& visit);

/// All selected rows, transformed.
OwnedInput read_field(const Split& split, const Encoding& encoding);
std::vector<OwnedInput> read_fields(const Split& split, const std::vector<Encoding>& encodings);

/// Rows that are all absent.
OwnedInput absent_field(size_t rows, size_t columns);

std::vector<const Encoding*> pointers_to(const std::vector<Encoding>& encodings);
std::vector<Input> inputs_of(std::span<const OwnedInput> fields);

}  // namespace manywing
