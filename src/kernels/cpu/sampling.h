#pragma once

#include "core/random.h"
#include "core/rows.h"

namespace manywing {

/// sample = 1 where Key::uniform is below `probability`, else 0. `sample` may be `probability`.
void sample_bernoulli(ConstWindow probability, Noise noise, Window sample);

/// Zeroes each value whose Key::uniform is below `rate`, and scales the others by 1 / (1 - rate).
void drop_out(Window x, float rate, Noise noise);
/// The same for sparse rows, which lose the same values as dense ones.
void drop_out_sparse(RowStore& x, float rate, Noise noise);

}  // namespace manywing
