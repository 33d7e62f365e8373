#include "models/model_kind.h"

#include <array>

#include "core/errors.h"
#include "core/limits.h"

namespace manywing {

const ModelKind& kind_of(const Settings& settings) {
  return find_named(std::array{&kDbnKind, &kDwhKind, &kTwhKind, &kMmhKind, &kMmtwhKind}, settings.model, "model");
}

const UnitType& type_of(const ViewSettings& view) { return find_unit_type(view.type, "views." + view.name + ".type"); }

std::vector<ParameterShape> parameter_shapes(const Settings& settings, const Widths& widths) {
  std::vector<ParameterShape> shapes = kind_of(settings).shapes(settings, widths);
  size_t total = 0;
  for (const ParameterShape& shape : shapes) total += shape.rows * shape.columns;
  if (total > limits::kParameters) {
    refuse("The model would have {} parameters, and the limit is {}. Use smaller `hidden` sizes.", total,
           limits::kParameters);
  }
  return shapes;
}

Arrays make_parameters(const std::vector<ParameterShape>& shapes, Key key) {
  Arrays parameters;
  for (const ParameterShape& shape : shapes) {
    Matrix& values = parameters[shape.name] = Matrix(shape.rows, shape.columns);
    if (shape.deviation == 0) continue;
    const Key own = key.with(shape.name);
    for (std::uint32_t r = 0; r < shape.rows; ++r) {
      for (size_t c = 0; c < shape.columns; ++c) values(r, c) = static_cast<float>(shape.deviation) * own.normal(r, c);
    }
  }
  return parameters;
}

}  // namespace manywing
