#include "kernels/bins.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bins.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

void code_by_bins(const float* values, size_t count, ConstWindow bins, float* code) {
  for_overlapping_lanes(bins.columns, [=](auto d, size_t j) HWY_ATTR {
    const auto load = [=](BinRow row) HWY_ATTR { return hn::LoadU(d, &bins(row, j)); };
    const hn::RebindToSigned<decltype(d)> whole;
    const auto last = hn::Set(whole, static_cast<std::int32_t>(count - 1));
    const auto column = hn::Clamp(hn::ConvertTo(whole, load(kBinColumn)), hn::Zero(whole), last);
    const auto rise = hn::Mul(hn::Sub(hn::GatherIndex(d, values, column), load(kBinMiddle)), load(kBinSlope));
    hn::StoreU(hn::Clamp(rise, load(kBinLeast), load(kBinMost)), d, code + j);
  });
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
