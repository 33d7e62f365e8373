#include "models/harmonium/harmonium.h"

namespace manywing {
namespace {

void scale_by_variance(const Wing& wing, std::span<float> values) {
  if (wing.sigma != nullptr) scale_by_squares(values, wing.sigma->flat());
}

}  // namespace

Wing::Wing(const Parameters& parameters, const LayerId& id, const UnitType& units, std::vector<size_t> softmax_groups,
           bool label, size_t most_rows)
    : weight(&parameters.at(id, Role::kWeight)),
      bias(&parameters.at(id, Role::kVisibleBias)),
      sigma(parameters.find(id, Role::kSigma)),
      type(&units),
      groups(std::move(softmax_groups)),
      is_label(label),
      variances(std::make_shared<Parameter>(id.path(Role::kVariances), Matrix(1, weight->rows()))),
      visible(most_rows, weight->rows()) {}

Harmonium::Harmonium(std::vector<Wing> wings, size_t mean_field_rounds, Compute compute)
    : wings_(std::move(wings)),
      rounds_(mean_field_rounds),
      multiplier_(compute.multiplier),
      topics_(compute.most_rows, wings_.front().weight->columns()),
      own_topics_(compute.most_rows, wings_.front().weight->columns()) {}

void Harmonium::infer_means(Wing& wing, const Input& data, ConstWindow topics) const {
  const Window observed = wing.visible.positive(topics.rows);
  const Window means = wing.visible.negative(topics.rows);
  multiplier_.multiply_transposed(topics, wing.weight->values(), means);
  data.fill_gaps(means, kNoShare);
  for (size_t r = 0; r < means.rows; ++r) {
    wing.type->mean({means.row(r), observed.row(r), wing.groups}, wing.bias->flat());
    scale_by_variance(wing, means.row(r));  // A real unit's mean is sigma^2 (beta + U h).
  }
  data.clear_absent(means);
  data.fill_gaps(means, 0);
}

void Harmonium::sum_gradient(std::span<const Input> data, GradientSum& gradient, std::span<ExactSum> errors) {
  const size_t rows = data.front().values.rows();
  const Window positive = topics_.positive(rows);
  const Window negative = topics_.negative(rows);
  const auto write = [](size_t wing) { return wing == 0 ? Write::kReplace : Write::kAdd; };

  for (size_t w = 0; w < wings_.size(); ++w) {
    data[w].values.copy_to(wings_[w].visible.positive(rows));
    multiplier_.multiply(data[w].values, wings_[w].weight->values(), positive, write(w));
  }
  for (size_t round = 0; round < rounds_; ++round) {
    for (size_t w = 0; w < wings_.size(); ++w) infer_means(wings_[w], data[w], round == 0 ? positive : negative);
    for (size_t w = 0; w < wings_.size(); ++w) {
      multiplier_.multiply(wings_[w].visible.negative(rows), wings_[w].weight->values(), negative, write(w));
    }
  }
  for (size_t r = 0; r < rows; ++r) scale(positive.row(r), -1);  // Optimisers descend.
  for (size_t w = 0; w < wings_.size(); ++w) add_gradient(wings_[w], data[w], gradient, errors[w]);
}

void Harmonium::add_gradient(Wing& wing, const Input& data, GradientSum& gradient, ExactSum& error) {
  const size_t rows = data.values.rows();
  const Window means = wing.visible.negative(rows);
  for_both_phases(data.values, wing.visible, topics_, [&](const Rows& visible, ConstWindow topics) {
    gradient.add_products(*wing.weight, visible, topics);
  });
  if (wing.is_label) {
    // The classes exclude each other, so their covariance is diag(p) - p p^T. This is the part of the second term.
    const Window own = own_topics_.top(rows);
    multiplier_.multiply(means, wing.weight->values(), own);
    for (size_t r = 0; r < rows; ++r) scale(own.row(r), -1);
    gradient.add_products(*wing.weight, means, own);
  }
  gradient.add_rows(*wing.bias, wing.visible.difference(rows, error));

  for (size_t r = 0; r < rows && !wing.is_label; ++r) {
    wing.type->variance(means.row(r));
    scale_by_variance(wing, means.row(r));
  }
  data.clear_absent(means);
  data.fill_gaps(means, 0);
  gradient.add_rows(*wing.variances, means);
}

}  // namespace manywing
