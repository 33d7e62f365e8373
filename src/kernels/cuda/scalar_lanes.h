#pragma once

#include <cmath>
#include <cstring>

#include "kernels/cpu/bins.h"
#include "kernels/rules/update_factors.h"

/// The rules for single values, as a GPU's thread takes them: one at a time.
namespace manywing::scalar {

#define MANYWING_ELEMENT MANYWING_ANYWHERE inline

/// As much of Highway as those rules use.
namespace hn {

struct Float {};
struct Integer {};
template <class>
using RebindToSigned = Integer;

MANYWING_ELEMENT float Set(Float /*d*/, float x) { return x; }
MANYWING_ELEMENT std::int32_t Set(Integer /*d*/, std::int32_t x) { return x; }
MANYWING_ELEMENT auto Zero(auto d) { return Set(d, 0); }
MANYWING_ELEMENT float LoadU(Float /*d*/, const float* from) { return *from; }
MANYWING_ELEMENT void StoreU(float x, Float /*d*/, float* to) { *to = x; }
MANYWING_ELEMENT float GatherIndex(Float /*d*/, const float* from, std::int32_t index) { return from[index]; }
MANYWING_ELEMENT std::int32_t ConvertTo(Integer /*d*/, float x) { return static_cast<std::int32_t>(x); }
MANYWING_ELEMENT auto BitCast(auto d, auto x) {
  auto result = Zero(d);
  ::memcpy(&result, &x, sizeof result);
  return result;
}
template <int kBits>
MANYWING_ELEMENT std::int32_t ShiftLeft(std::int32_t x) {
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(x) << kBits);
}

MANYWING_ELEMENT float Neg(float x) { return -x; }
MANYWING_ELEMENT float Abs(float x) { return ::fabsf(x); }
MANYWING_ELEMENT float Sqrt(float x) { return ::sqrtf(x); }
MANYWING_ELEMENT float Log1p(Float /*d*/, float x) { return ::log1pf(x); }
MANYWING_ELEMENT float Add(float x, float y) { return x + y; }
MANYWING_ELEMENT float Sub(float x, float y) { return x - y; }
MANYWING_ELEMENT float Mul(float x, float y) { return x * y; }
MANYWING_ELEMENT float Div(float x, float y) { return x / y; }
MANYWING_ELEMENT float MulAdd(float x, float y, float z) { return ::fmaf(x, y, z); }
MANYWING_ELEMENT float NegMulAdd(float x, float y, float z) { return ::fmaf(-x, y, z); }
// These two hand on a NaN in `x`, so that a loss shows it.
MANYWING_ELEMENT float Max(float x, float y) { return x < y ? y : x; }
MANYWING_ELEMENT auto Clamp(auto x, auto least, auto most) { return x < least ? least : x > most ? most : x; }

MANYWING_ELEMENT bool Lt(float x, float y) { return x < y; }
MANYWING_ELEMENT bool Gt(float x, float y) { return x > y; }
MANYWING_ELEMENT float IfThenElseZero(bool condition, float x) { return condition ? x : 0; }
MANYWING_ELEMENT float IfThenZeroElse(bool condition, float x) { return condition ? 0 : x; }

}  // namespace hn

using One = hn::Float;

#include "kernels/rules/elements-inl.h"
#undef MANYWING_ELEMENT

}  // namespace manywing::scalar
