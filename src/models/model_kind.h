#pragma once

#include <memory>

#include "config/settings.h"
#include "models/encoder.h"
#include "models/layer.h"
#include "models/unit_type.h"

namespace manywing {

/// The columns of each view and each task's target, in the order of the settings.
struct Widths {
  std::vector<size_t> views;
  std::vector<size_t> tasks;
};

struct ParameterShape {
  std::string name;
  size_t rows;
  size_t columns;
  double deviation;  ///< of its normally distributed starting values
};

/// What it takes to hold and use a model. How it is trained is a Trainer.
struct ModelKind {
  std::string_view name;
  std::vector<ParameterShape> (*shapes)(const Settings& settings, const Widths& widths);
  std::unique_ptr<Encoder> (*encoder)(const Settings& settings, const Arrays& parameters, Compute compute);
};

const ModelKind& kind_of(const Settings& settings);
const UnitType& type_of(const ViewSettings& view);

/// Refuses a model beyond the limit.
std::vector<ParameterShape> parameter_shapes(const Settings& settings, const Widths& widths);
/// Each starting value depends only on `key`, the array's name and its place there.
Arrays make_parameters(const std::vector<ParameterShape>& shapes, Key key);

extern const ModelKind kDbnKind;
extern const ModelKind kDwhKind;
extern const ModelKind kTwhKind;
extern const ModelKind kMmhKind;
extern const ModelKind kMmtwhKind;

}  // namespace manywing
