#include "generative/rbm_density.h"

#include <numbers>

#include "kernels/cpu/activations.h"
#include "kernels/cpu/sampling.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// The binary digits of `count` numbers from `first` on.
Matrix bits_of(size_t first, size_t count, size_t digits) {
  Matrix bits(count, digits);
  for (size_t r = 0; r < count; ++r) {
    for (size_t digit = 0; digit < digits; ++digit) bits(r, digit) = static_cast<float>((first + r) >> digit & 1);
  }
  return bits;
}

/// The steps shrink towards the RBM, where chains mix worst.
float coupling_at(size_t step, size_t steps) {
  const double rest = 1 - static_cast<double>(step) / static_cast<double>(steps);
  return static_cast<float>(1 - rest * rest);
}

}  // namespace

double log_sum_exp(std::span<const double> terms) {
  const double largest = std::ranges::max(terms);
  double total = 0;
  for (const double term : terms) total += std::exp(term - largest);
  return largest + std::log(total);
}

/// Markov chains on the visible units, each with its estimate of log Z so far.
class RbmDensity::Chains {
 public:
  Chains(const RbmDensity& rbm, ConstWindow start, std::span<const float> totals)
      : rbm_(rbm),
        totals_(totals),
        like_(rbm.visible_.rows_with(totals)),
        visible_(start),
        input_(start.rows, rbm.hidden_units()),
        hidden_(start.rows, rbm.hidden_units()),
        bias_change_(rbm.columns()),
        bias_(rbm.columns()) {
    subtract(rbm.visible_.bias(), rbm.base_bias_, bias_change_);
    rbm.find_input(visible_.window(), totals, input_.window());
    for (const float total : totals) estimates_.push_back(rbm.base_log_partition(total));
  }

  /// A step of Gibbs sampling.
  void move(float coupling, Noise noise) {
    for (size_t r = 0; r < hidden_.rows(); ++r) infer_hidden(r, coupling);
    sample_bernoulli(hidden_.window(), noise.with(0), hidden_.window());
    bias_ = rbm_.base_bias_;
    add_scaled(bias_change_, coupling, bias_);
    rbm_.visible_.draw(hidden_.window(), coupling, bias_, like_.window(), noise.with(1), visible_.window());
    rbm_.find_input(visible_.window(), totals_, input_.window());
  }

  /// Adds to each estimate by how much log f of its chain is higher at one coupling than at the other.
  void weigh(float lower, float higher) {
    for (size_t r = 0; r < hidden_.rows(); ++r) {
      estimates_[r] += (higher - lower) * dot(visible_.row(r), bias_change_);
      estimates_[r] += infer_hidden(r, higher);
      estimates_[r] -= infer_hidden(r, lower);
    }
  }

  const std::vector<double>& estimates() const { return estimates_; }

 private:
  /// Finds the hidden probabilities, and returns the hidden units' part of log f.
  float infer_hidden(size_t r, float coupling) {
    affine(input_.row(r), coupling, 0, hidden_.row(r));
    return sigmoid_with_softplus(hidden_.row(r));
  }

  const RbmDensity& rbm_;
  std::span<const float> totals_;
  Matrix like_;
  Matrix visible_;
  Matrix input_;
  Matrix hidden_;
  std::vector<float> bias_change_;
  std::vector<float> bias_;
  std::vector<double> estimates_;
};

RbmDensity::RbmDensity(const Parameters& parameters, const LayerId& layer, const UnitType& type,
                       const std::vector<size_t>& groups, std::span<const double> means)
    : visible_(parameters.at(layer, Role::kWeight).values(), parameters.at(layer, Role::kVisibleBias).flat(), type,
               groups),
      hidden_bias_(parameters.at(layer, Role::kBias).flat()),
      bias_per_count_(type.bias_per_count),
      normalizer_cost_(type.normalizer_cost),
      sums_over_visible_(&type == &kBinaryUnits && columns() < hidden_units()),
      base_bias_(means.size()) {
  type.start_bias(means, groups, base_bias_);
  base_log_normalizer_ = visible_.log_normalizers(Matrix(1, hidden_units()).window(), base_bias_).front();
}

void RbmDensity::find_input(ConstWindow rows, std::span<const float> totals, Window input) const {
  for (size_t r = 0; r < rows.rows; ++r) affine(hidden_bias_, bias_per_count_ ? totals[r] : 1, 0, input.row(r));
  visible_.add_input(rows, input);
}

std::vector<double> RbmDensity::log_weights(ConstWindow rows, std::span<const float> totals) const {
  Matrix input(rows.rows, hidden_units());
  find_input(rows, totals, input.window());
  std::vector<double> results;
  for (size_t r = 0; r < rows.rows; ++r) {
    const double own = visible_.log_measure(rows.row(r)) + precise_dot(rows.row(r), visible_.bias());
    results.push_back(own + sigmoid_with_softplus(input.row(r)));
  }
  return results;
}

double RbmDensity::base_log_likelihood(std::span<const float> row, float total) const {
  return visible_.log_measure(row) + precise_dot(row, base_bias_) - total * base_log_normalizer_;
}

double RbmDensity::base_log_partition(float total) const {
  return total * base_log_normalizer_ + static_cast<double>(hidden_units()) * std::numbers::ln2;
}

std::vector<double> RbmDensity::sum_states(size_t first, size_t count, std::span<const float> totals) const {
  const Matrix states = bits_of(first, count, state_bits());
  if (sums_over_visible_) return {log_sum_exp(log_weights(states.window(), std::vector<float>(count, 1)))};

  const std::vector<double> normalizers = visible_.log_normalizers(states.window(), visible_.bias());
  std::vector<double> biases;
  for (size_t r = 0; r < count; ++r) biases.push_back(dot(states.row(r), hidden_bias_));
  std::vector<double> sums;
  std::vector<double> terms(count);
  for (const float total : totals) {
    for (size_t r = 0; r < count; ++r) terms[r] = total * normalizers[r] + (bias_per_count_ ? total : 1) * biases[r];
    sums.push_back(log_sum_exp(terms));
  }
  return sums;
}

std::vector<double> RbmDensity::anneal(std::span<const float> totals, size_t steps, Noise noise) const {
  // The first move, at the coupling 0, draws from the base wherever it starts.
  Chains chains(*this, Matrix(totals.size(), columns()).window(), totals);
  for (size_t step = 0; step < steps; ++step) {
    chains.move(coupling_at(step, steps), noise.with(step));
    chains.weigh(coupling_at(step, steps), coupling_at(step + 1, steps));
  }
  return chains.estimates();
}

std::vector<double> RbmDensity::anneal_back(ConstWindow rows, std::span<const float> totals, size_t steps,
                                            Noise noise) const {
  Chains chains(*this, rows, totals);
  for (size_t step = steps; step > 0; --step) {
    chains.move(coupling_at(step, steps), noise.with(step));
    chains.weigh(coupling_at(step - 1, steps), coupling_at(step, steps));
  }
  return chains.estimates();
}

}  // namespace manywing
