#pragma once

#include <optional>
#include <set>
#include <string>

namespace manywing {

/// Follows the known values of one column of numbers.
class ColumnScan {
 public:
  explicit ColumnScan(const std::string& heading);

  /// A counter may start again in each split.
  void start_split();
  void add(double value);

  /// Why it must be no input, if so.
  std::optional<std::string> flaw() const;
  /// Whether it rises by one from row to row, or at all if it is named like `order_number`.
  bool counts_rows() const;
  /// Whether further values could change neither answer.
  bool is_settled() const { return !is_whole_ || (!counts_rows_ && !(is_named_id_ && never_repeats_)); }

 private:
  bool is_named_id_;
  bool is_named_number_;
  double count_ = 0;
  bool is_whole_ = true;
  std::optional<double> last_;
  bool counts_rows_ = true;
  bool never_repeats_ = true;
  std::set<double> seen_;  ///< in this split, only if it is named like an id
};

}  // namespace manywing
