#pragma once

#include "data/schema/schema.h"

#include "data/sources/read_ahead.h"

namespace manywing {

/// Reads an array as its encoding says, and refuses the first value that does not belong.
/// `first` and `count` are rows of the file, whatever the split selects. The encoding must outlive the reader.
class FieldReader {
 public:
  /// A trained model can do without a view, even if all training rows had it. For such a use, a blank row is absent.
  enum class Use { kTraining, kApplying };
  static constexpr size_t kMostBlockRows = 1024;
  FieldReader(const Split& split, const Encoding& encoding, Use use = Use::kTraining);

  std::string where() const { return array_->where(); }
  const Encoding& encoding() const { return *encoding_; }
  /// How many rows to read at a time.
  size_t block_rows() const;
  /// An estimate of what a row takes in memory.
  double bytes_per_row() const;
  /// No rows, stored as `read` stores them: sparse if the array is mostly zeros that stay zeros.
  OwnedInput empty_field() const { return {RowStore(encoding_->read_width(), sparse_), {}}; }

  /// Checked, one-hot and less its offsets, but not transformed. Absent rows are zeros, and so is a class that training
  /// never saw. A missing cell is NaN.
  OwnedInput read(size_t first, size_t count) const;
  /// Calls `use(stretch, rows)` with what `read` gives for the selected rows of a split, and for those between them.
  void read_all(const Split& split, const std::function<void(const Stretch&, const Input&)>& use) const;
  /// As `row_work`.
  size_t work_in_row() const { return row_work(*array_); }
  /// Empty if no row can be absent.
  std::vector<float> read_mask(size_t first, size_t count) const;
  /// Row-major; 0 in absent rows, and kMissingClass for a missing cell.
  std::vector<std::int64_t> read_class_numbers(size_t first, size_t count, std::span<const float> present) const;

 private:
  /// The mean number of values that are not zero: in the first rows, or in some rows from all over the array.
  double values_in_first_rows() const;
  double values_all_over() const;
  size_t count_values(size_t first, size_t count) const;
  /// Whether a row's missing cells leave nothing of it to use.
  bool is_lost(std::span<const float> stored) const;
  bool is_lost(std::span<const std::int64_t> numbers) const;
  std::string rule_for_not_finite(double value) const;
  void check_row(const Input& block, size_t r, size_t file_row) const;
  void check_bounds(const Rows& rows, size_t r, size_t file_row) const;
  void append_one_hot(std::span<const std::int64_t> numbers, RowStore& rows) const;
  [[noreturn]] void reject(size_t row, size_t column, double value, const std::string& rule) const;

  const Encoding* encoding_;
  std::shared_ptr<const Array> array_;
  std::shared_ptr<const Array> mask_;  ///< null if the split has none
  Use use_;
  bool sparse_ = false;
  double values_per_row_ = 0;  ///< as far as the sample tells, if it is sparse
};

}  // namespace manywing
