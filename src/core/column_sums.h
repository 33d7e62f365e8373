#pragma once

#include <limits>
#include <vector>

#include "core/rows.h"

namespace manywing {

/// Of the values that one row stores.
struct CellCounts {
  explicit CellCounts(std::span<const float> values);

  size_t missing;
  size_t nonzeros;  ///< among the known
  bool has_fractions;
};

/// Of the known values of one column.
class ColumnSums {
 public:
  void add(float value, double times = 1);
  /// As `add` for each of them, in far less time. None is NaN.
  void add_all(std::span<const float> values);

  double count() const { return count_; }
  double nonzeros() const { return nonzeros_; }
  float lowest() const { return lowest_; }
  float highest() const { return highest_; }
  bool is_whole() const { return is_whole_; }
  bool is_flag() const { return is_whole_ && lowest_ >= 0 && highest_ <= 1; }
  double mean() const { return first_ + sum_ / count_; }
  double deviation() const;
  /// 0 if it never varies.
  double skewness() const;

 private:
  double count_ = 0;
  double nonzeros_ = 0;
  /// The sums are of the distances from the first value, which keeps them exact far from 0.
  double first_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double cubes_ = 0;
  float lowest_ = std::numeric_limits<float>::max();
  float highest_ = std::numeric_limits<float>::lowest();
  bool is_whole_ = true;
};

/// Follows each column of an array. Of a very wide array it follows none.
class ArraySums {
 public:
  explicit ArraySums(size_t columns = 0);

  void add(const Rows& rows, std::span<const std::uint32_t> which);
  /// Of the rows so far.
  std::vector<ColumnSums> columns() const;

 private:
  std::vector<ColumnSums> stored_;  ///< without the zeros that sparse rows leave out
  std::vector<size_t> gaps_;
  size_t rows_ = 0;
};

/// Whether columns without negative values could all count one kind of thing, as those of words or genes do. If not,
/// they are a table, of which each column needs a scale of its own.
bool are_alike(std::span<const ColumnSums> columns);

}  // namespace manywing
