#pragma once

#include "core/rows.h"
#include "kernels/engine.h"

namespace manywing {

/// Matrix products of dense or sparse rows. Any dimension may be zero. While a Tape is being written, they go there.
class Multiplier {
 public:
  Multiplier() = default;
  explicit Multiplier(Engine engine) : engine_(engine) {}

  Engine engine() const { return engine_; }

  /// c [m x n] = a [m x k] b [k x n]
  void multiply(const Rows& a, ConstWindow b, Window c, Write write = Write::kReplace) const;
  /// c [m x n] = a [m x k] b^T, with b [n x k]
  void multiply_transposed(ConstWindow a, ConstWindow b, Window c, Write write = Write::kReplace) const;
  /// The same for an `a` that holds only 0s and 1s.
  void multiply_sample_transposed(ConstWindow a, ConstWindow b, Window c) const;
  /// c [m x n] = left^T right, with left [k x m] and right [k x n]: the sum of the k rows' outer products.
  void sum_outer_products(const Rows& left, ConstWindow right, Window c, Write write = Write::kReplace) const;

 private:
  Engine engine_ = Engine::kBlas;
};

}  // namespace manywing
