// The negative phase of an RBM by parallel tempering.
#include "kernels/cpu/activations.h"
#include "kernels/cpu/sampling.h"
#include "models/rbm/rbm.h"

namespace manywing {

float Rbm::coupling_at(size_t level) const {
  return 1 - static_cast<float>(level) / static_cast<float>(settings_.temperatures);
}

/// Desjardins et al. (2010): the chains with weak weights mix well, and hand their states down to the RBM's own.
void Rbm::run_tempered_chains(const Input& data, Noise noise, bool first_step) {
  const size_t rows = data.values.rows();
  for (size_t level = 0; first_step && level < settings_.temperatures; ++level)
    sample_bernoulli(hidden_.positive(rows), noise.with(0).with(level), chain_at(level, rows));
  for (size_t step = 1; step <= settings_.cd_steps; ++step) sweep(data, noise.with(step));
  for (size_t r = 0; r < rows; ++r) sigmoid_with_softplus(hidden_.negative(rows).row(r));
}

/// A step of Gibbs sampling at each level, from the weakest on. Each new visible sample may change places with that of
/// the level before, so one state can come all the way down. The negative phase holds the sample of the current level,
/// and what it gives the hidden units.
void Rbm::sweep(const Input& data, Noise noise) {
  const size_t rows = data.values.rows();
  const Window visible = visible_.negative(rows);
  const Window input = hidden_.negative(rows);
  const Window rival_visible = rival_visible_.top(rows);
  const Window rival_input = rival_input_.top(rows);
  const size_t weakest = settings_.temperatures - 1;
  reconstruct(chain_at(weakest, rows), coupling_at(weakest), data, noise.with(weakest).with(0), visible);
  layer_.find_input(visible, input);
  for (size_t level = weakest; level-- > 0;) {
    const Noise own = noise.with(level);
    reconstruct(chain_at(level, rows), coupling_at(level), data, own.with(0), rival_visible);
    layer_.find_input(rival_visible, rival_input);
    const auto gain = [&](std::span<const float> one) {
      return hidden_log_weight(one, level) - hidden_log_weight(one, level + 1);
    };
    for (size_t r = 0; r < rows; ++r) {
      const bool comes_down =
          own.key.with(1).uniform(noise.rows[r], 0) < std::exp(gain(input.row(r)) - gain(rival_input.row(r)));
      if (comes_down) continue;
      std::ranges::swap_ranges(visible.row(r), rival_visible.row(r));
      std::ranges::swap_ranges(input.row(r), rival_input.row(r));
    }
    sample_hidden(rival_input, level + 1, noise.with(level + 1).with(2));
  }
  sample_hidden(input, 0, noise.with(0).with(2));
}

/// The part of a visible sample's log probability that differs between the levels.
float Rbm::hidden_log_weight(std::span<const float> input, size_t level) {
  affine(input, coupling_at(level), 0, scratch_);
  return sigmoid_with_softplus(scratch_);
}

void Rbm::sample_hidden(ConstWindow input, size_t level, Noise noise) {
  const Window chain = chain_at(level, input.rows);
  for (size_t r = 0; r < input.rows; ++r) {
    affine(input.row(r), coupling_at(level), 0, chain.row(r));
    sigmoid_with_softplus(chain.row(r));
  }
  sample_bernoulli(chain, noise, chain);
}

}  // namespace manywing
