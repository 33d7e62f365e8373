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

void set_work(std::vector<Trainable>& list, const std::string& layer, double work) {
  for (Trainable& array : list) {
    if (array.name == layer + "/weight") array.work = work;
  }
}

Gradient::Gradient(std::vector<Trainable> arrays, Collective& collective, bool local)
    : arrays_(std::move(arrays)), collective_(&collective), local_(local), claimed_(arrays_.size()) {
  size_t total = 0;
  for (const Trainable& array : arrays_) {
    offsets_.push_back(total);
    total += padded(array.values->size());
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

std::vector<size_t> Gradient::cut(size_t count) const {
  const auto work_of = [](const Trainable& array) { return array.work * static_cast<double>(array.values->size()); };
  double total = 0;
  for (const Trainable& array : arrays_) total += work_of(array);
  std::vector<size_t> starts;
  double before = 0;
  for (size_t slice = 0, array = 0; slice < count; ++slice) {
    const double share = total * static_cast<double>(slice) / static_cast<double>(count);
    while (array + 1 < arrays_.size() && before + work_of(arrays_[array]) <= share) before += work_of(arrays_[array++]);
    const Matrix& shape = *arrays_[array].values;
    const auto rows =
        static_cast<size_t>((share - before) / work_of(arrays_[array]) * static_cast<double>(shape.rows()));
    starts.push_back(offsets_[array] + rows * shape.columns());
  }
  starts.push_back(size());
  return starts;
}

size_t Gradient::row_at(size_t array, size_t place) const {
  const Matrix& shape = *arrays_[array].values;
  return (std::clamp(place, offsets_[array], offsets_[array] + shape.size()) - offsets_[array]) / shape.columns();
}

void Gradient::for_each_stored(const Visit& visit) {
  const auto [from, to] = own_range();
  for (size_t array = 0; array < arrays_.size(); ++array) {
    const size_t first = std::max(from, offsets_[array]);
    const size_t end = std::min(to, offsets_[array] + arrays_[array].values->size());
    if (first < end) visit(array, first - offsets_[array], flat().subspan(first, end - first));
  }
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
  if (!is_local()) sum_over_copies(flat());
}

}  // namespace manywing
