#include "kernels/products.h"

#include "kernels/cpu/dense_products.h"
#include "kernels/cpu/sparse_products.h"
#include "kernels/cpu/vectors.h"
#include "kernels/cuda/tape.h"

namespace manywing {
namespace {

void multiply_anywhere(Engine engine, Factor a, Factor b, Window c, Write write) {
  Tape* const tape = Tape::current();
  tape != nullptr ? tape->multiply(a, b, c, write) : multiply_dense(engine, a, b, c, write);
}

}  // namespace

void Multiplier::multiply(const Rows& a, ConstWindow b, Window c, Write write) const {
  if (a.is_sparse()) return multiply_sparse(a.sparse(), b, c, write);
  if (engine_ == Engine::kTiles && c.rows == 1 && Tape::current() == nullptr)
    return multiply_row(a.values(0), b, c.row(0), write);
  multiply_anywhere(engine_, {a.dense()}, {b}, c, write);
}

void Multiplier::multiply_transposed(ConstWindow a, ConstWindow b, Window c, Write write) const {
  multiply_anywhere(engine_, {a}, {b, true}, c, write);
}

void Multiplier::multiply_sample_transposed(ConstWindow a, ConstWindow b, Window c) const {
  // Only matrix units multiply faster than the zeros can be skipped.
  engine_ == Engine::kAmxBfloat16 || Tape::current() != nullptr ? multiply_transposed(a, b, c)
                                                                : sum_chosen_columns(a, b, c);
}

void Multiplier::sum_outer_products(const Rows& left, ConstWindow right, Window c, Write write) const {
  if (!left.is_sparse()) return multiply_anywhere(engine_, {left.dense(), true}, {right}, c, write);
  if (write == Write::kReplace) fill(c, 0);
  for (size_t r = 0; r < left.rows(); ++r) {
    left.for_each_nonzero(r, [&](size_t column, float value) { add_scaled(right.row(r), value, c.row(column)); });
  }
}

}  // namespace manywing
