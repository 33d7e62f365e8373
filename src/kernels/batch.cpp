#include "kernels/batch.h"

#include "kernels/cpu/sampling.h"
#include "kernels/cpu/sparse_products.h"

namespace manywing::batch {

using rules::Curve;

void fill(Window x, float value) {
  if (!recorded(x.rows, rules::Fill{x, value})) manywing::fill(x, value);
}

void copy(const Rows& from, Window to) {
  if (!recorded(from.rows(), rules::Copy{from, to})) from.copy_to(to);
}

void affine(ConstWindow from, float scale, float shift, Window to) {
  for_rows(to.rows, rules::Affine{from, scale, shift, to});
}

void add_scaled(ConstWindow from, float scale, Window to) { for_rows(to.rows, rules::AddScaled{from, scale, to}); }

void sum_rows(ConstWindow rows, std::span<float> totals, Write write) {
  if (!recorded(totals.size(), rules::SumRows{rows, as_column(totals), write == Write::kAdd}))
    manywing::sum_rows(rows, totals, write);
}

void clear_absent(const Input& input, Window rows) {
  for_rows(input.present.size(), rules::ClearAbsent{Presence(input), rows});
}

void fill_gaps(const Input& input, Window rows, float value) {
  if (!recorded(input.gaps.rows(), rules::FillGaps{input.gaps, rows, value})) input.fill_gaps(rows, value);
}

void note_presence(std::span<const Input> views, Window had) {
  for (size_t v = 0; v < views.size(); ++v)
    for_rows(had.rows, rules::NotePresence{Presence(views[v]), had.slice_columns(v, 1)});
}

void activate(Curve curve, Window x, std::span<const float> bias) {
  if (recorded(x.rows, rules::Activate{curve, x, as_row(bias)})) return;
  if (curve == Curve::kSigmoid) add_bias_sigmoid(x, bias);
  if (curve == Curve::kRectifier) add_bias_rectify(x, bias);
  if (curve == Curve::kStraight) add_bias(x, bias);
}

void multiply_by_slope(Curve curve, Window gradient, ConstWindow output, float kept) {
  if (curve == Curve::kStraight || recorded(gradient.rows, rules::MultiplyBySlope{curve, gradient, output, kept}))
    return;
  curve == Curve::kSigmoid ? sigmoid_backward(gradient, output, kept) : rectify_backward(gradient, output, kept);
}

void code_by_bins(ConstWindow values, ConstWindow bins, Window code) {
  if (recorded(code.rows, rules::CodeByBins{values, bins, code})) return;
  for (size_t r = 0; r < code.rows; ++r) manywing::code_by_bins(values.row(r), bins, code.row(r));
}

void sample_bernoulli(ConstWindow probability, Noise noise, Window sample) {
  if (!recorded(sample.rows, rules::SampleBernoulli{probability, noise, sample}))
    manywing::sample_bernoulli(probability, noise, sample);
}

void drop_out(Window x, float rate, Noise noise) {
  if (rate > 0 && !recorded(x.rows, rules::DropOut{x, rate, noise})) manywing::drop_out(x, rate, noise);
}

void drop_out(RowStore& x, float rate, Noise noise) {
  if (x.is_sparse()) return drop_out_sparse(x, rate, noise);
  if (x.rows() == 0) return;
  batch::drop_out(Window{x.values(0).data(), x.rows(), x.columns(), x.columns()}, rate, noise);
}

}  // namespace manywing::batch
