#include "models/rbm.h"

#include "kernels/ordered_products.h"
#include "kernels/sampling.h"
#include "kernels/vectors.h"

namespace manywing {

Rbm::Rbm(const Arrays& parameters, const std::string& name, const UnitType& type, std::vector<size_t> groups,
         PretrainSettings settings, Compute compute)
    : layer_(parameters, name, type.bias_per_count, compute),
      visible_bias_(&parameters.at(name + "/visible_bias")),
      type_(&type),
      groups_(std::move(groups)),
      settings_(std::move(settings)),
      visible_(2 * compute.most_rows, layer_.inputs()),
      hidden_(2 * compute.most_rows, layer_.units()),
      sample_(compute.most_rows, layer_.units()) {}

void Rbm::reconstruct(ConstView hidden, ConstView data, Noise noise, View visible) const {
  sum_chosen_columns(hidden, layer_.weight().view(), visible);
  for (size_t r = 0; r < visible.rows; ++r) {
    const VisibleRow row{visible.row(r), data.row(r), groups_};
    type_->mean(row, visible_bias_->flat());
    // CD keeps the means, as in the paper: the same learning with less noise. A chain that lives on must be sampled.
    if (settings_.persistent) type_->sample(row, noise.key, noise.rows[r]);
  }
}

void Rbm::sum_gradient(const Input& data, Noise noise, bool first_step, GradientSum& gradient, ExactSum& error) {
  const size_t rows = data.values.rows();
  const View both_visible = visible_.top(2 * rows);
  const View both_hidden = hidden_.top(2 * rows);
  const View visible = both_visible.alternate_rows(0);
  const View reconstruction = both_visible.alternate_rows(1);
  const View hidden = both_hidden.alternate_rows(0);
  const View hidden_again = both_hidden.alternate_rows(1);
  const View sample = sample_.top(rows);
  const size_t steps = settings_.cd_steps.value_or(1);

  data.values.copy_to(visible);
  layer_.forward(data.values, hidden);
  if (!settings_.persistent || first_step) sample_bernoulli(hidden, noise.with(0), sample);
  for (size_t step = 1; step <= steps; ++step) {
    reconstruct(sample, visible, noise.with(2 * step - 1), reconstruction);
    layer_.forward(reconstruction, hidden_again);
    if (settings_.persistent || step < steps) sample_bernoulli(hidden_again, noise.with(2 * step), sample);
  }

  // Eqs. 5 and 6 weigh the data by h + (gamma / eta) (q - h). It is negated here, because optimisers descend.
  const auto pull = static_cast<float>(settings_.sparsity_weight);
  const auto target = static_cast<float>(settings_.sparsity_target);
  for (size_t r = 0; r < rows; ++r) affine(hidden.row(r), pull - 1, -pull * target, hidden.row(r));
  for (const View part : {hidden, hidden_again, reconstruction}) data.clear_absent(part);

  if (data.values.is_sparse()) {
    layer_.add_gradient(reconstruction, hidden_again, gradient);
    layer_.add_gradient(data.values, hidden, gradient);
  } else {
    layer_.add_gradient(both_visible, both_hidden, gradient);
  }
  for (size_t r = 0; r < rows; ++r) error.add(subtract(reconstruction.row(r), visible.row(r), visible.row(r)));
  gradient.add_rows(*visible_bias_, visible);  // Eq. 7: it now holds the reconstruction less the data.
}

}  // namespace manywing
