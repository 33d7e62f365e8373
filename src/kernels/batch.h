#pragma once

#include "kernels/cpu/row_ops.h"
#include "kernels/cuda/tape.h"

// The functions over a whole batch. Together with a Multiplier they are all that a step of a layered model may do to
// its rows. They run on the processor, unless a Tape is being written for the GPU. Those without a comment are the
// functions of the same name in kernels/cpu.
namespace manywing::batch {

/// Applies a rule to each of so many rows.
template <class Rule>
void for_rows(size_t rows, const Rule& rule) {
  if (recorded(rows, rule)) return;
  for (size_t r = 0; r < rows; ++r) rule(CpuOps(), r);
}

void fill(Window x, float value);
void copy(const Rows& from, Window to);
/// to = scale * from + shift. They may be the same.
void affine(ConstWindow from, float scale, float shift, Window to);
/// to += scale * from
void add_scaled(ConstWindow from, float scale, Window to);
void sum_rows(ConstWindow rows, std::span<float> totals, Write write);

/// As the members of an Input.
void clear_absent(const Input& input, Window rows);
void fill_gaps(const Input& input, Window rows, float value);
/// Writes 1 where a row has a view, and 0 where not, to `had` [rows x views].
void note_presence(std::span<const Input> views, Window had);

/// x = curve(x + bias) in every row.
void activate(rules::Curve curve, Window x, std::span<const float> bias);
/// Turns the gradient at a curve's `output` into that at its input. Dropout kept a share `kept` of that output.
void multiply_by_slope(rules::Curve curve, Window gradient, ConstWindow output, float kept);
void code_by_bins(ConstWindow values, ConstWindow bins, Window code);

void sample_bernoulli(ConstWindow probability, Noise noise, Window sample);
void drop_out(Window x, float rate, Noise noise);
/// Of dense or sparse rows.
void drop_out(RowStore& x, float rate, Noise noise);

}  // namespace manywing::batch
