#pragma once

#include "data/schema/decoder.h"
#include "parallel/shared_work.h"

namespace manywing {

/// Some rows of some views, as a data file would hold them. They are made a block at a time.
class ViewRows {
 public:
  struct Output {
    size_t view;
    std::string name;
    Decoder decoder;
  };
  /// Gets the number of a block's first row, and its cells for each output.
  using Visit = std::function<void(size_t, const std::vector<Cells>&)>;

  virtual ~ViewRows() = default;

  virtual size_t rows() const = 0;
  /// The rows of a data set that they go with, if any.
  virtual const std::optional<Split>& given() const = 0;
  virtual const std::vector<Output>& outputs() const = 0;
  /// On the root, `visit` gets the blocks in order.
  virtual void run(const SharedWork& work, const Visit& visit) const = 0;
};

}  // namespace manywing
