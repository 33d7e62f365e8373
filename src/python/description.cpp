// What the package can read of settings and of a model, to shape its input and to export it.
#include "answers/predictor.h"
#include "bindings.h"
#include "config/write.h"
#include "core/names.h"
#include "similarity/harmony.h"

namespace manywing {
namespace {

void bind_settings(nb::module_& module) {
  nb::enum_<Outcome>(module, "Outcome")
      .value("VALUES", Outcome::kValues)
      .value("COUNTS", Outcome::kCounts)
      .value("FLAGS", Outcome::kFlags)
      .value("CLASS", Outcome::kClass)
      .value("RANKING", Outcome::kRanking)
      .value("LABEL_SET", Outcome::kLabelSet)
      .value("NONE", Outcome::kNone);
  nb::class_<ViewSettings>(module, "View")
      .def_ro("name", &ViewSettings::name)
      .def_ro("array", &ViewSettings::array)
      .def_ro("mask", &ViewSettings::mask);
  nb::class_<TaskSettings>(module, "Task")
      .def_ro("name", &TaskSettings::name)
      .def_ro("array", &TaskSettings::array)
      .def_ro("mask", &TaskSettings::mask)
      .def_prop_ro("outcome", &TaskSettings::outcome);
  nb::class_<Settings>(module, "Settings")
      .def_ro("views", &Settings::views)
      .def_ro("tasks", &Settings::tasks)
      .def_prop_ro("relevance", [](const Settings& settings) { return settings.evaluate.relevance; })
      .def_prop_ro("batch_key", [](const Settings& settings) { return settings.data.batch_key; })
      .def("to_toml", to_toml);
}

std::map<std::string, nb::object> statistics_of(const Transform& step) {
  std::map<std::string, nb::object> all;
  for (const auto& [name, values] : step.statistics) all[name] = to_numpy(values.window());
  return all;
}

/// The weight, the bias and the offsets of each batch that training saw, by its name.
std::map<std::string, nb::tuple> batch_effects(const Encoding& view) {
  std::map<std::string, nb::tuple> all;
  for (size_t b = 0; b < view.batches.names.size(); ++b) {
    const BatchEffect effect(view.batches.statistics, b);
    all[view.batches.names[b]] = nb::make_tuple(to_numpy(effect.weight.window()), to_numpy(effect.bias.window()),
                                                to_numpy(effect.offsets.window()));
  }
  return all;
}

/// The four rows of WildCells::Bounds, or none.
std::vector<std::vector<float>> wild_bounds(const Encoding& view) {
  if (!view.ranges.is_known()) return {};
  const WildCells::Bounds bounds = WildCells(view).bounds();
  return {bounds.lower, bounds.upper, bounds.if_below, bounds.if_above};
}

/// For each cell, the places in the vocabulary of the tags that it has.
std::vector<std::vector<std::uint32_t>> known_tags_in(Encoding encoding, const Words& cells) {
  encoding.missing = Missing::kError;
  const RowStore flags = code_texts(text_array("y", cells, 1), encoding)->read(0, cells.size());
  std::vector<std::vector<std::uint32_t>> places;
  for (size_t r = 0; r < flags.rows(); ++r)
    places.emplace_back(flags.window().indices(r).begin(), flags.window().indices(r).end());
  return places;
}

void bind_schema(nb::module_& module) {
  module.attr("MOST_DEVIATIONS") = kMostDeviations;
  module.attr("MISSING_CLASS") = kMissingClass;
  nb::class_<Transform>(module, "Transform")
      .def_prop_ro("name", [](const Transform& step) { return std::string(step.type->name); })
      .def_ro("columns", &Transform::columns)
      .def("statistics", statistics_of);
  nb::class_<Encoding>(module, "Encoding")
      .def_ro("columns", &Encoding::columns)
      .def_ro("headings", &Encoding::headings)
      .def_ro("exclude", &Encoding::exclude)
      .def_ro("vocabulary", &Encoding::vocabulary)
      .def_prop_ro("text_kind", [](const Encoding& encoding) { return name_of(encoding.text.kind); })
      .def_prop_ro("date_knots", [](const Encoding& encoding) { return encoding.text.dates.knots; })
      .def_prop_ro("date_periods", [](const Encoding& encoding) { return encoding.text.dates.periods; })
      .def_prop_ro("separator", [](const Encoding& encoding) { return std::string(1, encoding.text.separator); })
      .def("tags_in", known_tags_in)
      .def_ro("marked", &Encoding::marked)
      .def_ro("offsets", &Encoding::offsets)
      .def("batch_effects", batch_effects)
      .def("wild_bounds", wild_bounds)
      .def_ro("classes", &Encoding::classes)
      .def_ro("class_texts", &Encoding::class_texts)
      .def_ro("transforms", &Encoding::transforms)
      .def_ro("is_withheld", &Encoding::is_withheld)
      .def_prop_ro("allows_gaps", &Encoding::allows_gaps)
      .def_prop_ro("marks_gaps", [](const Encoding& encoding) { return encoding.missing == Missing::kMark; })
      .def_prop_ro("holds_labels", &Encoding::holds_labels)
      .def_prop_ro("width", &Encoding::width)
      .def("class_numbers", class_numbers);
}

nb::object values_of(const Parameter* parameter) {
  return parameter == nullptr ? nb::none() : to_numpy(parameter->values());
}

void bind_network(nb::module_& module) {
  nb::enum_<Operation::Kind>(module, "OperationKind")
      .value("DENSE", Operation::Kind::kDense)
      .value("ZERO_IF_ABSENT", Operation::Kind::kZeroIfAbsent)
      .value("OTHER_IF_ABSENT", Operation::Kind::kOtherIfAbsent)
      .value("UNIT", Operation::Kind::kUnit)
      .value("CONCATENATE", Operation::Kind::kConcatenate)
      .value("SUM", Operation::Kind::kSum)
      .value("MEAN", Operation::Kind::kMean)
      .value("BINS", Operation::Kind::kBins)
      .value("LOG_DENSITY", Operation::Kind::kLogDensity)
      .value("SOFTMAX", Operation::Kind::kSoftmax);
  nb::enum_<Activation>(module, "Activation")
      .value("SIGMOID", Activation::kSigmoid)
      .value("RELU", Activation::kRelu)
      .value("LINEAR", Activation::kLinear);
  nb::class_<Operation>(module, "Operation")
      .def_ro("kind", &Operation::kind)
      .def_ro("inputs", &Operation::inputs)
      .def_ro("bias_per_count", &Operation::bias_per_count)
      .def_ro("softness", &Operation::softness)
      .def_ro("activation", &Operation::activation)
      .def("weight", [](const Operation& operation) { return values_of(operation.weight); })
      .def("bias", [](const Operation& operation) { return values_of(operation.bias); });
  nb::class_<Threshold>(module, "Threshold")
      .def_ro("factor", &Threshold::factor)
      .def_ro("exponent", &Threshold::exponent)
      .def_ro("label_factors", &Threshold::label_factors);
}

}  // namespace

void bind_description(nb::module_& module) {
  bind_settings(module);
  bind_schema(module);
  bind_network(module);
}

}  // namespace manywing
