#pragma once

#include <limits>

#include "storage/node.h"

namespace manywing {

/// What the stored numbers of a data set stand for, by the attributes of netCDF's conventions.
struct Packing {
  /// From _FillValue or netCDF's default for it, missing_value, valid_range, valid_min, valid_max, _Unsigned,
  /// scale_factor and add_offset.
  static Packing of(const Node& data);
  /// From _FillValue and a single missing_value, which are all that models before format version 5 knew.
  static Packing of_fill_values(const Node& data);

  /// A missing cell becomes NaN.
  void unpack(std::span<double> values) const;
  bool operator==(const Packing&) const = default;

  std::vector<double> fill_values;
  double unsigned_shift = 0;  ///< added to negative numbers, where unsigned ones are kept in a signed type
  // These bound the stored numbers, before they are scaled.
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  double scale = 1;
  double offset = 0;
};

/// Whether netCDF has written this member of a group only to give a dimension its length.
bool is_bare_dimension(const Node& group, const std::string& name);

}  // namespace manywing
