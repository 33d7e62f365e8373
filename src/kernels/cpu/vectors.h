#pragma once

#include "core/matrix.h"

namespace manywing {

float sum(std::span<const float> x);
float dot(std::span<const float> x, std::span<const float> y);
/// In double, for vectors of millions.
double precise_dot(std::span<const float> x, std::span<const float> y);
/// y = scale * x + shift. `x` may be `y`.
void affine(std::span<const float> x, float scale, float shift, std::span<float> y);
/// y += scale * x.
void add_scaled(std::span<const float> x, float scale, std::span<float> y);
/// Each row of y += its scale * that row of x.
void add_scaled_rows(ConstWindow x, std::span<const float> scales, Window y);
/// x *= factors^2, value by value.
void scale_by_squares(std::span<float> x, std::span<const float> factors);
/// difference = x - y. Returns its squared length. `difference` may be either input.
float subtract(std::span<const float> x, std::span<const float> y, std::span<float> difference);
/// Whether every |x| is at most `bound`; false for a NaN.
bool all_within(std::span<const float> x, float bound);

inline void scale(std::span<float> x, float factor) { affine(x, factor, 0, x); }
/// Scales `x` to length 1. Zeros stay zeros.
void normalize(std::span<float> x);
/// Divides `x` by the root of its squared length plus `softness`.
void normalize_softly(std::span<float> x, float softness);
/// Adds `bias` [columns] to every row.
void add_bias(Window x, std::span<const float> bias);

}  // namespace manywing
