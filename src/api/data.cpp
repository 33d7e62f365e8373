#include "manywing/data.h"
#include "core/errors.h"
#include "data/sources/dataset.h"

namespace manywing {

Data::Data() : memory_(std::make_shared<MemorySource>()) {}

Data Data::open(const std::filesystem::path& file) {
  Data data;
  data.file_ = std::make_shared<Dataset>(Dataset::open(file));
  return data;
}

MemorySource& Data::memory_to_change() {
  if (file_) refuse("Arrays cannot be added to the data of {}.", file_->source().name());
  memory_ = std::make_shared<MemorySource>(*memory_);
  return *memory_;
}

Data& Data::add(const std::string& name, std::vector<float> values, size_t columns) {
  if (columns == 0 || values.size() % columns != 0) {
    refuse("The array \"{}\" has {} values, which do not make rows of {} columns.", name, values.size(), columns);
  }
  const auto owner = std::make_shared<const std::vector<float>>(std::move(values));
  memory_to_change().add(name, ConstWindow{owner->data(), owner->size() / columns, columns, columns}, owner);
  return *this;
}

Data& Data::add_sparse(const std::string& name, std::vector<size_t> starts, std::vector<std::uint32_t> indices,
                       std::vector<float> values, size_t columns) {
  if (starts.empty() || starts.front() != 0 || !std::ranges::is_sorted(starts) || starts.back() != values.size() ||
      indices.size() != values.size()) {
    refuse("The sparse array \"{}\" needs an index for each value, and starts that rise from 0 to their number.", name);
  }
  // A moved vector's elements stay where they are.
  const SparseWindow window{starts.data(), indices.data(), values.data(), starts.size() - 1, columns};
  auto owner = std::tuple(std::move(starts), std::move(indices), std::move(values));
  memory_to_change().add(name, window, std::make_shared<decltype(owner)>(std::move(owner)));
  return *this;
}

Data& Data::add_texts(const std::string& name, std::vector<std::string> texts) {
  memory_to_change().add_texts(name, std::move(texts));
  return *this;
}

Data Data::split(const std::string& name) const {
  Data data = *this;
  data.split_ = name;
  return data;
}

}  // namespace manywing
