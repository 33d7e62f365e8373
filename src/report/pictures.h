#pragma once

#include "data/dataset.h"
#include "report/html.h"

namespace manywing {

/// The array `thumbnails` of a split: rows x height x width, with a last axis of 1, 3 or 4 colours or without.
class Pictures {
 public:
  explicit Pictures(const Split& split);

  /// An image that holds its own data, or nothing if the split has no pictures.
  Html of(size_t file_row) const;

 private:
  std::shared_ptr<const Array> array_;
};

}  // namespace manywing
