#pragma once

#include "core/exact_sum.h"
#include "core/random.h"
#include "core/rows.h"

// A rule says what happens to one row of a batch, once for the processor and the GPU. It is a plain struct with:
//
//   void list(auto& uses)                 names each window that it holds, and how it uses that (see `Uses`)
//   void operator()(auto ops, size_t r)   the work, by the functions of `CpuOps` or `BlockOps`
//
// On a GPU, all threads of a block go through the work together, and all rows at the same time. So a rule writes only
// through `ops`, and what one row writes no other row may use. There its `Rows` are always dense.
namespace manywing {

template <class T>
using ConstList = BasicWindow<const T>;

/// The marks of an Input.
struct Presence {
  explicit Presence(const Input& input) : marks(as_column(input.present)) {}

  constexpr float weight(size_t r) const { return marks.rows == 0 ? 1 : marks(r, 0); }
  constexpr bool has(size_t r) const { return weight(r) != 0; }

  ConstWindow marks;
};

/// The same as Noise.
struct RowNoise {
  RowNoise(Noise noise) : key(noise.key), numbers(as_column(noise.rows)) {}

  MANYWING_ANYWHERE float uniform(size_t r, size_t unit) const { return key.uniform(numbers(r, 0), unit); }

  Key key;
  ConstList<std::uint32_t> numbers;
};

/// Working memory for one row at a time. A GPU gives each row its own.
template <class T>
BasicWindow<T> as_scratch(std::vector<T>& values) {
  return {values.data(), 1, values.size(), 0};
}

}  // namespace manywing
