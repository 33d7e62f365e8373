#pragma once

#include "models/tasks/task.h"

namespace manywing {

/// Targets at unit length, in rows of a fixed width that the ranks can share. Such a row is the whole target, or for a
/// wide and sparse one: the number of its entries, their columns, and their values.
class UnitTargets {
 public:
  UnitTargets(size_t columns, std::optional<size_t> longest);
  static size_t width_for(size_t columns, std::optional<size_t> longest);

  size_t width() const { return width_; }
  /// Of the rows whose weight is not 0. `units` start as zeros.
  void write(const Rows& targets, ConstWindow row_weights, Window units) const;
  void find_cosines(ConstWindow some, ConstWindow all, Multiplier multiplier, Window cosines);

 private:
  bool keeps_entries() const { return !spread_.empty(); }
  void write_entries(const Rows& targets, size_t r, std::span<float> row) const;
  template <class Visit>
  void for_each_entry(std::span<const float> row, const Visit& visit) const;

  size_t width_;
  std::vector<float> spread_;  ///< zeros, but for the entries of one row at a time
};

}  // namespace manywing
