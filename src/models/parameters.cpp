#include "models/parameters.h"

#include "core/errors.h"
#include "kernels/threads.h"

namespace manywing {

Parameter::Parameter(std::string path, Matrix values)
    : path_(std::move(path)), rows_(values.rows()), columns_(values.columns()) {
  take(std::move(values));
}

void Parameter::take(Matrix values) {
  const auto owner = std::make_shared<Matrix>(std::move(values));
  memory_ = {owner, owner->flat().data()};
}

Matrix ParameterShape::starting_values(Key key) const {
  Matrix values(rows, columns);
  const Key own = key.with(path());
  constexpr size_t kBlockRows = 4096;
  in_parallel_blocks(deviation == 0 ? 0 : rows, kBlockRows, [&](size_t first, size_t count) {
    for (std::uint32_t r = first; r < first + count; ++r) {
      for (size_t c = 0; c < columns; ++c) values(r, c) = static_cast<float>(deviation) * own.normal(r, c);
    }
  });
  return values;
}

Parameters::Parameters(Arrays arrays) {
  for (auto& entry : arrays) set(entry.first, std::move(entry.second));
}

const Parameter* Parameters::find(const LayerId& layer, Role role) const {
  const auto found = all_.find(layer.path(role));
  return found == all_.end() ? nullptr : &found->second;
}

bool Parameters::fits(const ParameterShape& shape) const {
  const Parameter* found = find(shape.layer, shape.role);
  return found != nullptr && found->rows() == shape.rows && found->columns() == shape.columns;
}

void Parameters::set(const std::string& path, Matrix values) {
  if (!all_.contains(path)) {
    all_.try_emplace(path, path, std::move(values));
    return;
  }
  expect(all_.at(path).size() == values.size(), "a parameter keeps its shape");
  copy(values.window(), all_.at(path).values());
}

void Parameters::set_all(const Parameters& source) {
  for (const auto& [path, parameter] : source) {
    const auto [own, is_new] = all_.try_emplace(path, parameter);
    expect(own->second.size() == parameter.size(), "a parameter keeps its shape");
    if (!is_new) copy(parameter.values(), own->second.values());
  }
}

}  // namespace manywing
