#include "kernels/cpu/sort.h"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>

namespace manywing {
namespace {

/// Zen 4 is slow at the instruction with which Highway sorts 32 bits on AVX-512, until its versions that know Zen 4.
bool sorts_long_keys_faster() {
#if HWY_ARCH_X86 && !defined(HWY_AVX3_ZEN4)
  return __builtin_cpu_is("amdfam19h") && __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

/// Turns the bits of a float into an integer of the same order, and back.
std::int32_t flip_negative(std::int32_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<std::int32_t>::max() : bits;
}

/// Highway 1.0.3 can misplace floats that lie within an epsilon of a frequent one. It sorts integers exactly.
template <class Whole>
void sort_as_wholes(const hwy::Sorter& sort, std::span<float> keys, std::vector<Whole>& wholes) {
  wholes.resize(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) wholes[i] = flip_negative(std::bit_cast<std::int32_t>(keys[i]));
  sort(wholes.data(), wholes.size(), hwy::SortDescending());
  for (size_t i = 0; i < keys.size(); ++i)
    keys[i] = std::bit_cast<float>(flip_negative(static_cast<std::int32_t>(wholes[i])));
}

}  // namespace

struct Sorter::Engine {
  hwy::Sorter sort;
  std::vector<std::int32_t> short_keys;
  std::vector<std::int64_t> long_keys;
};

Sorter::Sorter() : engine_(std::make_unique<Engine>()) {}
Sorter::~Sorter() = default;

void Sorter::descending(std::span<float> keys) const {
  if (sorts_long_keys_faster()) return sort_as_wholes(engine_->sort, keys, engine_->long_keys);
  sort_as_wholes(engine_->sort, keys, engine_->short_keys);
}

void Sorter::ascending(std::span<std::uint64_t> keys) const {
  engine_->sort(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace manywing
