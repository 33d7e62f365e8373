#include "kernels/sort.h"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include <algorithm>

namespace manywing {
namespace {

/// Zen 4 is slow at the instruction with which Highway sorts floats on AVX-512, until its versions that know Zen 4.
bool sorts_doubles_faster() {
#if HWY_ARCH_X86 && !defined(HWY_AVX3_ZEN4)
  return __builtin_cpu_is("amdfam19h") && __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

}  // namespace

struct Sorter::Engine {
  hwy::Sorter sort;
  std::vector<double> doubles;
};

Sorter::Sorter() : engine_(std::make_unique<Engine>()) {}
Sorter::~Sorter() = default;

void Sorter::descending(std::span<float> keys) const {
  if (!sorts_doubles_faster()) return engine_->sort(keys.data(), keys.size(), hwy::SortDescending());
  std::vector<double>& doubles = engine_->doubles;
  doubles.assign(keys.begin(), keys.end());
  engine_->sort(doubles.data(), doubles.size(), hwy::SortDescending());
  std::ranges::copy(doubles, keys.begin());
}

void Sorter::ascending(std::span<std::uint64_t> keys) const {
  engine_->sort(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace manywing
