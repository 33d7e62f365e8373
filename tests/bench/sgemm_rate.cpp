// Prints one core's sgemm rate on large square matrices, in GFLOP/s: the best of a few products.
#include <fmt/core.h>

#include "core/console.h"
#include "kernels/processor.h"
#include "kernels/products.h"

int main() {
  constexpr size_t kSize = 1536;
  const manywing::BlasThreads one(1, 1);
  manywing::Matrix factor(kSize, kSize);
  manywing::Matrix product(kSize, kSize);
  fill(factor.window(), 0.5F);
  double best = 0;
  for (int repeat = 0; repeat < 4; ++repeat) {
    const manywing::Stopwatch watch;
    manywing::Multiplier().multiply(factor.window(), factor.window(), product.window());
    best = std::max(best, 2e-9 * kSize * kSize * kSize / watch.seconds());
  }
  fmt::print("{}\n", best);
}
