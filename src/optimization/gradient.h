#pragma once

#include "kernels/products.h"
#include "optimization/layout.h"

namespace manywing {

/// Holds the gradient of a stage's arrays while it is summed, and afterwards.
class Gradient {
 public:
  explicit Gradient(const Layout& layout)
      : layout_(&layout), values_(layout.size()), claimed_(layout.arrays().size()) {}

  const Layout& layout() const { return *layout_; }
  std::span<float> flat() { return values_; }
  Window of(size_t array) { return layout_->window(values_, array); }
  Window of(const Parameter& parameter) { return of(layout_->index_of(parameter)); }

  /// kReplace on the first call for an array in each sum, which saves a pass that zeroes it.
  Write claim(size_t array) {
    const Write write = claimed_[array] ? Write::kAdd : Write::kReplace;
    claimed_[array] = true;
    return write;
  }

  /// Zeroes the arrays that nothing was added to. The next claim starts a new sum.
  void close_sum() {
    for (size_t array = 0; array < claimed_.size(); ++array) {
      if (!claimed_[array]) fill(of(array), 0);
      claimed_[array] = false;
    }
  }

 private:
  const Layout* layout_;
  Floats values_;
  std::vector<bool> claimed_;
};

}  // namespace manywing
