#pragma once

#include "data/schema/block_reader.h"

namespace manywing {

/// The way from a view's own columns to the inputs of its first layer. Its first level comes after all steps that keep
/// the columns apart, and each later one after one more step.
class ViewPath {
 public:
  /// The view must outlive it.
  explicit ViewPath(const Encoding& view);

  /// It reads the first level, and after it the marks of missing cells.
  const Encoding& first_steps() const { return first_steps_; }
  /// The user's columns, words or tags.
  const Words& columns() const { return columns_; }
  /// Whether the inputs of a column say that it is high or low, as those of a category do not.
  bool has_amounts() const { return has_amounts_; }

  /// Each level of some rows, dense, and then what the network gets. `correct` takes the batches' effects out.
  std::vector<Matrix> levels_of(const Input& first, const std::function<void(OwnedInput&)>& correct) const;

  /// Adds what each column gives to the output, and its difference from the reference, which is the last row of each
  /// level. `multipliers` are those of the last level.
  void attribute(std::span<const Matrix> levels, const Matrix& multipliers, Window attributions,
                 Window differences) const;

 private:
  std::span<const Transform> later_steps() const {
    return std::span(view_->transforms).subspan(first_steps_.transforms.size());
  }
  void name_columns();

  const Encoding* view_;
  Encoding first_steps_;
  Words columns_;
  std::vector<size_t> column_of_;  ///< each input of the first level
  bool has_amounts_ = true;
};

}  // namespace manywing
