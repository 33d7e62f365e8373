#pragma once

#include "data/schema/schema.h"
#include "similarity/harmony.h"

namespace manywing {

/// The effect of a smaller batch cannot be told from its rows' own differences, so it stays.
inline constexpr size_t kFewestBatchRows = 20;

/// The batch of every row in a split's file. Rows that lack one form a batch together, whose name is empty.
struct RowBatches {
  RowBatches(const Split& split, const std::string& array);

  /// For each batch, up to so many of the rising `rows` at random, in their order.
  std::vector<Groups> draw(std::span<const std::uint32_t> rows, size_t most) const;

  Words names;  ///< sorted
  Groups of_row;
};

/// Takes the batches' effects out of one view's transformed rows. That of a batch which training has not seen is
/// estimated from its rows in the split's file, whichever of them are selected.
class BatchCorrector {
 public:
  BatchCorrector(const Split& split, const Encoding& view);

  /// `file_row` gives the number of each of the `rows`.
  void apply(OwnedInput& rows, const std::function<size_t(size_t)>& file_row) const;

 private:
  void fit_new_batches(const Split& split, const Encoding& view);

  RowBatches batches_;
  std::vector<std::optional<BatchEffect>> effects_;
};

/// Of the selected rows that keep their batch's effect, if there are any.
std::optional<std::string> small_batch_warning(const Split& split, const Schema& schema);

}  // namespace manywing
