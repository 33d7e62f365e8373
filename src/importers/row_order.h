#pragma once

#include "importers/pieces.h"

namespace manywing {

/// The rows of a split whose tables list their ids in different orders.
struct RowOrder {
  static constexpr size_t kLacking = -1;

  Words ids;
  /// By table: for each row of the split, the table's own row or kLacking.
  std::map<std::string, std::vector<size_t>> places;
  /// Whether the split has these ids as a column of one of its earlier arrays.
  bool is_stored_column = false;
};

/// Nothing if the rows go by their positions: because the ids agree, or too few tables have any. The arrays that the
/// split had before come first among the `pieces`, and get no more rows.
std::optional<RowOrder> order_by_ids(const std::vector<Piece>& pieces, const Node& root, const Warn& note);

}  // namespace manywing
