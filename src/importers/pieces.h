#pragma once

#include <map>

#include "core/names.h"
#include "importers/sources.h"

namespace manywing {

/// One array as one source gives it, written to the data file in that source's order of rows.
struct Piece {
  std::string split;
  std::string name;
  std::string path;     ///< where it is now, which is elsewhere if its own place was taken
  std::string table;    ///< what it came from; pieces of one table have the same rows
  std::string origin;   ///< for the summary, such as "from a.csv, columns 1-9"; empty if the file had it before
  std::string heading;  ///< of a single column
  std::vector<std::uint8_t> complete;  ///< 0 for each row that has a missing value
  /// Ids that were not asked for, and only serve to join.
  bool is_aside = false;
};

inline std::string path_of(const std::string& split, const std::string& name) {
  return split.empty() ? name : split + "/" + name;
}

/// Where pieces wait whose own place is taken. It is gone when the import ends.
inline constexpr const char* kWaitingGroup = "#waiting";

/// Reads each source once, or twice if it has an empty column, and writes its arrays and their names.
std::vector<Piece> write_pieces(const std::vector<Source>& sources, const Node& root, const ReadOptions& options);

/// Brings the pieces of one split, and the arrays that it had before, into one order of rows by their ids. Returns one
/// piece for each array that is new, in its own place.
std::vector<Piece> join_pieces(std::vector<Piece> pieces, const Node& root, const Warn& note);

}  // namespace manywing
