// One core's rate on the products of a training step, with OpenBLAS and with the kernels of ordered_products.h.
#include <fmt/core.h>

#include "core/console.h"
#include "kernels/processor.h"
#include "kernels/products.h"

namespace manywing {
namespace {

enum class Form : std::uint8_t { kForward, kBackward, kGradient };

/// In GFLOP/s. Several weight matrices take turns, so that none stays in the core's own cache.
double rate(Multiplier multiplier, Form form, Matrix& in, std::vector<Matrix>& weights, Matrix& out) {
  const Stopwatch watch;
  for (Matrix& weight : weights) {
    if (form == Form::kForward) multiplier.multiply(in.window(), weight.window(), out.window());
    if (form == Form::kBackward) multiplier.multiply_transposed(out.window(), weight.window(), in.window());
    if (form == Form::kGradient) multiplier.sum_outer_products(in.window(), out.window(), weight.window());
  }
  return 2e-9 * static_cast<double>(weights.size() * in.rows() * weights[0].size()) / watch.seconds();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void compare(size_t rows, size_t inputs, size_t units) {
  Matrix in(rows, inputs);
  Matrix out(rows, units);
  std::vector<Matrix> weights(1 + 1'000'000 / (inputs * units), Matrix(inputs, units));
  fmt::print("{:>5}{:>7}{:>6}", rows, inputs, units);
  for (const Form form : {Form::kForward, Form::kBackward, Form::kGradient}) {
    std::vector<double> blas;
    std::vector<double> ratios;
    for (int round = 0; round < 21; ++round) {
      blas.push_back(rate(Multiplier(Multiplier::Engine::kBlas), form, in, weights, out));
      ratios.push_back(rate(Multiplier(Multiplier::Engine::kOrdered), form, in, weights, out) / blas.back());
    }
    fmt::print("{:>10.0f} {:.2f}", median(blas), median(ratios));
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace manywing

int main() {
  const manywing::BlasThreads one(1, 1);
  fmt::print("OpenBLAS's GFLOP/s, and the own kernel's rate against that; medians of 21 alternations\n");
  fmt::print(" rows inputs units        forward       backward       gradient\n");
  for (const size_t rows : {12, 50, 100, 256, 1000}) {
    for (const auto& [inputs, units] : {std::pair(1400, 200), {200, 1000}, {1000, 20}, {1024, 1024}}) {
      manywing::compare(rows, inputs, units);
    }
  }
}
