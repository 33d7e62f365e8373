#pragma once

#include "core/rows.h"

namespace manywing {

/// Whether a product replaces what its result held, or is added to it.
enum class Write { kReplace, kAdd };

/// Matrix products of dense or sparse rows. Any dimension may be zero.
class Multiplier {
 public:
  /// What multiplies dense rows: OpenBLAS's sgemm, the kernels of ordered_products.h, or the faster of the two.
  enum class Engine { kBlas, kOrdered, kFaster };

  Multiplier() = default;
  explicit Multiplier(Engine engine) : engine_(engine) {}

  /// c [m x n] = a [m x k] b [k x n]
  void multiply(const Rows& a, ConstWindow b, Window c, Write write = Write::kReplace) const;
  /// c [m x n] = a [m x k] b^T, with b [n x k]
  void multiply_transposed(ConstWindow a, ConstWindow b, Window c, Write write = Write::kReplace) const;
  /// c [m x n] = left^T right, with left [k x m] and right [k x n]: the sum of the k rows' outer products.
  void sum_outer_products(const Rows& left, ConstWindow right, Window c, Write write = Write::kReplace) const;

 private:
  Engine engine_ = Engine::kFaster;
};

}  // namespace manywing
