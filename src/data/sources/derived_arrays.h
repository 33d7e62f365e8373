#pragma once

#include <memory>

#include "config/choices.h"
#include "core/array.h"

namespace manywing {

// Arrays that show another array in a different shape. They read it as they are read.

using SharedArray = std::shared_ptr<const Array>;

/// Stands for a row or a column that the other array has not.
inline constexpr size_t kNowhere = -1;

enum class Lacking { kZero, kMissing };
/// The columns at `places`, in that order. `lacking` says what the cells are of one that is nowhere.
SharedArray pick_columns(SharedArray array, std::vector<size_t> places, Lacking lacking = Lacking::kZero);

/// The same values. Refuses headings, and any synonyms, that are not one for each column.
SharedArray with_headings(SharedArray array, Words headings, Words synonyms = {});

/// One column that is 0 where a row has a missing cell, and otherwise 1.
SharedArray mask_of_complete_rows(SharedArray array);

/// A modality's rows at `places`, for each cell. One that is nowhere is blank. It holds the other array in memory.
SharedArray pick_rows(SharedArray array, std::vector<size_t> places);

/// An array that has the size and the name of another, unless it says otherwise.
class DerivedArray : public Array {
 public:
  explicit DerivedArray(SharedArray base) : base_(std::move(base)) {}

  std::string where() const override { return base_->where(); }
  size_t rows() const override { return base_->rows(); }
  size_t columns() const override { return base_->columns(); }
  bool is_sparse() const override { return base_->is_sparse(); }
  bool holds_text() const override { return base_->holds_text(); }
  bool holds_doubles() const override { return base_->holds_doubles(); }
  double bytes_to_load() const override { return base_->bytes_to_load(); }

 protected:
  const Array& base() const { return *base_; }

 private:
  SharedArray base_;
};

}  // namespace manywing
