#include "training/gradient.h"

#include "kernels/vectors.h"

namespace manywing {

void add_trainables(std::vector<Trainable>& list, Arrays& parameters, const std::string& name,
                    std::initializer_list<const char*> arrays, double learning_rate, double weight_decay) {
  for (const std::string_view array : arrays) {
    const std::string path = fmt::format("{}/{}", name, array);
    list.push_back({path, &parameters.at(path), static_cast<float>(learning_rate),
                    array == "weight" ? static_cast<float>(weight_decay) : 0});
  }
}

Gradient::Gradient(std::vector<Trainable> arrays) : arrays_(std::move(arrays)), claimed_(arrays_.size()) {
  constexpr size_t kLine = 16;
  size_t total = 0;
  for (const Trainable& array : arrays_) {
    offsets_.push_back(total);
    total += (array.values->size() + kLine - 1) / kLine * kLine;
  }
  values_.resize(total);
}

View Gradient::of(size_t array) {
  const Matrix& shape = *arrays_[array].values;
  return {values_.data() + offsets_[array], shape.rows(), shape.columns(), shape.columns()};
}

size_t Gradient::index_of(const Matrix& parameter) const {
  const auto found = std::ranges::find(arrays_, &parameter, &Trainable::values);
  expect(found != arrays_.end(), "a gradient for an array that is not being trained");
  return static_cast<size_t>(found - arrays_.begin());
}

Write Gradient::claim(size_t array) {
  const bool was_claimed = claimed_[array];
  claimed_[array] = true;
  return was_claimed ? Write::kAdd : Write::kReplace;
}

void Gradient::close_sum() {
  for (size_t array = 0; array < arrays_.size(); ++array) {
    if (!claimed_[array]) fill(of(array), 0);
    claimed_[array] = false;
  }
}

void AllreducedGradient::add_products(const Matrix& parameter, const Rows& left, ConstView right) {
  const size_t array = index_of(parameter);
  Multiplier().sum_outer_products(left, right, of(array), claim(array));
}

void AllreducedGradient::add_rows(const Matrix& parameter, ConstView rows) {
  const size_t array = index_of(parameter);
  if (claim(array) == Write::kReplace) fill(of(array), 0);
  for (size_t r = 0; r < rows.rows; ++r) add_scaled(rows.row(r), 1, of(array).row(0));
}

void AllreducedGradient::finish() {
  close_sum();
  collective_->sum(flat());
}

}  // namespace manywing
