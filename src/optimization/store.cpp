#include "optimization/store.h"

#include "parallel/system_memory.h"

namespace manywing {

void add_trainables(std::vector<Trainable>& list, Parameters& parameters, const LayerId& layer,
                    std::initializer_list<Role> biases, double learning_rate, double weight_decay, double weight_work) {
  const auto rate = static_cast<float>(learning_rate);
  list.push_back({&parameters.at(layer, Role::kWeight), rate, static_cast<float>(weight_decay), weight_work});
  for (const Role bias : biases) {
    if (parameters.find(layer, bias) == nullptr) continue;
    list.push_back(
        {.parameter = &parameters.at(layer, bias), .learning_rate = rate, .weight_decay = 0, .is_bias = true});
  }
}

Layout::Layout(std::vector<Trainable> arrays) : arrays_(std::move(arrays)) {
  for (const Trainable& array : arrays_) {
    offsets_.push_back(offsets_.back() + padded(array.parameter->size()));
    sparse_starts_.push_back(sparse_starts_.back() + (array.is_updated_sparsely ? array.parameter->rows() : 0));
  }
}

size_t Layout::index_of(const Parameter& parameter) const {
  const auto found = std::ranges::find(arrays_, &parameter, &Trainable::parameter);
  expect(found != arrays_.end(), "a gradient for an array that is not being trained");
  return static_cast<size_t>(found - arrays_.begin());
}

Window Layout::window(std::span<float> values, size_t array) const {
  const size_t columns = parameter(array).columns();
  return {values.data() + offsets_[array], parameter(array).rows(), columns, columns};
}

std::vector<size_t> Layout::cut(size_t count) const {
  const auto work_of = [&](size_t array) { return arrays_[array].work * static_cast<double>(parameter(array).size()); };
  double total = 0;
  for (size_t array = 0; array < arrays_.size(); ++array) total += work_of(array);
  if (arrays_.empty()) return std::vector<size_t>(count + 1);
  std::vector<size_t> starts;
  double before = 0;
  for (size_t slice = 0, array = 0; slice < count; ++slice) {
    const double share = total * static_cast<double>(slice) / static_cast<double>(count);
    while (array + 1 < arrays_.size() && before + work_of(array) <= share) before += work_of(array++);
    const auto rows =
        static_cast<size_t>((share - before) / work_of(array) * static_cast<double>(parameter(array).rows()));
    starts.push_back(offsets_[array] + rows * parameter(array).columns());
  }
  starts.push_back(size());
  return starts;
}

Range Layout::rows_in(Range slice, size_t array) const {
  const size_t start = offsets_[array];
  const auto rows_before = [&](size_t offset) {
    return (std::clamp(offset, start, start + parameter(array).size()) - start) / parameter(array).columns();
  };
  return {rows_before(slice.first), rows_before(slice.end)};
}

ParameterStore::ParameterStore(const Layout& layout, size_t state_count, const std::shared_ptr<HostTeam>& team)
    : layout_(&layout), team_(team) {
  if (std::ranges::any_of(layout.arrays(), &Trainable::is_updated_sparsely))
    prefer_huge_pages(team->memory().first((state_count + 1) * layout.size()));
  for (size_t run = 0; run <= state_count; ++run)
    runs_.push_back(team->memory().subspan(run * layout.size(), layout.size()));
  for (size_t array = 0; array < layout.arrays().size(); ++array) {
    Parameter& parameter = *layout.arrays()[array].parameter;
    const Window home = layout.window(weights(), array);
    if (team->rank() == 0) copy(parameter.values(), home);
    parameter.memory_ = {team, home.data};
  }
  team->meet(0);
}

ParameterStore::~ParameterStore() {
  team_->shrink(layout_->size());
  for (const Trainable& array : layout_->arrays()) array.parameter->take(Matrix(array.parameter->values()));
}

}  // namespace manywing
