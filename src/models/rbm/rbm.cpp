#include "models/rbm/rbm.h"

#include "kernels/batch.h"

namespace manywing {

Rbm::Rbm(const Parameters& parameters, const LayerId& layer, const UnitType& type, std::vector<size_t> groups,
         const PretrainSettings& settings, Compute compute, const Arrays* coding, std::optional<VisibleShare> share)
    : layer_(parameters, layer, type.bias_per_count, compute),
      visible_units_(share ? share->units : Range{0, layer_.inputs()}),
      complete_(share ? share->complete : nullptr),
      bias_slope_(share ? 1 : 0, layer_.inputs()),
      visible_bias_(&parameters.at(layer, Role::kVisibleBias)),
      type_(settings.temperatures > 1 ? &type.with_density() : &type),
      groups_(std::move(groups)),
      settings_(settings),
      visible_(compute.most_rows, visible_units_.count()),
      hidden_(compute.most_rows, layer_.units()),
      sample_(compute.most_rows, settings.temperatures * layer_.units()),
      rival_visible_(settings.temperatures > 1 ? compute.most_rows : 0, layer_.inputs()),
      rival_input_(rival_visible_.rows(), layer_.units()),
      scratch_(layer_.units()) {
  layer_ = layer_.over(visible_units_);
  if (type.thurstonian == nullptr) return;
  const Scale scale{groups_.front(), coding, parameters.find(layer, Role::kCutPoints)};
  utilities_.emplace(*type.thurstonian, scale, layer_.inputs(), units(), compute.most_rows);
}

void Rbm::sum_gradient(const Input& data, Noise noise, bool first_step, GradientSum& gradient, ExactSum& error) {
  if (!utilities_) return sum_phases(data, noise, first_step, gradient, error);
  const size_t sweeps = settings_.cd_steps + 2;
  const Input drawn =
      utilities_->draw(layer_, visible_bias_->flat(), data, sweeps, {noise.key.with("utilities"), noise.rows});
  sum_phases(drawn, noise, first_step, gradient, error);
  utilities_->add_gradient(data, gradient);
}

// Tran et al., with (v, h_bar) from the positive phase and (v_bar, h_hat) from the negative one:
//
//   Eq. 5:  W += eta (v h_bar - v_bar h_hat) + gamma v (q - h_bar)  =  -eta (v_bar h_hat + v pull)
//   Eq. 6:  b += eta (h_bar - h_hat)         + gamma (q - h_bar)    =  -eta (h_hat + pull)
//   Eq. 7:  a += eta (v - v_bar)                                    =  -eta (v_bar - v)
//
// where pull = (gamma / eta - 1) h_bar - (gamma / eta) q. Optimisers descend, so the last brackets are the gradients.
void Rbm::sum_phases(const Input& data, Noise noise, bool first_step, GradientSum& gradient, ExactSum& error) {
  const size_t rows = data.values.rows();
  run_positive_phase(data.values);
  settings_.temperatures > 1 ? run_tempered_chains(data, noise, first_step)
                             : run_negative_phase(data, noise, first_step);

  const auto sparsity = static_cast<float>(settings_.sparsity_weight);  // gamma / eta
  const auto target = static_cast<float>(settings_.sparsity_target);    // q
  const Window pull = hidden_.positive(rows);                           // takes the place of h_bar
  batch::affine(pull, sparsity - 1, -sparsity * target, pull);
  for (const Window part : {pull, hidden_.negative(rows), visible_.negative(rows)}) batch::clear_absent(data, part);

  for_both_phases(data.values, visible_, hidden_, [&](const Rows& visible, ConstWindow hidden) {
    layer_.add_weight_gradient(visible, hidden, gradient);                               // Eq. 5
    if (visible_units_.first == 0) layer_.add_bias_gradient(visible, hidden, gradient);  // Eq. 6
  });
  add_visible_bias_gradient(visible_.difference(rows, error), gradient);  // Eq. 7
}

void Rbm::add_visible_bias_gradient(ConstWindow slopes, GradientSum& gradient) {
  if (!complete_) return gradient.add_rows(*visible_bias_, slopes);
  batch::sum_rows(slopes, visible_units_.of(bias_slope_.flat()), Write::kReplace);
  gradient.add_rows(*visible_bias_, bias_slope_.window());
}

void Rbm::infer_hidden(const Rows& visible, Window hidden) const {
  if (!complete_) return layer_.forward(visible, hidden);
  layer_.multiply(visible, hidden);
  complete_(hidden);
  layer_.activate(hidden);
}

/// v is the data, and h_bar = P(h | v).
void Rbm::run_positive_phase(const Rows& data) {
  batch::copy(data, visible_.positive(data.rows()));
  infer_hidden(data, hidden_.positive(data.rows()));
}

/// Each step of the chain samples h, and takes v_bar = E[v | h] and h_hat = P(h | v_bar).
void Rbm::run_negative_phase(const Input& data, Noise noise, bool first_step) {
  const size_t rows = data.values.rows();
  const Window sample = sample_.top(rows);
  if (!settings_.persistent || first_step) batch::sample_bernoulli(hidden_.positive(rows), noise.with(0), sample);
  for (size_t step = 1; step <= settings_.cd_steps; ++step) {
    reconstruct(sample, 1, data, noise.with(2 * step - 1), visible_.negative(rows));
    infer_hidden(visible_.negative(rows), hidden_.negative(rows));
    const bool goes_on = settings_.persistent || step < settings_.cd_steps;
    if (goes_on) batch::sample_bernoulli(hidden_.negative(rows), noise.with(2 * step), sample);
  }
}

/// A row's RBM has no units for its missing cells, so those are 0 in both phases.
void Rbm::reconstruct(ConstWindow hidden, float coupling, const Input& data, Noise noise, Window visible) {
  const ConstWindow observed = visible_.positive(hidden.rows);
  layer_.multiplier.multiply_sample_transposed(hidden, layer_.weights(), visible);
  if (coupling != 1) batch::affine(visible, coupling, 0, visible);
  batch::fill_gaps(data, visible, kNoShare);
  // CD keeps the means, as in the paper: the same learning with less noise. A chain that lives on must be sampled,
  // and so must one that is compared with sampled utilities.
  if (settings_.persistent || utilities_) {
    for (size_t r = 0; r < visible.rows; ++r)
      type_->draw({visible.row(r), observed.row(r), groups_}, visible_bias_->flat(), noise.key, noise.rows[r]);
  } else {
    type_->find_means(visible, observed, groups_, visible_units_.of(visible_bias_->flat()));
  }
  batch::fill_gaps(data, visible, 0);
}

}  // namespace manywing
