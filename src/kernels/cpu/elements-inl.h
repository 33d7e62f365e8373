// The rules for single values, for each SIMD target.
#if defined(MANYWING_ELEMENTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MANYWING_ELEMENTS_INL_H
#undef MANYWING_ELEMENTS_INL_H
#else
#define MANYWING_ELEMENTS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include "kernels/cpu/bins.h"
#include "kernels/cpu/lanes-inl.h"
#include "kernels/rules/update_factors.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {
#define MANYWING_ELEMENT HWY_INLINE
#include "kernels/rules/elements-inl.h"
#undef MANYWING_ELEMENT
}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
