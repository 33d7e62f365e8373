#pragma once

#include "data/schema/schema.h"

namespace manywing {

/// Some rows of an array as a file would hold them. They are row-major, and either numbers or texts.
struct Cells {
  size_t columns = 0;
  std::vector<double> numbers{};
  Words texts{};
  /// Whether the numbers need all digits of float64, even one that float32 happens to hold.
  bool are_doubles = false;

  size_t rows() const { return (numbers.size() + texts.size()) / columns; }
};

/// The way back from the rows that a model sees to the values of a file. The encoding must outlive it.
class Decoder {
 public:
  explicit Decoder(const Encoding& encoding);

  /// The transform that cannot be undone, if there is one. The values then stay as it gives them.
  const Transform* obstacle() const { return kept_steps_ == 0 ? nullptr : &encoding_->transforms[kept_steps_ - 1]; }
  size_t columns() const;
  /// Of the columns. Empty if they have none, and are all of the file's.
  Words headings() const;
  /// Whether its numbers need float64.
  bool gives_doubles() const { return kept_steps_ == 0 && !encoding_->offsets.empty(); }
  bool gives_texts() const { return !encoding_->class_texts.empty() || writes_text_back(); }
  bool gives_classes() const { return !encoding_->classes.empty(); }

  /// Each column of categories gets the one with the highest value; that of the missing cells is NaN or an empty text.
  /// Counts become whole numbers, unless the rows `are_means`. Marks are dropped.
  Cells decode(ConstWindow rows, bool are_means) const;

 private:
  bool writes_text_back() const { return encoding_->text.has_way_back() && kept_steps_ == 0; }
  /// After so many of the transforms.
  size_t width_after(size_t steps) const;
  Matrix undo_transforms(ConstWindow rows) const;
  Cells choose_categories(ConstWindow rows) const;

  const Encoding* encoding_;
  size_t kept_steps_;
  std::vector<Projector> projectors_;  ///< for each step that is a projection to undo
};

}  // namespace manywing
