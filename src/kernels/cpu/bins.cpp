#include "kernels/cpu/bins.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/bins.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

void code_by_bins(const float* values, size_t count, ConstWindow bins, float* code) {
  for_overlapping_lanes(
      bins.columns, [=](auto d, size_t j) HWY_ATTR { hn::StoreU(bin_code(d, values, count, bins, j), d, code + j); });
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(code_by_bins);

void code_by_bins(std::span<const float> values, ConstWindow bins, std::span<float> code) {
  HWY_DYNAMIC_DISPATCH(code_by_bins)(values.data(), values.size(), bins, code.data());
}

}  // namespace manywing
#endif
