// One core's rate on the products of a training step, with each engine that this processor can run.
#include "kernels/products.h"

#include <fmt/format.h>

#include "core/console.h"
#include "kernels/cpu/packed_factors.h"
#include "kernels/engine_choice.h"
#include "kernels/processor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/products.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

/// The GFLOP/s of multiply-adds that touch no memory and never wait for each other.
double peak_rate() {
  constexpr size_t kSums = 12;
  constexpr size_t kRounds = 100'000;
  volatile float unknown = 0.5F;
  const Vector factor = hn::Set(Wide(), unknown);
  Vector sums[kSums];
  for (Vector& sum : sums) sum = hn::Set(Wide(), unknown);
  const Stopwatch watch;
  for (size_t round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
#pragma GCC unroll 12
  for (const Vector& sum : sums) unknown = hn::GetLane(sum);
  return 2e-9 * kSums * kRounds * kLanes / watch.seconds();
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(peak_rate);

namespace {

enum class Form : std::uint8_t { kForward, kBackward, kGradient };

/// As a step makes the gradient of a weight that is wider than the batch is tall: packed once, and then a block at a
/// time.
void sum_in_blocks(Engine engine, const Matrix& in, const Matrix& out, Matrix& gradient) {
  const PackedFactors factors(engine, in.rows(), in.columns(), out.columns());
  static Floats words;
  words.resize(factors.words());
  factors.pack(in.window(), out.window(), words.data());
  for (size_t first = 0; first < gradient.rows(); first += PackedFactors::kBlockRows) {
    const Term term = factors.term(words.data(), 0, first);
    const Window block = gradient.top(std::min(PackedFactors::kBlockRows, gradient.rows() - first));
    Lookahead nothing;
    multiply_tiles(engine, {&term, 1}, block, Write::kReplace, nothing);
  }
}

/// In GFLOP/s. Several weight matrices take turns, so that none stays in the core's own cache. A gradient does stay.
double rate(Multiplier multiplier, Form form, Matrix& in, std::vector<Matrix>& weights, Matrix& out) {
  const Stopwatch watch;
  for (Matrix& weight : weights) {
    if (form == Form::kForward) multiplier.multiply(in.window(), weight.window(), out.window());
    if (form == Form::kBackward) multiplier.multiply_transposed(out.window(), weight.window(), in.window());
    if (form != Form::kGradient) continue;
    if (multiplier.engine() == Engine::kBlas || std::min(weight.rows(), weight.columns()) <= in.rows()) {
      multiplier.sum_outer_products(in.window(), out.window(), weights[0].window());
    } else {
      sum_in_blocks(multiplier.engine(), in, out, weights[0]);
    }
  }
  return 2e-9 * static_cast<double>(weights.size() * in.rows() * weights[0].size()) / watch.seconds();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void compare(Engine engine, size_t rows, size_t inputs, size_t units, std::vector<double>& peaks) {
  Matrix in(rows, inputs);
  Matrix out(rows, units);
  std::vector<Matrix> weights(1 + 1'000'000 / (inputs * units), Matrix(inputs, units));
  fmt::print("{:>5}{:>7}{:>6}", rows, inputs, units);
  for (const Form form : {Form::kForward, Form::kBackward, Form::kGradient}) {
    std::vector<double> shares;
    for (int round = 0; round < 21; ++round) {
      peaks.push_back(HWY_DYNAMIC_DISPATCH(peak_rate)());
      shares.push_back(rate(Multiplier(engine), form, in, weights, out) / peaks.back());
    }
    fmt::print("{:>9.0f}%", 100 * median(shares));
  }
  fmt::print("  {}\n", describe(engine));
}

}  // namespace
}  // namespace manywing

int main() {
  using manywing::Engine;
  const manywing::BlasThreads one(1, 1);
  fmt::print("Shares of one core's peak in float32; medians of 21 alternations\n");
  fmt::print(" rows inputs units   forward  backward  gradient\n");
  std::vector<double> peaks;
  for (const size_t rows : {12, 50, 256}) {
    for (const auto& [inputs, units] : {std::pair(1400, 200), {1000, 20}, {1024, 1024}}) {
      for (const Engine engine : {Engine::kBlas, Engine::kTiles, Engine::kAvx512Bfloat16, Engine::kAmxBfloat16}) {
        if (manywing::can_run(engine)) manywing::compare(engine, rows, inputs, units, peaks);
      }
    }
  }
  fmt::print("The peak is {:.0f} GFLOP/s.\n", manywing::median(peaks));
}
#endif
