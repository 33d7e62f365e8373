#include "models/harmonium/density_bound.h"

#include <cmath>
#include <limits>

#include "kernels/cpu/vectors.h"
#include "kernels/products.h"

namespace manywing {
namespace {

Multiplier in_order() { return Multiplier(Engine::kTiles); }

}  // namespace

DensityBound::DensityBound(std::vector<RealWing> wings, size_t topics) : wings_(std::move(wings)) {
  if (wings_.empty()) return;
  size_t widest = 0;
  for (const RealWing& wing : wings_) widest = std::max(widest, wing.weight->rows());
  gram_ = power_ = square_ = Matrix(topics, topics);
  scaled_ = Matrix(widest, topics);
  factor_.resize(topics * topics);
}

void DensityBound::compute_gram() {
  for (const RealWing& wing : wings_) {
    const Window scaled = scaled_.top(wing.weight->rows());
    std::ranges::fill(scaled.flat(), 0.0F);
    add_scaled_rows(wing.weight->values(), wing.sigma->flat(), scaled);
    in_order().sum_outer_products(scaled, scaled, gram_.window(),
                                  &wing == wings_.data() ? Write::kReplace : Write::kAdd);
  }
}

/// kLargest^2 I - gram has a Cholesky factor exactly if every singular value is below the bound.
bool DensityBound::is_within_bound() {
  const size_t n = gram_.rows();
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      double rest = (i == j ? kLargest * kLargest : 0.0) - gram_(i, j);
      for (size_t k = 0; k < j; ++k) rest -= factor_[i * n + k] * factor_[j * n + k];
      if (i == j && rest <= 0) return false;
      factor_[i * n + j] = i == j ? std::sqrt(rest) : rest / factor_[j * n + j];
    }
  }
  return true;
}

void DensityBound::shrink_leading_directions() {
  // A high power of the Gram matrix is nearly a projection on its leading directions, and takes only a few products.
  constexpr int kSquarings = 5;
  constexpr double kLeastShrink = 0.01;
  copy(gram_.window(), power_.window());
  normalize(power_.flat());
  for (int i = 0; i < kSquarings; ++i) {
    in_order().multiply(power_.window(), power_.window(), square_.window());
    std::swap(power_, square_);
    normalize(power_.flat());
  }
  double trace = 0;
  for (size_t k = 0; k < power_.rows(); ++k) trace += power_(k, k);
  const double leading = std::sqrt(precise_dot(power_.flat(), gram_.flat()) / trace);
  scale(power_.flat(), -static_cast<float>(std::max(0.0, 1 - kLargest / leading) * (1 - kLeastShrink) + kLeastShrink));
  for (const RealWing& wing : wings_) {
    const Window before = scaled_.top(wing.weight->rows());
    copy(wing.weight->values(), before);
    in_order().multiply(before, power_.window(), wing.weight->values(), Write::kAdd);
  }
}

void DensityBound::enforce() {
  if (wings_.empty()) return;
  // Weights that are not finite are left for the check on divergence.
  for (compute_gram(); all_within(gram_.flat(), std::numeric_limits<float>::max()) && !is_within_bound();
       compute_gram()) {
    shrink_leading_directions();
  }
}

}  // namespace manywing
