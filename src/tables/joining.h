#pragma once

#include <map>

#include "tables/sources.h"
#include "tables/table_array.h"

namespace manywing {

/// The rows of one file, or those that a split has already.
struct RowList {
  std::string where;
  size_t rows = 0;
  Words ids;  ///< empty if it has none
  std::string heading;
  /// Whether the user has left its ids out. Then they join the files if they can, and are no fault if they cannot.
  bool is_aside = false;
};

/// The rows of a split, and where each of its files has them.
struct RowOrder {
  size_t rows = 0;
  Words ids;  ///< empty if the rows go by position
  /// By file: for each row of the split, the file's own row or kLackingRow. None where those are the same.
  std::map<std::string, std::vector<size_t>> places;

  size_t place(const std::string& where, size_t row) const {
    return places.contains(where) ? places.at(where)[row] : row;
  }
};

/// Joins the sources of one split by their ids, or else by position. A split that has `stored` rows gets no more.
RowOrder order_rows(const std::vector<Source>& sources, const std::optional<RowList>& stored,
                    const ReadOptions& options);

/// Files that are joined by id all give their ids, and in one form.
void add_ids(std::vector<Source>& sources, const RowOrder& order);

/// The parts of some sources, by the names of their arrays, in the order in which those first come.
std::vector<std::vector<PartOf>> parts_by_name(const std::vector<Source>& sources);

/// The split's rows of an array that each of these files has. Refuses files that differ where both have a value.
TableArray join_arrays(const std::string& name, const std::vector<const TableArray*>& twins, const RowOrder& order);

/// Refuses an array that is not the `stored` one again.
void require_same(const std::string& name, const Array& stored, const TableArray& again, const RowOrder& order);

}  // namespace manywing
