#pragma once

#include "data/schema/schema.h"

namespace manywing {

/// What the rows of an array take in memory.
struct RowSize {
  /// Without a look at the values: sparse rows are taken to be empty.
  static RowSize least(const Split& split, const Encoding& encoding);
  /// Or else to be full.
  static RowSize most(const Split& split, const Encoding& encoding);
  /// From the values and missing cells of all rows, where those matter. The ranks share the counting.
  static RowSize counted(const Split& split, const Encoding& encoding, Collective& collective);

  /// The bytes of an average row, as it is read and as the model gets it.
  double read_bytes() const {
    return beside_values() + (is_read_sparse ? sparse_bytes(values) : sizeof(float) * read_width);
  }
  double bytes() const { return beside_values() + (is_sparse ? sparse_bytes(values) : sizeof(float) * width); }
  /// No fewer than the values of so many sparse rows.
  double most_values(double count) const { return std::min(count * longest, values * rows); }
  /// Nearly always enough for the values of so many sparse rows that are drawn at random.
  double room_for(double count) const { return std::min(1.05 * count * values + 4 * longest, most_values(count)); }

  double rows = 0;
  double read_width = 0;
  double width = 0;
  bool is_read_sparse = false;
  bool is_sparse = false;
  bool has_mask = false;
  double values = 0;  ///< other than 0, in an average row
  double longest = 0;
  std::optional<double> gaps{};  ///< in an average row

 private:
  static double sparse_bytes(double entries) {
    return sizeof(size_t) + (sizeof(float) + sizeof(std::uint32_t)) * entries;
  }
  double beside_values() const { return (gaps ? sparse_bytes(*gaps) : 0) + (has_mask ? sizeof(float) : 0); }
};

/// By the key of the encoding.
using RowSizes = std::map<std::string, RowSize>;

}  // namespace manywing
